models:
  - name: fh_mart_alerts
    description: >
      One row per alert: each day's queue, within the budget, with one alert per card. Only rules
      and verdicts of fraud add more.
    config:
      meta:
        key: [alert_id]
        day: alert_date
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: alert_id
        description: >
          The alert: `A-` and its transaction's id. It never changes.
      - name: alert_date
        description: >
          The UTC day whose queue it is in. Null without a time role, where each file is a queue.
      - name: queue_rank
        description: >
          Its place in that queue, from 1. An alert released later in the day can rank above it.
      - name: transaction_id
        description: The transaction that raised the alert.
      - name: occurred_at
        description: When the transaction happened, in UTC.
      - name: amount
        description: Its amount, as last reported.
      - name: currency
        description: The currency of the amount. Null without a currency role.
      - name: status
        description: >
          `approved` or `declined`, as last reported.
      - name: card_id
        description: A keyed hash of the card, never its number.
      - name: card_last4
        description: The last four digits of the card, for display.
      - name: fraud_probability
        description: The calibrated probability of fraud. Null if the model had no labels.
      - name: expected_loss
        description: The probability times the amount. It is 0 unless the payment was approved.
      - name: anomaly_score
        description: The VAE's reconstruction error. It ranks the queue where there are no labels.
      - name: top_reason
        description: The first of its reasons in `alert_reasons`.
      - name: rule
        description: The `always` rule that raised it, or null.
      - name: confirmed_fraud_id
        description: The card's earlier transaction whose verdict of fraud raised it, or null.
      - name: ring_id
        description: The ring that its card is in now, or null.
      - name: common_merchant
        description: The merchant now in `common_merchants` where its card had paid before, or null.
      - name: verdict
        description: >
          The latest verdict from a feed of kind `verdicts`. Either `fraud` or `genuine`, or null.
      - name: is_fraud
        description: >
          The label that stands, from any source, at the latest transaction's time. Null if unknown.
      - name: score_kind
        description: Either `live` or `backfill`, as in `scored_transactions`.
      - name: model_version
        description: The model that scored it.
      - name: raised_at
        description: When the build that put it in the queue started, in UTC.
      - name: load_id
        description: The load that brought the transaction.
