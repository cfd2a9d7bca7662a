models:
  - name: fh_runs
    description: >
      One row per committed run, with the format version that wrote it and whether it added any row.
      The next run removes the history rows of a run that is not listed here. Rows are only ever
      added.
    config:
      meta:
        key: [run_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_touched_days
    description: >
      One row per cause for which a span of days may have to be published again. The publisher
      compares each `digest` with the one that it kept, and a row without a digest always counts.
      It is empty on Spark, which publishes all days.
    config:
      meta:
        key: [mart, first_day, last_day, digest]

  - name: fh_publish
    description: >
      One row, with the run that is published and whether `all`, `changes` or `nothing` was written.
      Building it brings the copies of every `fh_mart_` model in `fraud.duckdb` and Parquet up to date.
    config:
      meta:
        key: []
