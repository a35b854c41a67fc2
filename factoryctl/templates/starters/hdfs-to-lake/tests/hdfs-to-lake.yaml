tests:
  Copies the named HDFS folders, and no others:
    pipeline: Copy from HDFS
    given:
      files:
        Hadoop/data/private/notes.txt: not asked for
    expect:
      files:
        DataLake/raw/hdfs/data/orders/2030/part-00000.csv: {text: "OrderId,Total\n1,120.50\n"}
        DataLake/raw/hdfs/data/customers/part-00000.csv: {count: 1}
        Hadoop/data/private/notes.txt: {exists: true}
        DataLake/raw/hdfs/data/private/notes.txt: {exists: false}
