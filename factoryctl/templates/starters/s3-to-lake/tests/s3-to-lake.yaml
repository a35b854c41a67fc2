# data/S3/ has a folder for each bucket. For `factoryctl run`, name it as you set s3Bucket.
tests:
  Copies the named folders of the bucket, and no others:
    pipeline: Copy from S3
    parameters: {folders: [returns]}
    given:
      files:
        S3/${var.s3Bucket}/returns/2030/01.csv: "OrderId\n1\n"
        S3/${var.s3Bucket}/private/notes.txt: not asked for
    expect:
      files:
        DataLake/raw/s3/returns/2030/01.csv: {text: "OrderId\n1\n"}
        S3/${var.s3Bucket}/private/notes.txt: {exists: true}
        DataLake/raw/s3/private/notes.txt: {exists: false}
