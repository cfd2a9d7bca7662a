models:
  - name: fh_mart_scored_transactions
    description: One row per transaction, with the score it was given once.
    config:
      meta:
        key: [transaction_id]
        day: occurred_at
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The transaction's id, as text. Derived from its values if the source has none.
      - name: occurred_at
        description: When it happened, in UTC. Null without a time role.
      - name: amount
        description: Its amount, as last reported.
      - name: currency
        description: The currency of the amount. Null without a currency role.
      - name: card_id
        description: A keyed hash of the card, never its number.
      - name: status
        description: "`approved`, `declined` or `refund`, as last reported. Without a `status` role, all are approved."
      - name: card_last4
        description: The last four digits of the card, for display.
      - name: fraud_probability
        description: The calibrated probability of fraud, and 0 for a refund. Null if the model had no labels.
      - name: is_alert
        description: >
          Whether it is flagged: it is over the threshold, or it follows a verdict of fraud on its
          card.
      - name: is_over_threshold
        description: Whether the score reached the model's threshold.
      - name: expected_loss
        description: The probability times the amount. It is 0 unless the payment was approved.
      - name: anomaly_score
        description: How unlikely the VAE finds the row, from 0 up. Null for a method without a VAE.
      - name: graph_score
        description: The GAT's own score in 0..1, not calibrated. Null for a method without a GAT.
      - name: incumbent
        description: The score that you have today, if a column has the `incumbent` role.
      - name: is_fraud
        description: The label as known at the latest transaction's time. Null if unknown.
      - name: score_kind
        description: >
          `live` if the row happened after its model was trained, else `backfill`. A backfill score
          is out of fold where the model trained on the row.
      - name: model_version
        description: The model that scored it.
      - name: scored_at
        description: When the build that scored it started, in UTC.
      - name: load_id
        description: The load that brought it.
