models:
  - name: fh_mart_alert_links
    description: >
      One row per alert and earlier transaction that the GAT attended to most. Under a method
      without a GAT, the nearest linked ones.
    config:
      meta:
        key: [alert_id, link_rank]
        day: linked_occurred_at
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: alert_id
        description: >
          The alert: `A-` and its transaction's id. It never changes.
      - name: transaction_id
        description: The transaction that raised the alert.
      - name: link_rank
        description: From 1, by attention.
      - name: linked_transaction_id
        description: The earlier transaction.
      - name: relation
        description: >
          What links them. An entity that both share, `time` (moments before) or `pca` (looks
          alike).
      - name: attention
        description: Its share of the GAT's attention, in 0..1. Null for a method without a GAT.
      - name: linked_occurred_at
        description: When the earlier transaction happened, in UTC.
      - name: linked_amount
        description: Its amount.
      - name: linked_currency
        description: The currency of that amount.
      - name: was_fraud
        description: Its label as known just before the alert's transaction. Null if unknown then.
      - name: is_fraud
        description: Its label as known now. Null if unknown.
