models:
  - name: fh_window
    description: >
      One row per transaction that this run needs, numbered in time order as `node`. The targets are
      the rows that get features. They are the new rows, and the training period when training is
      due, and all history when the user's features have changed.
    config:
      meta:
        key: [node]

  - name: fh_window_labels
    description: >
      One row per change in the label of a transaction in `fh_window`, with the period for which
      that label held.
    config:
      meta:
        key: [node, known_second]

  - name: fh_label_changes
    description: >
      One row per change of label that features may use. It is empty when the label delay is 0.
    config:
      meta:
        key: [node, known_second]

  - name: fh_stale_features
    description: >
      One row, if this run must compute the user's features for all history, and otherwise none.
    config:
      meta:
        key: []

  - name: fh_feature_values
    description: >
      One row per transaction and run that computed the user's features for it, each as
      `feature_<name>`. The rows that stand are those from the latest run that covers all history.
    config:
      meta:
        key: [run_id, transaction_id, load_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_keys
    description: >
      One row, with the keys that were found for this run's training and for its evaluation, and the
      plan of `fh_features` with their features and with those of the champion's keys.
    config:
      meta:
        key: []

  - name: fh_features
    description: >
      One row per target transaction, with every feature. A feature's name starts with
      its kind. `row`, `num` and `cat` come from the row itself, `seen` from earlier rows, and
      `known` from earlier labels.
    config:
      # A formula that reads a time with a zone would otherwise use the machine's.
      pre_hook: set time zone 'UTC'
      meta:
        key: [node]

  - name: fh_feature_labels
    description: >
      One row per change of label that features and edges may see. Analysts' verdicts of fraud are
      left out.
    config:
      meta:
        key: [node, known_second]

  - name: fh_new_model_features
    description: One row per model that this run trains and feature that it reads.
    config:
      meta:
        key: [model_version, feature]

  - name: fh_model_features
    description: >
      One row per trained model and feature that it reads, with its words and its importance.
    config:
      meta:
        key: [model_version, feature]
    data_tests: [fraudhouse.unique_key]
