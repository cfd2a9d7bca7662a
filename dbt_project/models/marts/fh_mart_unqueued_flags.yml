models:
  - name: fh_mart_unqueued_flags
    description: >
      One row per transaction that the model, a verdict or a rule flagged, but that is in no queue.
    config:
      meta:
        key: [transaction_id]
        day: occurred_at
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The transaction.
      - name: occurred_at
        description: When it happened, in UTC.
      - name: cause
        description: >
          Why it is in no queue: a `rule` silenced it, its `card` has an alert in that queue, or the
          `budget` was used up.
      - name: silenced_by
        description: The `never` rule that it met when it was scored, or null.
      - name: covered_by
        description: The alert that its card has in that queue, or null.
      - name: rule
        description: The `always` rule that it met when it was scored, or null.
      - name: confirmed_fraud_id
        description: The card's earlier transaction whose verdict of fraud flagged it, or null.
      - name: top_reason
        description: >
          The first reason for its score. Beyond the budget, each build explains only its latest
          2,000 flags.
      - name: second_reason
        description: The second reason, or null.
      - name: third_reason
        description: The third reason, or null.
