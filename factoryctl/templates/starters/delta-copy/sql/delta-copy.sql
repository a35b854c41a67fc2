-- Run once in the source database.
--
-- A "last modified" time is set when a row is written, not when it commits. A slow transaction can
-- therefore commit rows behind a watermark that has already passed them, and they are never copied.
-- Every rowversion below MIN_ACTIVE_ROWVERSION() is settled, so a window that ends there misses nothing.
IF SCHEMA_ID(N'etl') IS NULL EXEC (N'CREATE SCHEMA etl');
GO

CREATE TABLE etl.DeltaTable (
    -- A Lookup silently drops every row after the 5,000th.
    Id int NOT NULL PRIMARY KEY CHECK (Id BETWEEN 1 AND 5000),
    SchemaName sysname NOT NULL,
    TableName sysname NOT NULL,
    QuotedName AS (QUOTENAME(SchemaName) + N'.' + QUOTENAME(TableName)),
    Folder varchar(100) NOT NULL UNIQUE CHECK (Folder <> '' AND Folder NOT LIKE '%[^a-z0-9_]%'),
    VersionColumn sysname NOT NULL,
    Watermark binary(8) NOT NULL DEFAULT 0x0000000000000000,  -- the first version not yet copied
    IsEnabled bit NOT NULL DEFAULT 1
);
GO

CREATE OR ALTER PROCEDURE etl.ListWindows
AS
BEGIN
    SET NOCOUNT ON;

    DECLARE @faulty varchar(100) = (
        SELECT MIN(d.Folder)
        FROM etl.DeltaTable AS d
        WHERE d.IsEnabled = 1 AND NOT EXISTS (
            SELECT 1
            FROM sys.columns AS c
            WHERE c.object_id = OBJECT_ID(d.QuotedName)
                AND c.name = d.VersionColumn
                AND TYPE_NAME(c.system_type_id) = N'timestamp'  -- the catalogue's name for rowversion
        )
    );
    IF @faulty IS NOT NULL
    BEGIN
        DECLARE @message nvarchar(400) = CONCAT(
            @faulty, N': the table cannot be read, or its VersionColumn is not a rowversion.');
        THROW 50000, @message, 1;
    END;

    DECLARE @end binary(8) = MIN_ACTIVE_ROWVERSION();
    SELECT
        Id,
        Folder,
        QuotedName,
        QUOTENAME(VersionColumn) AS QuotedColumn,
        CONVERT(varchar(18), Watermark, 1) AS WindowStart,
        CONVERT(varchar(18), @end, 1) AS WindowEnd
    FROM etl.DeltaTable
    WHERE IsEnabled = 1
    ORDER BY Id;
END;
GO

CREATE OR ALTER PROCEDURE etl.StoreWatermark @Id int, @Watermark varchar(18)
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE etl.DeltaTable SET Watermark = CONVERT(binary(8), @Watermark, 1) WHERE Id = @Id;
END;
GO

-- Add the factory's user to this role.
CREATE ROLE delta_copier;
GRANT EXECUTE ON etl.ListWindows TO delta_copier;
GRANT EXECUTE ON etl.StoreWatermark TO delta_copier;
GO

-- Repeat for each of your tables. Adding the column rewrites every row, so choose a quiet time.
ALTER TABLE dbo.Orders ADD RowVer rowversion;
GO
CREATE INDEX IX_Orders_RowVer ON dbo.Orders (RowVer);
INSERT INTO etl.DeltaTable (Id, SchemaName, TableName, Folder, VersionColumn)
VALUES (1, N'dbo', N'Orders', 'orders', N'RowVer');
GRANT SELECT ON dbo.Orders TO delta_copier;
GO
