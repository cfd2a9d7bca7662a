models:
  - name: fh_training_rows
    description: One row per transaction of the training period and label that it has had.

  - name: fh_candidate
    description: >
      One row if this run trains, with the model, its backtest and its out-of-fold models.

  - name: fh_models
    description: >
      One row per trained model, stored as a zip file of JSON, safetensors and boosters. Append-
      only.

  - name: fh_champion
    description: One row, for the model in service.

  - name: fh_node_scores
    description: One row per new transaction, by node, with its scores.

  - name: fh_new_scores
    description: One row per new transaction, waiting for the audit.

  - name: fh_new_metrics
    description: One row per method and metric of this run's backtest, waiting for the audit.

  - name: fh_scores
    description: One row per transaction and load, with its scores. Append-only.

  - name: fh_metrics
    description: One row per run, method, protocol, fold and metric. Append-only.
