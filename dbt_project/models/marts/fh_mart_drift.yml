models:
  - name: fh_mart_drift
    description: >
      One row per day, model version, kind of score and feature: how far its values are from the
      model's latest training rows.
    config:
      meta:
        key: [day, model_version, score_kind, feature]
        day: day
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: day
        description: >
          The UTC day of the transactions. Without a time role, the day on which they were scored.
      - name: model_version
        description: The model that scored them.
      - name: score_kind
        description: Either `live` or `backfill`, as in `scored_transactions`.
      - name: feature
        description: The feature's name, or `score`.
      - name: feature_kind
        description: >
          One of `score`, `own` (the row's own columns) or `history`. Only the first two make
          `status` warn.
      - name: description
        description: The feature in words.
      - name: sampled_rows
        description: The rows measured, up to about 1,000 for each file and day.
      - name: psi
        description: >
          The population stability index, over bins cut on the training rows.
      - name: is_drifted
        description: Whether the index is over 0.25 by more than a sample of this size explains.
      - name: is_whole_day
        description: >
          False for the latest day until its data reaches 21:00 UTC, and for a day that is split
          between models or kinds of score.
