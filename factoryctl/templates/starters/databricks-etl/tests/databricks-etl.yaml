# The notebook cannot run offline, so it is mocked. The files are real.
tests:
  Lands the day's export, and hands the day to the notebook:
    pipeline: Merge orders with Databricks
    parameters: {day: "2030-01-31"}
    given:
      activities:
        Merge: {output: {}}
    expect:
      files:
        DataLake/raw/orders/2030-01-31/part-00000.csv: {count: 1}
      activities:
        Merge: {input: {baseParameters.day: "2030-01-31"}}

  Lands nothing of an export that is not whole:
    pipeline: Merge orders with Databricks
    parameters: {day: "2030-02-01"}
    given:
      files:
        SourceStorage/exports/orders/2030-02-01/part-00000.csv: "order_id\n2\n"
    expect:
      status: Failed
      activities:
        Merge: {status: Skipped}
      files:
        SourceStorage/exports/orders/2030-02-01/part-00000.csv: {exists: true}
        DataLake/raw/orders/2030-02-01/*: {exists: false}
