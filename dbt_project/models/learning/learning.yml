models:
  - name: fh_stored_models
    description: >
      One row per model that an earlier run committed. It reads what earlier runs
      committed to `fh_models`. The lineage graph cannot show that, because that table comes
      later in the flow.
    config:
      meta:
        key: [model_version]

  - name: fh_stored_scores
    description: >
      One row per score that an earlier run committed. It reads what earlier runs committed to
      `fh_scores`. The lineage graph cannot show that, because that table comes later in the flow.
    config:
      meta:
        key: [transaction_id, load_id]

  - name: fh_promotions
    description: >
      One row per use of `fraudhouse promote`, with the version that it put into service. Rows are
      only ever added.
    config:
      meta:
        key: [run_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_plan
    description: >
      One row, which says whether this run trains and why, which model was in service before it, and
      which period of history it needs.
    config:
      meta:
        key: []

  - name: fh_training_rows
    description: >
      One row per transaction of the training period and label that it has had. A transaction
      without a label has one row.
    config:
      meta:
        key: [node, known_second]
        may_be_null: [known_second]

  - name: fh_candidate
    description: >
      One row per model that this run trains, with its backtest, the gate's verdict and its
      out-of-fold models. A refused model is followed by the anomaly ranking if nothing else can serve.
    config:
      meta:
        key: [model_version]

  - name: fh_models
    description: >
      One row per trained model, promoted or not. The model is stored as a zip file of JSON,
      safetensors and boosters. Rows are only ever added.
    config:
      meta:
        key: [model_version]
    data_tests: [fraudhouse.unique_key]

  - name: fh_champion
    description: >
      One row, for the model that is in service after this run's training.
    config:
      meta:
        key: [model_version]

  - name: fh_model_problems
    description: >
      One row per thing about training that needs a person, with the next step: the anomaly ranking
      serves although labels are configured, retraining is blocked, or the model for a changed
      setting was refused.
    config:
      meta:
        key: [kind, subject]

  - name: fh_new_profile
    description: >
      One row per model that this run trains, with the distribution of each feature in that training.
    config:
      meta:
        key: [model_version]

  - name: fh_profiles
    description: >
      One row per trained model, with the distributions of its features and its score in training,
      as JSON. Rows are only ever added.
    config:
      meta:
        key: [model_version]
    data_tests: [fraudhouse.unique_key]

  - name: fh_node_scores
    description: >
      One row per new transaction, by node number, with its scores.
    config:
      meta:
        key: [node]

  - name: fh_new_scores
    description: >
      One row per new transaction, with its scores before the audit has checked them.
    config:
      meta:
        key: [transaction_id]

  - name: fh_new_metrics
    description: >
      One row per method and metric of this run's backtest, before the audit has checked them.
    config:
      meta:
        key: [method, protocol, fold, metric]

  - name: fh_decisions
    description: >
      One row per answer of `fraudhouse serve`, with how its score compares with the build's own. Rows
      are only ever added.
    config:
      meta:
        key: [transaction_id, load_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_scores
    description: >
      One row per transaction and load, with its scores, which are written once. Rows are only ever
      added.
    config:
      meta:
        key: [transaction_id, load_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_metrics
    description: >
      One row per run, method, protocol, fold and metric. Rows are only ever added.
    config:
      meta:
        key: [run_id, method, protocol, fold, metric]
    data_tests: [fraudhouse.unique_key]
