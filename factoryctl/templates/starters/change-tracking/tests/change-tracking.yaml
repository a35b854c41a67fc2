# The sample table holds orders 1 and 2 at version 0. Rows under `given` replace those, as tracked changes.
tests:
  Copies a tracked table in full, and stores its version:
    pipeline: Copy tracked tables in full
    given:
      now: 2030-01-31T00:00:00Z
    expect:
      files:
        Lake/tracked/orders/full/*.parquet: {rows: [{OrderId: 1}, {OrderId: 2}]}
      tables:
        SourceDatabase/etl.TrackedTable: {rows: [{Id: 1, LastVersion: 0}]}

  Copies an insert, an update and a delete:
    pipeline: Copy tracked changes
    given:
      tables: &changed
        SourceDatabase/etl.TrackedTable:
          - &listed {Id: 1, SchemaName: dbo, TableName: Orders, Folder: orders, LastVersion: 0}
        SourceDatabase/dbo.Orders:
          - {OrderId: 1, Customer: Fjord Foods, Total: 99}
          - {OrderId: 3, Customer: Nile Books, Total: 15}
    expect:
      files:
        Lake/tracked/orders/changes/*.parquet:
          rows:
            - {SYS_CHANGE_OPERATION: D, OrderId: 2, Total: null}
            - {SYS_CHANGE_OPERATION: I, OrderId: 3, Total: 15}
            - {SYS_CHANGE_OPERATION: U, OrderId: 1, Total: 99}
      tables:
        SourceDatabase/etl.TrackedTable: {rows: [{Id: 1, LastVersion: 2}]}

  Leaves the version alone when the copy fails:
    pipeline: Copy tracked changes
    given:
      tables: *changed
      activities:
        Copy changes: {status: Failed, message: The storage account is busy.}
    expect:
      status: Failed
      tables:
        SourceDatabase/dbo.Orders: {count: 2}
        SourceDatabase/etl.TrackedTable: {rows: [{Id: 1, LastVersion: 0}]}

  Names the remedy when the last version is not retained:
    pipeline: Copy tracked changes
    given:
      tables: &behind
        SourceDatabase/etl.TrackedTable: [{<<: *listed, LastVersion: -1}]
    expect:
      status: Failed
      activities:
        Copy changes: &remedy
          status: Failed
          message: {contains: Run the pipeline "Copy tracked tables in full" with tableId 1.}

  Checks the version again after the copy:
    pipeline: Copy tracked changes
    given:
      tables: *behind
      activities:
        Copy changes: {output: {rowsCopied: 0}}
    expect:
      status: Failed
      activities:
        Store version: *remedy

  Never reads a tracked table's name as SQL:
    pipeline: Copy tracked tables in full
    given:
      tables:
        SourceDatabase/etl.TrackedTable: [{<<: *listed, TableName: "Orders]; DELETE dbo.Orders --"}]
    expect:
      status: Failed
      tables:
        SourceDatabase/dbo.Orders: {count: 2}
