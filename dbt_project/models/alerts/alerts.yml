models:
  - name: fh_confirmed_frauds
    description: >
      One row per transaction whose latest verdict is fraud, unless a report that outranks verdicts
      says otherwise.
    config:
      meta:
        key: [transaction_id]

  - name: fh_rule_starts
    description: >
      One row per rule that has been in service, with how far history reached when it was added.
      Rows are only ever added.
    config:
      meta:
        key: [digest]
    data_tests: [fraudhouse.unique_key]

  - name: fh_list_changes
    description: >
      One row per entry that a run found added to a list or gone from it, and one per new snapshot
      of a list. It reads the snapshots that `fh_checked_settings` names, and its own rows of earlier
      runs. Rows are only ever added.
    config:
      meta:
        key: [run_id, list_name, origin, value, starts_second, ends_second]
        may_be_null: [value, starts_second, ends_second]
    data_tests: [fraudhouse.unique_key]

  - name: fh_alert_candidates
    description: >
      One row per transaction that the model, a verdict or a rule flags, with whether it may become
      an alert. Rows are only ever added.
    config:
      # A rule that reads a time with a zone would otherwise use the machine's. Python steps set
      # the same for the views that they read.
      pre_hook: set time zone 'UTC'
      meta:
        key: [row_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_alerts
    description: >
      One row per alert, written by the run that released it. Rows are only ever added. It reads its
      own rows of earlier runs.
    config:
      meta:
        key: [row_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_alerts_to_explain
    description: >
      One row per alert candidate of this run that gets reasons and links. They need its features,
      which exist only in the run that scores it.
    config:
      meta:
        key: [row_id]

  - name: fh_new_reasons
    description: >
      One row per alert candidate of this run and reason for its score.
    config:
      meta:
        key: [row_id, reason_rank]

  - name: fh_reasons
    description: >
      One row per alert candidate and reason for its score, the strongest first. Rows are only ever
      added.
    config:
      meta:
        key: [row_id, reason_rank]
    data_tests: [fraudhouse.unique_key]

  - name: fh_edge_attention
    description: >
      One row per edge into an alert candidate of this run, with the attention that the GAT gave to
      it.
    config:
      meta:
        key: [node, relation, step]

  - name: fh_links
    description: >
      One row per alert candidate and earlier transaction that its score relied on most. Rows are
      only ever added.
    config:
      meta:
        key: [row_id, link_rank]
    data_tests: [fraudhouse.unique_key]

  - name: fh_suspects
    description: >
      One row per transaction of the lookback period that is known as fraud, or that is flagged and
      has no label yet.
    config:
      meta:
        key: [transaction_id]

  - name: fh_ring_ties
    description: >
      One row per transaction of the lookback period and rare identifier of it, such as a device,
      that several suspect cards share.
    config:
      meta:
        key: [transaction_id, entity]

  - name: fh_ring_identifiers
    description: >
      One row per identifier that ties the cards of a ring together, with the ring's id.
    config:
      meta:
        key: [entity, identifier]

  - name: fh_ring_uses
    description: >
      One row per transaction of a ring and identifier that ties it to that ring.
    config:
      meta:
        key: [transaction_id, entity]

  - name: fh_exposures
    description: >
      One row per merchant in `fh_mart_common_merchants` and card that paid there in the two suspect
      weeks.
    config:
      meta:
        key: [merchant_id, card_id]
