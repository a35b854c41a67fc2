-- Run once in the source database.
ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON;
GO

-- Changes are kept for two days. To outlast a longer outage, add (CHANGE_RETENTION = 7 DAYS) after ON.
IF NOT EXISTS (SELECT 1 FROM sys.change_tracking_databases WHERE database_id = DB_ID())
    ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON;
GO

IF SCHEMA_ID(N'etl') IS NULL EXEC (N'CREATE SCHEMA etl');
GO

CREATE TABLE etl.TrackedTable (
    -- A Lookup silently drops every row after the 5,000th.
    Id int NOT NULL PRIMARY KEY CHECK (Id BETWEEN 1 AND 5000),
    SchemaName sysname NOT NULL,
    TableName sysname NOT NULL,
    QuotedName AS (QUOTENAME(SchemaName) + N'.' + QUOTENAME(TableName)),
    Folder varchar(100) NOT NULL UNIQUE CHECK (Folder <> '' AND Folder NOT LIKE '%[^a-z0-9_]%'),
    LastVersion bigint NOT NULL DEFAULT -1,  -- -1 until the first full copy
    IsEnabled bit NOT NULL DEFAULT 1
);
GO

CREATE OR ALTER PROCEDURE etl.ListTrackedTables @Id int = 0
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @current bigint = CHANGE_TRACKING_CURRENT_VERSION();
    IF @current IS NULL
        THROW 50000, N'Change tracking is off for this database.', 1;
    IF NOT EXISTS (SELECT 1 FROM etl.TrackedTable WHERE IsEnabled = 1 AND @Id IN (0, Id))
        THROW 50000, N'No enabled row of etl.TrackedTable matches.', 1;

    SELECT Id, Folder, QuotedName, LastVersion, @current AS CurrentVersion
    FROM etl.TrackedTable
    WHERE IsEnabled = 1 AND @Id IN (0, Id)
    ORDER BY Id;
END;
GO

-- Asked for a version that it no longer retains, CHANGETABLE raises no error: it just leaves rows out.
CREATE OR ALTER PROCEDURE etl.RequireRetained @Id int, @Version bigint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @folder varchar(100), @oldest bigint;
    SELECT @folder = Folder, @oldest = CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID(QuotedName))
    FROM etl.TrackedTable
    WHERE Id = @Id;
    IF @Version >= @oldest
        RETURN;

    DECLARE @message nvarchar(600) = CONCAT(
        @folder,
        CASE
            WHEN @oldest IS NULL THEN N': the table is missing, is not tracked, or may not be read.'
            WHEN @Version < 0 THEN N': the table has never been copied in full.'
            ELSE CONCAT(
                N': version ', @Version, N' is older than the oldest retained, ', @oldest,
                N'. The retention period has passed or the table was truncated, so changes are lost.')
        END,
        N' Run the pipeline "Copy tracked tables in full" with tableId ', @Id, N'.');
    THROW 50001, @message, 1;
END;
GO

CREATE OR ALTER PROCEDURE etl.ReadTrackedChanges @Id int, @FromVersion bigint, @ToVersion bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC etl.RequireRetained @Id = @Id, @Version = @FromVersion;

    DECLARE @table nvarchar(517) = (SELECT QuotedName FROM etl.TrackedTable WHERE Id = @Id);
    DECLARE @columns nvarchar(max), @join nvarchar(max);

    -- A deleted row is gone from the table (t), so key columns come from the change (c).
    WITH TableColumn AS (
        SELECT
            col.column_id AS Position,
            CAST(QUOTENAME(col.name) AS nvarchar(max)) AS Quoted,
            IIF(ic.column_id IS NULL, 0, 1) AS IsKey
        FROM sys.columns AS col
        INNER JOIN sys.indexes AS pk ON pk.object_id = col.object_id AND pk.is_primary_key = 1
        LEFT JOIN sys.index_columns AS ic
            ON ic.object_id = pk.object_id AND ic.index_id = pk.index_id
                AND ic.column_id = col.column_id AND ic.key_ordinal > 0
        WHERE col.object_id = OBJECT_ID(@table) AND col.is_hidden = 0
    )
    SELECT
        @columns = (
            SELECT STRING_AGG(IIF(IsKey = 1, N'c.', N't.') + Quoted, N', ') WITHIN GROUP (ORDER BY Position)
            FROM TableColumn),
        @join = (
            SELECT STRING_AGG(N't.' + Quoted + N' = c.' + Quoted, N' AND ')
            FROM TableColumn
            WHERE IsKey = 1);

    -- A row that changed again after @ToVersion is left out here, and the next run brings it.
    DECLARE @query nvarchar(max) = CONCAT(
        N'SELECT c.SYS_CHANGE_VERSION, c.SYS_CHANGE_OPERATION, ', @columns,
        N' FROM CHANGETABLE(CHANGES ', @table, N', @since) AS c',
        N' LEFT JOIN ', @table, N' AS t ON ', @join,
        N' WHERE c.SYS_CHANGE_VERSION <= @until');
    EXEC sys.sp_executesql
        @query, N'@since bigint, @until bigint', @since = @FromVersion, @until = @ToVersion;
END;
GO

-- The check is made again, because the clean-up may have run while the rows were being copied.
CREATE OR ALTER PROCEDURE etl.StoreTrackedVersion @Id int, @FromVersion bigint, @ToVersion bigint
AS
BEGIN
    SET NOCOUNT ON;
    EXEC etl.RequireRetained @Id = @Id, @Version = @FromVersion;
    UPDATE etl.TrackedTable SET LastVersion = @ToVersion WHERE Id = @Id;
END;
GO

-- Add the factory's user to this role.
CREATE ROLE change_copier;
GRANT EXECUTE ON etl.ListTrackedTables TO change_copier;
GRANT EXECUTE ON etl.ReadTrackedChanges TO change_copier;
GRANT EXECUTE ON etl.StoreTrackedVersion TO change_copier;
GO

-- Repeat for each of your tables. Each needs a primary key.
ALTER TABLE dbo.Orders ENABLE CHANGE_TRACKING;
INSERT INTO etl.TrackedTable (Id, SchemaName, TableName, Folder) VALUES (1, N'dbo', N'Orders', 'orders');
GRANT SELECT, VIEW CHANGE TRACKING ON dbo.Orders TO change_copier;
GO
