models:
  - name: fh_mart_alert_reasons
    description: >
      One row per alert and reason, in words with the figures, as they were when it was scored.
    config:
      meta:
        key: [alert_id, reason_rank]
        day: transaction_date
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: alert_id
        description: >
          The alert: `A-` and its transaction's id. It never changes.
      - name: transaction_id
        description: The transaction that raised the alert.
      - name: reason_rank
        description: >
          From 1. A verdict and a rule come first, then unusual facts, other facts and the networks'
          overall views, each by contribution.
      - name: reason
        description: >
          The reason in words. "Usually" spans the middle 80% of the model's latest training rows.
      - name: topic
        description: What the reason is about, such as `card pace`. Related features share one.
      - name: contribution
        description: >
          How much the topic's features together raised the risk, on a log-odds scale for boosters.
      - name: basis
        description: >
          How it was found. One of `shap`, `approximate_shap`, `occlusion`, `rule` or `verdict`.
      - name: feature
        description: The feature that the words quote, named as in `drift`.
      - name: feature_value
        description: That feature's value. Null if it was missing or is not a quantity.
      - name: transaction_date
        description: The UTC day of the transaction. Null without a time role.
