"""Queries, changes, constraints and procedures, by SQL Server's documented rules."""

from decimal import Decimal

import pytest

from factoryctl.offline.sql.errors import SqlError, Unsupported

PEOPLE = """
CREATE TABLE #p (Id int, City nvarchar(20), Pay decimal(5, 2))
INSERT #p VALUES (1, 'Oslo', 1), (2, 'OSLO ', 2), (3, 'bergen', NULL), (4, NULL, 2)
"""

QUERIES = {
    "SELECT Id FROM #p ORDER BY City, Id DESC": [(4,), (3,), (2,), (1,)],
    "SELECT TOP (1) Id FROM #p ORDER BY Pay DESC, 1": [(2,)],
    "SELECT Id FROM #p ORDER BY id OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY": [(2,), (3,)],
    "SELECT n = -Id FROM #p WITH (NOLOCK) WHERE city = 'oslo' ORDER BY n": [(-2,), (-1,)],
    "SELECT City, COUNT(*) FROM #p GROUP BY City HAVING COUNT(*) > 1": [("Oslo", 2)],
    "SELECT LEFT(City, 1) + '!', SUM(Id) FROM #p GROUP BY LEFT(City, 1) ORDER BY 2, 1": [
        ("b!", 3),
        ("O!", 3),
        (None, 4),
    ],
    "SELECT COUNT(DISTINCT City), COUNT(Pay), MIN(City), AVG(Id), AVG(Pay) FROM #p": [
        (2, 3, "bergen", 2, Decimal("1.666666"))
    ],
    "SELECT MAX(Id), SUM(Id), AVG(Pay), COUNT(*) FROM #p WHERE 1 = 0": [(None, None, None, 0)],
    "SELECT COUNT(*) FROM (SELECT DISTINCT City FROM #p) d": [(3,)],
    "SELECT COUNT(*) FROM #p a JOIN #p b ON a.City = b.City": [(5,)],
    "SELECT COUNT(*) FROM #p a LEFT OUTER JOIN #p b ON a.City = b.City, (VALUES (1), (2)) v(n)": [(12,)],
    "SELECT COUNT(*) FROM (SELECT City FROM #p UNION SELECT 'BERGEN') u": [(3,)],
    "SELECT City FROM #p EXCEPT SELECT 'oslo' ORDER BY City": [(None,), ("bergen",)],
    "SELECT City FROM #p INTERSECT SELECT 'BERGEN'": [("bergen",)],
    "SELECT Id FROM #p WHERE City IN (SELECT 'BERGEN')": [(3,)],
    "SELECT Id FROM #p a WHERE EXISTS (SELECT * FROM #p b WHERE b.City = a.City AND b.Id > a.Id)": [(1,)],
    """SELECT x.Id FROM #p a CROSS APPLY (SELECT TOP 1 Id FROM #p WHERE Id < a.Id ORDER BY Id DESC) x
       WHERE a.Id = 3""": [(2,)],
    """WITH r AS (SELECT Id, ROW_NUMBER() OVER (PARTITION BY City ORDER BY Id) n FROM #p)
       SELECT Id FROM r WHERE n = 2""": [(2,)],
    """SELECT SUM(Id) OVER (ORDER BY Id ROWS 1 PRECEDING), LAG(Id, 1, 0) OVER (ORDER BY Id)
       FROM #p WHERE Id < 3""": [(1, 0), (3, 1)],
    "SELECT STRING_AGG(Id, ',') WITHIN GROUP (ORDER BY Id DESC) FROM #p": [("4,3,2,1",)],
    "SELECT Id AS [limit], Id AS source, Id 'a b', Id [@x] FROM #p WHERE Id = 1": [(1, 1, 1, 1)],
    "UPDATE #p SET Id = Id + 10 WHERE City = 'oslo' SELECT @@ROWCOUNT, SUM(Id) FROM #p": [(2, 30)],
    "UPDATE a SET Pay = v.n FROM #p a JOIN (VALUES (3, 9.999)) v(i, n) ON i = Id SELECT MAX(Pay) FROM #p": [
        (Decimal("10.00"),)
    ],
    "DELETE #p WHERE Id < 4 SELECT Id FROM #p": [(4,)],
    "DELETE a FROM #p a JOIN #p b ON a.City = b.City SELECT Id FROM #p": [(4,)],
    "SELECT Id INTO #q FROM #p WHERE Id = 2 SELECT * FROM #q": [(2,)],
    """MERGE #p AS t USING (VALUES (1, 'a'), (2, 'b'), (9, 'c')) AS s (Id, City) ON t.Id = s.Id
       WHEN MATCHED AND s.Id = 1 THEN UPDATE SET City = s.City
       WHEN MATCHED THEN DELETE
       WHEN NOT MATCHED BY TARGET THEN INSERT (Id, City) VALUES (s.Id, s.City)
       WHEN NOT MATCHED BY SOURCE AND t.Id = 3 THEN DELETE;
       SELECT Id, City FROM #p ORDER BY Id""": [(1, "a"), (4, None), (9, "c")],
    "DECLARE @c varchar(2) = 'abc', @n int SELECT @n = Id FROM #p ORDER BY Id SELECT @C, @n": [("ab", 4)],
    "DECLARE @n int = 7 SELECT @n = Id FROM #p WHERE 1 = 0 SELECT @n": [(7,)],
    "IF EXISTS (SELECT 1 FROM #p) SELECT 1; ELSE SELECT 2": [(1,)],
    "IF 1 = NULL BEGIN DECLARE @x int = 1 END ELSE IF 1 = 0 SELECT 2 ELSE SELECT @x": [(None,)],
    "DECLARE @i int = 0 WHILE 1 = 1 BEGIN SET @i += 2 IF @i > 4 BREAK END SELECT @i": [(6,)],
    "DECLARE @t TABLE (a int) INSERT INTO @t SELECT Id FROM #p SELECT COUNT(*) FROM @t": [(4,)],
    "IF OBJECT_ID('tempdb..#p') IS NOT NULL DROP TABLE #p SELECT OBJECT_ID('tempdb..#p')": [(None,)],
    "DECLARE @n int EXEC sp_executesql N'SET @o = @i + 1', N'@i int, @o int OUT', 1, @n OUTPUT SELECT @n": [
        (2,)
    ],
    "BEGIN TRAN DELETE #p ROLLBACK SELECT COUNT(*) FROM #p": [(4,)],
    """BEGIN TRY RAISERROR('no %s', 16, 1, 'way') SELECT 1 END TRY
       BEGIN CATCH SELECT ERROR_MESSAGE() END CATCH""": [("no way",)],
    "DECLARE @n int SELECT @n = (SELECT MAX(Id) FROM #p) SELECT @n + 1": [(5,)],
    "SELECT a + b FROM (SELECT (SELECT 1) AS a, b = (SELECT 2)) d": [(3,)],
    "SELECT 1 RETURN SELECT 2": [(1,)],
}


@pytest.mark.parametrize(("text", "expected"), QUERIES.items())
def test_result(shared_sql, text, expected):
    assert shared_sql(f"{PEOPLE}; {text}") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * FROM Missing", "Invalid object name 'Missing'"),
        ("SELECT Nope FROM #p", "Invalid column name 'Nope'"),
        ("IF (1 = 1 SELECT 1", "Incorrect syntax"),
        ("SELECT Id FROM #p ORDER BY Id OFFSET 1 ROWS FETCH NEXT ROWS ONLY", "Incorrect syntax"),
        ("SELECT Id, FROM #p", "Incorrect syntax"),
        ("SELECT 1 FROM #p a JOIN #p b", "no ON"),
        ("SELECT Id FROM #p a, #p b", "Ambiguous"),
        ("SELECT Id AS n FROM #p WHERE n = 1", "Invalid column name 'n'"),
        ("SELECT City, COUNT(*) FROM #p", "GROUP BY"),
        ("INSERT #p VALUES (1)", "1 values for 3 columns"),
        ("INSERT #p (City) VALUES (REPLICATE('a', 21))", "would be truncated"),
        ("DROP TABLE Missing", "does not exist"),
        ("CREATE TABLE nowhere.T (a int)", "schema 'nowhere'"),
        ("THROW 50000, 'stop', 1", "stop"),
        ("MERGE #p t USING #p s ON t.City = s.City WHEN MATCHED THEN UPDATE SET Id = 1;", "more than once"),
    ],
)
def test_error(shared_sql, text, message):
    with pytest.raises(SqlError, match=message):
        shared_sql(f"{PEOPLE}; {text}")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("WITH r AS (SELECT 1 n UNION ALL SELECT n FROM r) SELECT * FROM r", "recursive"),
        ("SELECT * FROM Other.dbo.T", "names a database"),
        ("SELECT * FROM sys.dm_exec_requests", "sys.dm_exec_requests"),
        ("SELECT create_date FROM sys.tables", "create_date of sys.tables"),
        ("SELECT City FROM #p GROUP BY ROLLUP (City)", "ROLLUP"),
        ("DELETE #p OUTPUT deleted.Id", "OUTPUT"),
        ("DELETE TOP (1) FROM #p", "TOP"),
        ("UPDATE a SET Id = b.Id FROM #p a JOIN #p b ON a.City = b.City", "more than once"),
        ("DECLARE @s int = 0 SELECT @s = @s + Id FROM #p", "after assigning"),
        ("DECLARE c CURSOR FOR SELECT 1", "cursor"),
        ("CREATE TABLE T (a varchar(9) COLLATE Latin1_General_BIN)", "COLLATE"),
        ("SET DATEFORMAT dmy", "DATEFORMAT"),
        ("EXEC dbo.Missing", "dbo.Missing"),
        # Nothing reaches a file, another database or an extension.
        ("SELECT * FROM read_csv('a.csv')", "READ_CSV"),
        ("SELECT * FROM OPENROWSET(BULK 'a.csv', SINGLE_CLOB) a", "OPENROWSET"),
        ("BULK INSERT #p FROM 'a.csv'", "BULK"),
        ("COPY #p TO 'a.csv'", "COPY"),
        ("ATTACH 'a.db'", "ATTACH"),
        ("INSTALL httpfs", "INSTALL"),
    ],
)
def test_refusal(shared_sql, text, named):
    with pytest.raises(Unsupported, match=named):
        shared_sql(f"{PEOPLE}; {text}")


def test_an_endless_loop_is_stopped(shared_sql, monkeypatch):
    monkeypatch.setattr("factoryctl.offline.sql.session.MOST_STATEMENTS", 50)
    with pytest.raises(Unsupported, match="more than 50 statements"):
        shared_sql("WHILE 1 = 1 CONTINUE")


ORDERS = """
CREATE TABLE [dbo].[Customer] (Code varchar(5) NOT NULL,
    CONSTRAINT pk PRIMARY KEY CLUSTERED (Code ASC) ON [PRIMARY])
CREATE TABLE Orders (
    Id int IDENTITY(10, 5) PRIMARY KEY,
    Code varchar(5) NOT NULL REFERENCES Customer (Code),
    Units int CONSTRAINT d DEFAULT (1) CHECK (Units > 0),
    Twice AS Units * 2,
    Mail varchar(9) NULL UNIQUE
)
INSERT Customer VALUES ('a')
INSERT Orders (Code) VALUES ('A')
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("INSERT Customer VALUES ('b'), ('A ')", "PRIMARY KEY of dbo.Customer"),
        ("INSERT Orders (Code) VALUES ('a')", r"UNIQUE KEY .* \(<NULL>\)"),
        ("UPDATE Orders SET Code = NULL", "NULL into the column 'Code'"),
        ("UPDATE Orders SET Units = 0", "CHECK"),
        ("UPDATE Orders SET Code = 'b'", "FOREIGN KEY"),
        ("DELETE Customer", "FOREIGN KEY"),
        ("TRUNCATE TABLE Customer", "FOREIGN KEY"),
        ("INSERT Orders (Id, Code) VALUES (1, 'a')", "generated"),
        ("ALTER TABLE Orders ADD Note int NOT NULL", "NULL into the column 'Note'"),
        ("BEGIN TRAN DELETE Orders; THROW 50000, 'stop', 1", "stop"),
    ],
)
def test_a_statement_that_fails_changes_nothing(sql, text, message):
    sql(ORDERS)
    with pytest.raises(SqlError, match=message):
        sql(text)
    assert sql("SELECT * FROM Orders, Customer") == [(10, "A", 1, 2, None, "a")]


def test_identity_goes_on_after_delete_and_starts_again_after_truncate(sql):
    sql(ORDERS)
    assert sql("DELETE Orders INSERT Orders (Code) VALUES ('a') SELECT Id, SCOPE_IDENTITY() FROM Orders") == [
        (15, 15)
    ]
    assert sql("TRUNCATE TABLE Orders INSERT Orders (Code) VALUES ('a') SELECT Id FROM Orders") == [(10,)]


def test_scope_identity_is_not_that_of_a_called_procedure(sql):
    sql("CREATE TABLE Parent (Id int IDENTITY(10, 1), N int) CREATE TABLE Audit (Id int IDENTITY, N int)")
    sql("CREATE PROCEDURE Note AS INSERT Audit (N) VALUES (1)")
    assert sql("INSERT Parent (N) VALUES (1) EXEC Note SELECT SCOPE_IDENTITY()") == [(10,)]
    with pytest.raises(Unsupported):
        sql("SET IDENTITY_INSERT Parent ON INSERT Parent (Id, N) VALUES (3, 1) SELECT SCOPE_IDENTITY()")


@pytest.mark.parametrize(
    ("failing", "goes_on"),
    [
        ("RAISERROR('x', 16, 1)", True),
        ("SELECT 1 / 0", True),
        ("SET XACT_ABORT ON SELECT 1 / 0", False),
        ("SELECT CAST('a' AS int)", False),
        ("THROW 50000, 'x', 1", False),
        ("SELECT * FROM Missing", False),
    ],
)
def test_only_some_errors_end_the_batch(sql, failing, goes_on):
    with pytest.raises(SqlError):
        sql(f"CREATE TABLE T (a int); {failing}; INSERT T VALUES (1)")
    assert bool(sql("SELECT * FROM T")) == goes_on


def test_procedures_and_views(sql):
    sql("""
        CREATE SCHEMA etl
        go
        CREATE TABLE etl.Log (Text varchar(9))
        GO
        CREATE VIEW etl.Loud AS SELECT UPPER(Text) AS Text FROM etl.Log;
        GO
        CREATE PROC etl.Note (@Text varchar(3), @Times AS int = 1, @Count int = NULL OUTPUT) AS
        BEGIN
            SET NOCOUNT ON
            IF @Times = 0 RETURN 0
            INSERT Log VALUES (@Text)
            SET @Times -= 1
            EXEC etl.Note @Text, @Times
            SELECT @Count = COUNT(*) FROM Log
        END
        """)
    called = (
        "DECLARE @n int EXEC etl.Note @times = 2, @Text = 'abcd', @Count = @n OUT SELECT @n, * FROM etl.Loud"
    )
    assert sql(called) == [(2, "ABC"), (2, "ABC")]
    with pytest.raises(SqlError, match="expects the parameter @Text"):
        sql("EXEC etl.Note")
    with pytest.raises(SqlError, match="nested more than 32"):
        sql("EXEC etl.Note 'a', 40")


def test_each_written_row_gets_a_higher_rowversion(sql):
    sql("CREATE TABLE T (a int) INSERT T VALUES (1), (2) ALTER TABLE T ADD v rowversion")
    later = """DECLARE @mark binary(8) = MIN_ACTIVE_ROWVERSION()
        INSERT T VALUES (3) UPDATE T SET a = a WHERE a = 1
        SELECT a FROM T WHERE v >= @mark AND v <= @@DBTS ORDER BY v"""
    assert sql(later) == [(3,), (1,)]


def test_change_tracking_gives_the_net_change_of_each_key(sql):
    sql("""CREATE TABLE T (k int PRIMARY KEY, a int) INSERT T (k) VALUES (1), (2), (3), (4)
        ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON ALTER TABLE T ENABLE CHANGE_TRACKING
        INSERT T (k) VALUES (5) UPDATE T SET a = 1 WHERE k IN (1, 5)
        DELETE T WHERE k IN (2, 3) INSERT T (k) VALUES (3)""")
    changes = "SELECT k, SYS_CHANGE_OPERATION FROM CHANGETABLE(CHANGES dbo.T, {}) c ORDER BY k"
    assert sql(changes.format(0)) == [(1, "U"), (2, "D"), (3, "U"), (5, "I")]
    assert sql(changes.format(3)) == [(3, "I")]
    assert sql("TRUNCATE TABLE T SELECT CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID('T'))") == [(5,)]


def test_text_sorts_by_its_latin_letters_and_other_alphabets_are_refused(shared_sql):
    words = ["€5", "9", "Ærø", "af", "éa", "eb", "Øl", "om", "ßa", "st", "z"]
    rows = ", ".join(f"(N'{word}')" for word in reversed(words))
    assert shared_sql(f"SELECT w FROM (VALUES {rows}) v(w) ORDER BY w") == [(word,) for word in words]
    with pytest.raises(Unsupported, match="outside the Latin alphabet"):
        shared_sql("SELECT w FROM (VALUES (N'я'), (N'ё')) v(w) ORDER BY w")
    assert shared_sql("SELECT 1 WHERE N'я' = N'Я'") == [(1,)]


def test_the_catalog_lists_the_columns_of_views(sql):
    sql("CREATE TABLE T (Id int, Name nvarchar(9))\nGO\nCREATE VIEW V AS SELECT Name AS Label FROM T")
    listed = "SELECT COLUMN_NAME, DATA_TYPE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'V'"
    assert sql(listed) == [("Label", "nvarchar")]
    assert sql("SELECT name FROM sys.columns WHERE object_id = OBJECT_ID('V')") == [("Label",)]
    with pytest.raises(Unsupported, match=r"the columns of the view dbo\.V"):
        sql(f"DROP TABLE T; {listed}")
