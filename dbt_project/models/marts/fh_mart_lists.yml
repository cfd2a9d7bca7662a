models:
  - name: fh_mart_lists
    description: One row per list and origin of its entries.
    config:
      meta:
        key: [list_name, origin]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: list_name
        description: The name by which rules read it.
      - name: entity
        description: The entity whose values it holds.
      - name: origin
        description: "`files`, or `analysts` for the entries that were added on the review page."
      - name: entries
        description: The different entries, those that have ended or not yet started among them.
      - name: read_at
        description: When the build that last found them changed started, in UTC.
      - name: snapshot
        description: The Parquet file in the warehouse's folder `list_snapshots` that holds them.
