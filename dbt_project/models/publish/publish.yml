models:
  - name: fh_runs
    description: >
      One row per committed run, with the format version that wrote it and whether it added any
      row. Append-only. History rows of a run that is not here are removed by the next one.
  - name: fh_publish
    description: >
      One row: the run that is published, and whether the files had to be written again. Building
      it copies every `fh_mart_` model to `fraud.duckdb` and to Parquet.
