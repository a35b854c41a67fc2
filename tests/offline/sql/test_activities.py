"""Tables as sources and sinks, Script, procedures, and the tables of test cases."""

import pytest

from factoryctl.model.diagnostics import Failure
from factoryctl.offline.call import Dataset, LinkedService
from factoryctl.offline.errors import ActivityFailed, NeedsInput, NeedsMock
from factoryctl.offline.sql import activities
from factoryctl.offline.sql.cases import put_table, run_query, table_rows
from factoryctl.offline.workspace import Workspace
from tests.offline.data.lake import NOW, Lake, parquet, table, text

WAREHOUSE = table("").service
SETUP = """
CREATE TABLE dbo.City (Id int PRIMARY KEY, Name varchar(6) NOT NULL, Seen datetime NULL);
INSERT City (Id, Name) VALUES (1, 'Old');
GO
CREATE PROCEDURE dbo.See @Id int, @At datetime AS UPDATE City SET Seen = @At WHERE Id = @Id
GO
CREATE PROCEDURE dbo.Named @Name varchar(6) AS SELECT Id FROM City WHERE Name = @Name
"""


@pytest.fixture
def lake(tmp_path):
    (tmp_path / "Warehouse.sql").write_text(SETUP)
    with Workspace(tmp_path.resolve()) as workspace:
        yield Lake(workspace)


def rows(lake, name="dbo.City"):
    return sorted(tuple(row.values()) for row in table_rows(lake.workspace, "Warehouse", name, NOW))


def load(lake, content, name="City", **sink):
    lake.put("a.csv", content)
    return lake.copy(text("a.csv"), table(name), sink=sink)


def act(lake, kind, service=WAREHOUSE, **settings):
    return activities.run(lake.prepare(kind, settings, service=service))


def test_a_copy_runs_its_script_and_converts_text(lake):
    output = load(
        lake, "Name,Id,Seen\nOslo,2,2030-01-01T00:00:00.0050000Z\n", preCopyScript="TRUNCATE TABLE City"
    )
    assert (output["rowsCopied"], lake.call.note) == (1, "1 row to Warehouse/dbo.City")
    assert rows(lake) == [(2, "Oslo", "2030-01-01T00:00:00.007Z")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Id,Name\n2,a\n1,b\n", "duplicate key"),
        ("Id,Name\nx,a\n", "'x' in the column Id"),
        ("Id,Name\n2,Trondheim\n", "truncated"),
        ("Id,Name\n2,\n", "NULL into the column 'Name'"),
        ("id,Name\n2,a\n", "'id' is not in dbo.City"),
        ("Id,Name\n2,a,b\n", "has 3 columns"),
    ],
)
def test_a_bad_row_fails_the_copy(lake, content, message):
    with pytest.raises(ActivityFailed, match=message):
        load(lake, content)
    assert rows(lake) == [(1, "Old", None)]


def test_upsert_matches_keys_by_the_collation(lake):
    assert load(lake, "Id,Name\n1,New\n2,Oslo\n", writeBehavior="upsert")["rowsCopied"] == 2
    load(lake, "Id,Name\n3,OSLO\n", writeBehavior="upsert", upsertSettings={"keys": ["Name"]})
    assert rows(lake) == [(1, "New", None), (3, "Oslo", None)]
    with pytest.raises(NeedsMock, match="repeats a key"):
        load(lake, "Id,Name\n1,a\n1,b\n", writeBehavior="upsert")


@pytest.mark.parametrize("script", ["TRUNCATE TABLE New", "DROP TABLE [dbo].[New]"])
def test_auto_create(lake, script):
    with pytest.raises(ActivityFailed, match=r"Invalid object name 'dbo\.New'"):
        load(lake, "a\n1\n", "New")
    for _ in range(2):
        load(lake, "a\n1\n", "New", tableOption="autoCreate", preCopyScript=script)
    assert rows(lake, "New") == [("1",)]


def test_types_survive_parquet_and_another_database(lake):
    query = "SELECT 1.50 d, CAST(1 AS bit) b, GETDATE() t, CAST(7 AS tinyint) n, 0x0A x, NEWID() g, NULL z"
    lake.copy(table(""), parquet("a.parquet"), source={"sqlReaderQuery": query})
    lake.copy(parquet("a.parquet"), table("T"), sink={"tableOption": "autoCreate"})
    other = Dataset("T", "SqlServerTable", LinkedService("Other", "SqlServer"), {"tableName": "[s].[T 2]"})
    lake.copy(table("T"), other, sink={"tableOption": "autoCreate"})
    (row,) = table_rows(lake.workspace, "Other", "s.T 2", NOW)
    assert len(row.pop("g")) == 36
    assert row == {"d": 1.5, "b": True, "t": "2030-02-01T00:00:00Z", "n": 7, "x": "Cg==", "z": None}


def test_lookup_and_metadata(lake):
    assert lake.lookup(table("city")) == [{"Id": 1, "Name": "Old", "Seen": None}]
    named = {
        "sqlReaderStoredProcedureName": "[dbo].[Named]",
        "storedProcedureParameters": {"Name": {"value": "OLD"}},
    }
    assert lake.lookup(table(""), **named) == [{"Id": 1}]
    assert lake.metadata(table("City"), "columnCount")["columnCount"] == 3
    assert lake.metadata(table("Missing"), "exists")["exists"] is False
    with pytest.raises(ActivityFailed, match="no result set"):
        lake.lookup(table(""), sqlReaderQuery="DELETE City")
    with pytest.raises(NeedsMock, match="the function FORMAT") as raised:
        lake.lookup(table(""), sqlReaderQuery="SELECT FORMAT(1, 'N') a")
    assert raised.value.rows


def test_what_would_change_the_data_needs_a_mock(lake):
    with pytest.raises(NeedsMock, match="sqlWriterStoredProcedureName"):
        load(lake, "Id\n1\n", sqlWriterStoredProcedureName="dbo.Write")
    with pytest.raises(NeedsMock, match="Snowflake"):
        act(lake, "Script", LinkedService("Snow", "Snowflake"))
    with pytest.raises(NeedsMock, match="different parameters"):
        act(lake, "Script", LinkedService("Warehouse", "AzureSqlDatabase", parameters={"db": "other"}))


def test_script_and_procedure(lake):
    at = {"type": "DateTime", "value": "2030-01-02T03:04:05.1000000Z"}
    parameters = {"Id": {"type": "Int32", "value": "1"}, "At": at}
    act(lake, "SqlServerStoredProcedure", storedProcedureName="See", storedProcedureParameters=parameters)
    total = {"name": "total", "type": "Int32", "direction": "Output"}
    scripts = [
        {"type": "NonQuery", "text": "INSERT City (Id, Name) VALUES (2, 'a'), (3, 'b')"},
        {
            "text": "SELECT @total = COUNT(*) FROM City; SELECT MAX(Seen) AS Seen FROM City",
            "parameters": [total],
        },
    ]
    output = act(lake, "Script", scripts=scripts)
    assert output["resultSets"] == [{"rowCount": 1, "rows": [{"Seen": "2030-01-02T03:04:05.1Z"}]}]
    assert (output["recordsAffected"], output["outputParameters"]) == (2, {"total": 3})


def test_given_rows_replace_those_of_the_script(lake):
    put_table(
        lake.workspace,
        "Warehouse",
        "dbo.City",
        [{"id": "5", "name": 7}, {"Id": 6, "Name": "a", "Seen": None}],
        NOW,
    )
    put_table(lake.workspace, "Warehouse", "new.T", [{"a": 1, "b": "x"}, {"a": 1.5, "b": None}], NOW)
    assert rows(lake) == [(5, "7", None), (6, "a", None)]
    assert rows(lake, "new.T") == [(1, "x"), (1.5, None)]
    with pytest.raises(NeedsInput, match=r"Warehouse/City: Invalid column name 'Nope'"):
        put_table(lake.workspace, "Warehouse", "City", [{"Nope": 1}], NOW)


def query(folder, sql):
    with Workspace(folder.resolve()) as workspace:
        return run_query(workspace, "Warehouse", sql)[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_database_is_set_up_once_and_kept(tmp_path, encoding):
    script = tmp_path / "warehouse.SQL"
    script.write_text(SETUP, encoding, newline="\r\n")
    query(tmp_path, "UPDATE City SET Id = 2")
    assert query(tmp_path, "EXEC Named 'old'") == [[{"Id": 2}]]
    script.write_text("")
    with pytest.raises(NeedsInput, match="has changed"):
        query(tmp_path, "SELECT 1")


@pytest.mark.parametrize("line", ["INSERT T VALUES (1 / 0)", "SELECT FORMAT(1, 'N')", "SELECT 'a"])
def test_a_fault_in_the_script_names_its_line_and_can_be_mended(tmp_path, line):
    script = tmp_path / "Warehouse.sql"
    script.write_text(f"CREATE TABLE T (a int)\nGO\n{line}\n")
    with pytest.raises(NeedsInput, match=r"data/Warehouse\.sql:3: "):
        query(tmp_path, "SELECT 1")
    script.write_text("CREATE TABLE T (b int)")
    assert query(tmp_path, "SELECT COUNT(b) FROM T") == [[{"column1": 0}]]


def test_new_ids_repeat_for_the_same_input_and_never_within_a_database(tmp_path):
    found = []
    for name in ("one", "two"):
        (folder := tmp_path / name).mkdir()
        query(folder, "CREATE TABLE T (n int, g uniqueidentifier DEFAULT NEWID() PRIMARY KEY)")
        for _ in range(2):
            query(folder, "INSERT T (n) VALUES (1), (2)")
        found.append([query(folder, "SELECT NEWID() g FROM T") for _ in range(2)])
    assert found[0] == found[1]
    assert len({row["g"] for [rows] in found[0] for row in rows}) == 8


def test_a_script_runs_the_projects_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script, own = tmp_path / "Warehouse.sql", tmp_path / "my tables.sql"
    script.write_text(':R "my tables.sql"\nINSERT T VALUES (1)\n', newline="\r\n")
    with pytest.raises(Failure, match=r"data/Warehouse\.sql:1: There is no file"):
        query(tmp_path, "SELECT 1")
    for sql, place in (("\n\nSELECT 1 / 0", "my tables.sql:3: "), ("PRINT 1", "data/Warehouse.sql:2: ")):
        own.write_text(sql)
        with pytest.raises(NeedsInput, match=place):
            query(tmp_path, "SELECT 1")
    own.write_text("CREATE TABLE T (a int)", "utf-16")
    assert query(tmp_path, "SELECT a FROM T") == [[{"a": 1}]]
    own.write_text("CREATE TABLE T (b int)")
    with pytest.raises(NeedsInput, match="has changed"):
        query(tmp_path, "SELECT 1")
    script.write_text(":r ../other.sql")
    with pytest.raises(Failure, match="leads out of the project"):
        query(tmp_path, "SELECT 1")
