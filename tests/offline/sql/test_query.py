"""The `query` command, and a load by watermark as a user would try it."""

import json

import pytest

from tests.support import run_cli

RESOURCES = """
linkedServices:
  Shop: {type: AzureSqlDatabase, typeProperties: {server: shop.example.com, database: shop}}
  Mart: {type: AzureSqlDatabase, typeProperties: {server: mart.example.com, database: mart}}
datasets:
  ShopOrders: {type: AzureSqlTable, linkedServiceName: Shop, typeProperties: {table: Orders}}
  MartOrders: {type: AzureSqlTable, linkedServiceName: Mart, typeProperties: {table: Orders}}
pipelines:
  Load:
    activities:
      - name: Old
        type: Lookup
        typeProperties:
          dataset: MartOrders
          source: {type: AzureSqlSource, sqlReaderQuery: SELECT Mark FROM Watermark}
      - name: New
        type: Lookup
        typeProperties:
          dataset: ShopOrders
          source: {type: AzureSqlSource, sqlReaderQuery: SELECT MAX(Changed) AS Mark FROM Orders}
      - name: Copy
        type: Copy
        dependsOn: [Old, New]
        inputs: [ShopOrders]
        outputs: [MartOrders]
        typeProperties:
          source:
            type: AzureSqlSource
            sqlReaderQuery: >-
              SELECT * FROM Orders WHERE Changed > '@{activity('Old').output.firstRow.Mark}'
              AND Changed <= '@{activity('New').output.firstRow.Mark}'
          sink: {type: AzureSqlSink, tableOption: autoCreate}
      - name: Store
        type: SqlServerStoredProcedure
        dependsOn: [Copy]
        linkedServiceName: Mart
        typeProperties:
          storedProcedureName: Store
          storedProcedureParameters:
            Mark: {type: DateTime, value: "@activity('New').output.firstRow.Mark"}
"""
SHOP = """CREATE TABLE Orders (Id int, Changed datetime)
INSERT Orders VALUES (1, '2030-01-01'), (2, '2030-01-02 10:00:00.003')"""
MART = """CREATE TABLE Watermark (Mark datetime) INSERT Watermark VALUES ('1900-01-01')
GO
CREATE PROCEDURE Store @Mark datetime AS UPDATE Watermark SET Mark = @Mark"""


@pytest.fixture
def cli(tmp_path):
    for name, text in {"resources/all.yaml": RESOURCES, "data/Shop.sql": SHOP, "data/Mart.sql": MART}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda *arguments, **more: run_cli(*arguments, cwd=tmp_path, **more)


def test_a_load_by_watermark_copies_each_row_once(cli):
    cli("run", "Load")
    assert "1 row changed" in cli("query", "shop", "INSERT Orders VALUES (3, '2030-01-02 10:00:00.007')").err
    cli("run", "Load")
    cli("run", "Load")
    loaded = cli("query", "Mart", "SELECT Id FROM Orders ORDER BY Id", "--format", "json")
    assert json.loads(loaded.out) == [{"Id": 1}, {"Id": 2}, {"Id": 3}]


def test_query_shows_a_table(cli):
    shown = cli("query", "Shop", "SELECT COUNT(*), NULL AS Empty FROM Orders")
    assert shown.out.split() == ["column1", "Empty", "2", "NULL"]


def test_query_stops_when_the_script_has_changed_since_the_set_up(cli, tmp_path):
    assert "--fresh" not in cli("query", "Shop", "SELECT 1").err
    (tmp_path / "data/Shop.sql").write_text("")
    assert "--fresh" in cli("query", "Shop", "SELECT 1", code=1).err
    cli("query", "Shop", "SELECT 1", "--fresh")


@pytest.mark.parametrize(
    ("service", "sql", "message"),
    [
        ("Shpo", "SELECT 1", "Shop"),
        ("Shop", "SELECT * FROM Nope", "'Nope'"),
        ("Shop", "DBCC CHECKDB", "DBCC"),
    ],
)
def test_query_reports_a_fault(cli, service, sql, message):
    assert message in cli("query", service, sql, code=1).err
