fraudhouse:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: ../warehouse/work.duckdb
      threads: 1
