"""Lookup, GetMetadata, Validation and Delete on files."""

import os
from datetime import timedelta

import pytest

from factoryctl.offline.errors import ActivityFailed, NeedsInput
from tests.offline.data.lake import CRM, NOW, binary, dataset, json, parquet, text


def test_lookup_gives_the_first_row_or_none(lake):
    lake.put("a.csv", "id\n1\n2\n")
    assert lake.run("Lookup", {"dataset": text("a.csv")}) == {"firstRow": {"id": "1"}}
    assert lake.run("Lookup", {"dataset": CRM}, rows=[]) == {}
    all_rows = {"dataset": CRM, "firstRowOnly": False}
    assert lake.run("Lookup", all_rows, rows=[{"id": 7}]) == {"count": 1, "value": [{"id": 7}]}


def test_lookup_has_the_limits_of_the_service(lake):
    lake.put("a.csv", "id\n" + "1\n" * 5001)
    assert len(lake.lookup(text("a.csv"))) == 5000
    assert "the rest are dropped" in lake.call.note
    lake.put("a.json", [{"a": "x" * 1_000_000}] * 5)
    with pytest.raises(ActivityFailed, match="4 MB"):
        lake.lookup(json("a.json"))


def test_a_disk_that_ignores_letter_case_does_not_hide_a_wrong_path(lake, monkeypatch):
    lake.put("in/a.csv", "id\n1\n")
    on_disk = {str(path).lower() for path in lake.workspace.folder.rglob("*")}
    monkeypatch.setattr(os.path, "exists", lambda path: str(path).lower() in on_disk)
    assert lake.lookup(text("in/a.csv")) == [{"id": "1"}]
    for name in ("in/A.csv", "In/a.csv"):
        with pytest.raises(NeedsInput, match="another letter case"):
            lake.lookup(text(name))


def test_metadata_of_a_file(lake):
    lake.put("in/a.csv", "id\n1\n")
    expected = {
        "itemName": "a.csv",
        "itemType": "File",
        "size": 5,
        "lastModified": "2030-01-31T23:59:59Z",
        "contentMD5": "vJKA38HU5nIz8Tj1u78JUQ==",
        "structure": [{"name": "id", "type": "String"}],
        "columnCount": 1,
        "exists": True,
    }
    assert lake.metadata(text("in/a.csv"), *expected) == expected
    lake.put("a.parquet", [{"id": 1}])
    assert lake.metadata(parquet("a.parquet"), "structure") == {
        "structure": [{"name": "id", "type": "Int64"}]
    }


def test_metadata_of_a_folder(lake):
    lake.put("in/new")
    lake.put("in/old", modified=NOW - timedelta(9))
    lake.put("in/deep/.gitkeep")
    items = lake.metadata(dataset("Excel", "in/", sheetName="A"), "childItems")["childItems"]
    assert [tuple(item.values()) for item in items] == [("deep", "Folder"), ("new", "File"), ("old", "File")]
    recent = lake.metadata(binary("in/"), "childItems", storeSettings={"modifiedDatetimeStart": "2030-01-31"})
    assert recent == {"childItems": [{"name": "new", "type": "File"}]}
    assert lake.metadata(binary("in/deep/"), "childItems") == {"childItems": []}


def test_metadata_of_nothing_fails_unless_exists_is_asked(lake):
    assert lake.metadata(binary("a"), "size", "exists") == {"exists": False}
    with pytest.raises(ActivityFailed, match="does not exist"):
        lake.metadata(binary("a"), "size")


@pytest.mark.parametrize(
    ("path", "settings", "problem"),
    [
        ("in/a", {"minimumSize": 2}, None),
        ("in/", {"childItems": True}, None),
        ("in/b", {}, "does not exist"),
        ("in/a", {"minimumSize": 3}, "fewer than 3 bytes"),
        ("in/", {"childItems": False}, "is not empty"),
    ],
)
def test_validation(lake, path, settings, problem):
    lake.put("in/a", "12")
    settings = {"dataset": binary(path), "timeout": "0.00:30:00", **settings}
    if problem:
        with pytest.raises(ActivityFailed, match=problem):
            lake.run("Validation", settings)
    else:
        assert lake.run("Validation", settings)["exists"]
    assert lake.call.seconds == (1800 if problem else 0)


@pytest.mark.parametrize(
    ("path", "settings", "left", "folder_stays"),
    [
        ("in/a.csv", {}, "b.txt deep/c.csv", True),
        ("in/none", {}, "a.csv b.txt deep/c.csv", True),
        ("in/", {}, "deep/c.csv", True),
        ("in/", {"recursive": True}, "", False),
        ("in/", {"recursive": True, "wildcardFileName": "*.csv"}, "b.txt", True),
        ("in/", {"recursive": True, "wildcardFileName": "*"}, "", True),
        ("in/", {"recursive": True, "modifiedDatetimeEnd": "2030-01-01"}, "a.csv b.txt deep/c.csv", True),
    ],
)
def test_delete(lake, path, settings, left, folder_stays):
    for name in ("a.csv", "b.txt", "deep/c.csv"):
        lake.put(f"in/{name}")
    assert lake.delete(binary(path), **settings)["filesDeleted"] == 3 - len(left.split())
    assert lake.names("in") == left.split()
    assert lake.metadata(binary("in/"), "exists") == {"exists": folder_stays}


def test_in_blob_storage_a_folder_goes_with_its_last_file(lake):
    lake.put("in/deep/a")
    lake.delete(binary("in/deep/a", store="AzureBlobStorage"))
    assert lake.metadata(binary("in/"), "exists") == {"exists": False}
    assert lake.metadata(binary(""), "exists") == {"exists": True}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.parquet", "a.CSV.gz"])
def test_a_case_gives_and_expects_rows_by_extension(lake, name):
    rows = [{"id": "1", "city": 'Oslo, "N"'}, {"id": "2", "city": None}]
    lake.put(name, rows)
    assert lake.rows(name) == rows


def test_a_case_cannot_give_or_expect_rows_of_an_unknown_format(lake):
    with pytest.raises(NeedsInput, match="not text"):
        lake.put("a.dat", [{"id": 1}])
    lake.put("a.dat", "1")
    with pytest.raises(NeedsInput, match="format is unknown"):
        lake.rows("a.dat")
