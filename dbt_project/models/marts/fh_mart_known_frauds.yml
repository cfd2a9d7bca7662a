models:
  - name: fh_mart_known_frauds
    description: >
      One row per payment and period in which it stood as fraud. A rule's `<entity>_known_frauds`
      counts these.
    config:
      meta:
        key: [transaction_id, known_at]
        day: transaction_date
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The payment.
      - name: known_at
        description: When it became known as fraud, in UTC. That may be after the latest transaction.
      - name: withdrawn_at
        description: When a later label said that it was genuine. Null if none has.
      - name: transaction_date
        description: The UTC day of the transaction. Null without a time role.
