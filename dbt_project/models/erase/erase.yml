models:
  - name: fh_erasures
    description: >
      One row per run that removed rows for good: a digest of the forgotten entities, the last run
      whose withdrawals are removed, and the second before which rows have expired. Rows are only
      ever added.
    config:
      meta:
        key: [run_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_expired_days
    description: >
      One row of `daily_performance` per day that has passed `retention_days`, as it stood then. It
      reads its own rows of earlier runs. Rows are only ever added.
    config:
      meta:
        key: [day, model_version, score_kind, currency]
        may_be_null: [currency]
    data_tests: [fraudhouse.unique_key]

  - name: fh_expired_pace
    description: >
      One row per feed and second at which it reported a transaction that has passed
      `retention_days`. It names no transaction. Rows are only ever added.
    config:
      meta:
        key: [run_id, source, reported_second]
    data_tests: [fraudhouse.unique_key]
