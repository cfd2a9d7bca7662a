models:
  - name: fh_mart_daily_calibration
    description: >
      One row per day, model version, kind of score and band of probability, over approved payments
      that are mature and labelled. `calibration` adds these up.
    config:
      meta:
        key: [day, model_version, score_kind, probability_from]
        day: day
        may_be_null: [day]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: day
        description: The UTC day of the payments. Null without a time role.
      - name: model_version
        description: The model that gave the scores.
      - name: score_kind
        description: >
          `live` or `backfill`.
      - name: probability_from
        description: The band's lower bound, included.
      - name: probability_to
        description: The band's upper bound.
      - name: transactions
        description: The rows in the band.
      - name: expected_frauds
        description: The sum of their probabilities.
      - name: frauds
        description: The frauds among them.
