models:
  - name: fh_mart_model_versions
    description: One row per trained model, promoted or not.
    config:
      meta:
        key: [model_version]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: model_version
        description: The model's number, from 1.
      - name: method
        description: Its method. `vae` is the anomaly ranking, which serves while no model passes.
      - name: run_id
        description: The build that trained it, and whose `model_metrics` rows are its backtest.
      - name: trained_at
        description: When that build started, in UTC.
      - name: trained_from
        description: The time of the earliest transaction that it learned from.
      - name: trained_through
        description: The time of the latest transaction that it learned from.
      - name: trained_as_of
        description: >
          The latest transaction's time when it was trained. Scores of later rows are live.
      - name: training_rows
        description: The rows that its sample was drawn from.
      - name: training_frauds
        description: The frauds among them.
      - name: threshold
        description: >
          The probability from which a row alerts. Without labels, the logarithm of the anomaly
          score from which it does.
      - name: is_champion
        description: Whether it is in service now.
      - name: is_promoted
        description: Whether it went into service when it was trained.
      - name: reason
        description: Why it was trained, and why it was or was not promoted.
      - name: found_keys
        description: The keys and codes that were found for it, in words. Null if none helped.
      - name: settings
        description: Its training settings, as JSON.
      - name: feature_settings
        description: The roles and feature settings that it needs, as JSON.
      - name: details
        description: What its method records about the fit, as JSON. Each name has a list of records.
