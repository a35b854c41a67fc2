-- Run once in the source database.
IF SCHEMA_ID(N'etl') IS NULL EXEC (N'CREATE SCHEMA etl');
GO

CREATE TABLE etl.BulkTable (
    -- A Lookup silently drops every row after the 5,000th.
    Id int NOT NULL PRIMARY KEY CHECK (Id BETWEEN 1 AND 5000),
    SchemaName sysname NOT NULL,
    TableName sysname NOT NULL,
    QuotedName AS (QUOTENAME(SchemaName) + N'.' + QUOTENAME(TableName)),
    Folder varchar(100) NOT NULL UNIQUE CHECK (Folder <> '' AND Folder NOT LIKE '%[^a-z0-9_]%'),
    IsEnabled bit NOT NULL DEFAULT 1
);
GO

-- Add the factory's user to this role.
CREATE ROLE bulk_copier;
GRANT SELECT ON etl.BulkTable TO bulk_copier;
GO

-- Repeat for each of your tables.
INSERT INTO etl.BulkTable (Id, SchemaName, TableName, Folder) VALUES (1, N'dbo', N'Orders', 'orders');
GRANT SELECT ON dbo.Orders TO bulk_copier;
GO
