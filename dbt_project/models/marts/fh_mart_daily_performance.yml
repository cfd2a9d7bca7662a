models:
  - name: fh_mart_daily_performance
    description: >
      One row per day, model version, kind of score and currency: how the queue did. Labels,
      frauds and money count approved payments only.
    config:
      meta:
        key: [day, model_version, score_kind, currency]
        day: day
        may_be_null: [day, currency]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: day
        description: The UTC day of the transactions. Null without a time role.
      - name: model_version
        description: The model that scored them.
      - name: score_kind
        description: Either `live` or `backfill`, as in `scored_transactions`.
      - name: currency
        description: The currency of these transactions. Null without a currency role.
      - name: is_mature
        description: >
          Whether the whole day is older than the label delay. If not, its labels are still arriving
          and its figures will change.
      - name: transactions
        description: How many there were, with declined attempts and refunds.
      - name: approved
        description: The approved payments among them.
      - name: labelled
        description: The approved payments with a label.
      - name: frauds
        description: Those known as fraud.
      - name: alerts
        description: The transactions in the queue, approved or declined.
      - name: labelled_alerts
        description: The alerts on approved payments that have a label.
      - name: true_alerts
        description: Those of them known as fraud.
      - name: frauds_caught
        description: The frauds that are an alert, or that followed one on their card that day.
      - name: precision
        description: True alerts over labelled alerts.
      - name: recall
        description: Frauds caught over frauds.
      - name: money_alerted
        description: The amount of the frauds that are an alert.
      - name: money_later
        description: The amount of the other frauds that followed an alert on their card that day.
      - name: money_earlier
        description: >
          The amount of the frauds that did not follow their card's alert of that day, which no
          review can save.
      - name: money_unseen
        description: The amount of the frauds whose card had no alert that day.
      - name: money_caught
        description: The sum of `money_alerted` and `money_later`.
      - name: money_missed
        description: The sum of `money_earlier` and `money_unseen`.
      - name: flagged
        description: The transactions with `is_alert`, in the queue or not.
      - name: flagged_frauds
        description: The approved payments among them that are known as fraud.
