models:
  - name: fh_mart_label_events
    description: >
      One row per label of a transaction. Of those known at a given time, the one with the
      highest precedence counts, and among equals the latest.
    config:
      meta:
        key: [transaction_id, source, known_at, precedence]
        day: transaction_date
        may_be_null: [known_at]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The transaction.
      - name: is_fraud
        description: What the label says.
      - name: known_at
        description: >
          From when it may be used, in UTC. It can be later than the latest transaction.
          Null without a time role.
      - name: source
        description: >
          The feed's name, `transactions` for the label column, or `unreported` for a row that
          a feed of fraud reports did not name within the delay.
      - name: precedence
        description: >
          0 for unreported, 100 to 199 for the label column and its corrections, 200 for verdicts,
          300 for fraud reports and 400 for chargebacks.
      - name: load_id
        description: The load that brought the label. Null for an unreported row.
      - name: transaction_date
        description: The UTC day of the transaction. Null without a time role.
