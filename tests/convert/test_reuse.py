"""Importing into a project that uses templates and included files, and the layout of what is imported."""

import shutil

import pytest

from tests.checks.helpers import write
from tests.convert.helpers import WAIT, bodies, edit, snapshot, update, write_json
from tests.support import run_cli

FILES = {
    "tables.yaml": "Orders: {wait: 1}  # big\nCities: {wait: 2, column: Born}\n",
    "resources/a.yaml": """
        each: {$file: tables.yaml}
        defaults: {column: Changed, note: plain}
        pipelines:
          Load ${each.key}:
            description: ${each.note}
            annotations: [nightly]
            activities:
              - {name: Nap, type: Wait, typeProperties: {waitTimeInSeconds: "${each.wait}"}}
              - {name: Say, type: Fail, typeProperties: {errorCode: x, message: {$file: sql/delta.sql}}}
              - {$file: shared/after.yaml, with: {after: Nap}}
          Check ${each.key}:
            description: ${each.note}
            activities: [{name: Nap, type: Wait, typeProperties: {waitTimeInSeconds: 1}}]
        ---
        pipelines:
          Own:
            activities:
              - {$file: shared/after.yaml, with: {after: Nap}}
              - {name: Nap, type: Wait, typeProperties: {waitTimeInSeconds: 1}}
              - {name: Say, type: Fail, typeProperties: {errorCode: x, message: {$file: sql/own.sql}}}
              - $file: own.yaml
        triggers:
          Night:
            type: ScheduleTrigger
            pipelines: ["annotation:nightly"]
            typeProperties:
              recurrence: {frequency: Day, interval: 1, startTime: "2030-01-01T00:00:00Z", timeZone: UTC}
        """,
    "shared/after.yaml": """
        - {name: A, type: Wait, dependsOn: [{"${with.after}": Failed}],
           typeProperties: {waitTimeInSeconds: 3}}
        - {name: B, type: Wait, dependsOn: [A], typeProperties: {waitTimeInSeconds: 4}}
        """,
    "own.yaml": "- {name: Last, type: Wait, typeProperties: {waitTimeInSeconds: 5}}  # mine\n",
    "sql/delta.sql": "SELECT ${each.column}\nFROM ${each.key} ORDER BY ${each.column}\n",
    "sql/own.sql": b"\xef\xbb\xbfSELECT 1\r\nFROM ${var.environment}\r\n",
}


@pytest.fixture
def applied(project):
    write(project.root, FILES)
    project.apply()
    return project


@pytest.fixture
def portal(project):
    return project.portal


def setting(activity, key, change):
    def apply(body):
        settings = next(one for one in body["activities"] if one["name"] == activity)["typeProperties"]
        settings[key] = change(settings[key])

    return apply


def pulled(project):
    """The files that an update changes. The source must then agree with the factory."""
    before = snapshot(project.root)
    result = update(project)
    after = snapshot(project.root)
    project.writes()
    project.apply()
    assert project.writes() == []
    return {name: data for name, data in after.items() if before.get(name) != data}, result.text


def test_an_edit_goes_to_the_field_that_only_that_artifact_uses(applied, portal):
    edit(portal, setting("Nap", "waitTimeInSeconds", lambda _: 9), "Load Orders")
    edit(portal, setting("Say", "message", lambda sql: sql.replace("Changed", "Seen")), "Load Orders")
    edit(portal, setting("Say", "message", lambda sql: sql.replace("Born", "Built")), "Load Cities")
    assert pulled(applied)[0] == {
        "tables.yaml": b"Orders: {wait: 9, column: Seen}  # big\nCities: {wait: 2, column: Built}\n"
    }


def test_an_edit_goes_to_the_artifacts_own_files(applied, portal):
    edit(portal, setting("Say", "message", lambda sql: sql.replace("1", "2")), "Own")
    edit(portal, setting("Last", "waitTimeInSeconds", lambda _: 6), "Own")
    edit(portal, setting("Nap", "waitTimeInSeconds", lambda _: 7), "Own")
    edit(portal, lambda body: body["activities"].append(WAIT | {"name": "New"}), "Own")
    changed, _ = pulled(applied)
    assert changed.pop("resources/a.yaml").count(b"$file: shared/after.yaml") == 2
    assert changed == {
        "own.yaml": FILES["own.yaml"].replace("5", "6").encode(),
        "sql/own.sql": FILES["sql/own.sql"].replace(b"1", b"2"),
    }


@pytest.mark.parametrize(
    ("name", "change", "file"),
    [
        ("Load Orders", setting("Say", "message", lambda sql: f"{sql}-- more"), "sql/delta.sql"),
        ("Load Orders", setting("Say", "errorCode", lambda _: "y"), "resources/a.yaml"),
        ("Load Orders", lambda body: body.update(description="both use it"), "resources/a.yaml"),
        ("Load Orders", lambda body: body["activities"].append(WAIT | {"name": "New"}), "resources/a.yaml"),
        ("Own", setting("B", "waitTimeInSeconds", lambda _: 8), "shared/after.yaml"),
        ("Own", lambda body: body["activities"].pop(1), "shared/after.yaml"),
    ],
)
def test_a_shared_place_stays_and_the_offered_override_works(applied, portal, name, change, file):
    edit(portal, change, name)
    text = update(applied, code=1).text
    assert file in text and "--overrides --all --target" in text
    before = snapshot(applied.root)
    applied.run("import", "--overrides", "--all", "--target", f"pipeline.{name}")
    after = snapshot(applied.root)
    assert [name for name in after if before[name] != after[name]] == ["factoryctl.yaml"]
    assert pulled(applied)[0] == {}


def test_detaching_is_said(applied, portal):
    edit(portal, lambda body: body["activities"].__delitem__(slice(2)), "Own")
    assert "no longer includes shared/after.yaml" in pulled(applied)[1]
    edit(portal, setting("Say", "message", lambda _: "other"), "Load Orders")
    edit(portal, lambda body: body["pipelines"].pop(), "Night", "triggers")
    assert "a selector chooses" in update(applied, code=1).text
    text = applied.run("import", "--overrides", "--all").text
    assert "edits of sql/delta.sql no longer reach it" in text and "its selectors no longer reach" in text


def test_one_deleted_in_the_factory_does_not_take_its_template_along(applied, portal):
    before = snapshot(applied.root)
    portal.delete("pipelines", "Check Orders")
    assert "comes from a template" in update(applied).text
    assert snapshot(applied.root) == before


def test_extracted_scripts_and_short_forms_load_as_they_were(tmp_path):
    sql = "SELECT '${var.x}', '${each.y}'\n" + "  , 1\n" * 5
    scripts = [{"type": "Query", "text": text} for text in (sql, sql.replace("\n", "\r\n"), "SELECT 1")]
    after = [{"activity": "Nap", "dependencyConditions": ["Failed"]}]
    script = {"name": "Run", "type": "Script", "dependsOn": after, "typeProperties": {"scripts": scripts}}
    found = {
        "pipeline.P": {
            "activities": [WAIT | {"userProperties": []}, script],
            "folder": {"name": "Sales"},
            "parameters": {"a": {"type": "String"}, "b": {"type": "Object", "defaultValue": {"$file": "x"}}},
        },
        "dataflow.F": {
            "type": "MappingDataFlow",
            "typeProperties": {"scriptLines": ["a", "  b", "", "c", ""]},
        },
    }
    for address, body in found.items():
        write_json(tmp_path / "studio" / f"{address.replace('.', '/')}.json", {"properties": body})
    (root := tmp_path / "project").mkdir()
    run_cli("import", "../studio", "--extract", cwd=root)
    files = snapshot(root)
    assert {name for name in files if name.startswith("s")} == {"sql/P - Run.sql", "scripts/F.dataflow"}
    assert all(text in files["resources/pipelines/P.yaml"] for text in (b"[{Nap: Failed}]", b"folder: Sales"))
    assert bodies(root) == found
    run_cli("import", "../studio", cwd=root)
    assert snapshot(root) == files
    run_cli("fmt", "--check", cwd=root)

    shutil.rmtree(root / "resources")
    run_cli("import", "../studio", "--drop-empty", cwd=root)
    assert bodies(root)["pipeline.P"]["activities"][0] == WAIT


@pytest.mark.parametrize(
    ("cities", "name", "warned"),
    [("*big", "Orders", True), ("*big", "Cities", True), ("{<<: *big, column: Born}", "Cities", False)],
)
def test_an_alias_is_not_written_out_without_a_warning(project, portal, cities, name, warned):
    write(project.root, FILES | {"tables.yaml": f"Orders: &big {{wait: 1}}\nCities: {cities}\n"})
    project.apply()
    edit(portal, setting("Nap", "waitTimeInSeconds", lambda _: 9), f"Load {name}")
    assert ("The alias *big was written out" in pulled(project)[1]) == warned


def test_an_edit_to_a_default_that_an_entrys_artifacts_share_points_to_the_entry(applied, portal):
    edit(portal, lambda body: body.update(description="both use it"), "Load Orders")
    assert "set `note` in the entry Orders" in update(applied, code=1).text
