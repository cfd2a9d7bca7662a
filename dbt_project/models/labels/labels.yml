models:
  - name: fh_label_events
    description: >
      One row per label in the transactions' own label column. That is a transaction's first label,
      or a change that a later file made to it. Rows are only ever added. It reads its own rows of
      earlier runs.
    config:
      meta:
        key: [row_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_label_reports
    description: >
      One row per report of a label feed, whether or not its transaction has arrived. Rows are only
      ever added.
    config:
      meta:
        key: [row_id]
    data_tests: [fraudhouse.unique_key]

  - name: fh_matched_reports
    description: >
      One row per active report and transaction that matches it. A report that matches none has one
      row, without a transaction.
    config:
      meta:
        key: [row_id, transaction_id]
        may_be_null: [transaction_id]

  - name: fh_feed_pace
    description: >
      One row per feed that lists every fraud and second at which one of its reports matched a
      transaction. It says how long the feed may then stay silent. It also reads what earlier runs
      committed to `fh_expired_pace`, which the lineage graph cannot show.
    config:
      meta:
        key: [source, reported_second]

  - name: fh_feed_coverage
    description: >
      One row per hour whose unreported transactions count as genuine, with the time at which that
      became known.
    config:
      meta:
        key: [hour_number]

  - name: fh_feed_states
    description: >
      One row per label feed, with how many of its reports match a transaction and when the last one
      did.
    config:
      meta:
        key: [feed]

  - name: fh_feed_health
    description: >
      One row per label feed, with how much of it matched and any problem that blocks retraining.
    config:
      meta:
        key: [feed]

  - name: fh_active_label_events
    description: >
      One row per label that has not been withdrawn. A label comes from the label column, from a
      feed's report, or from a feed having reported nothing within the label delay.
    config:
      meta:
        key: [transaction_id, source, known_second, precedence]

  - name: fh_known_labels
    description: >
      One row per transaction that has a label by now. Of its labels, the one with the highest
      precedence counts, and among equals the latest.
    config:
      meta:
        key: [transaction_id]

  - name: fh_report_outcomes
    description: >
      One row per line of a label feed that this run read, as new, repeated, skipped or broken. It
      reads what earlier runs committed to `fh_label_reports`. The lineage graph cannot show that,
      because that table comes later in the flow.
    config:
      meta:
        key: [row_id]

  - name: fh_waiting_labels
    description: >
      One row per source and label value whose meaning is not known yet.
    config:
      meta:
        key: [source, outcome_text]

  - name: fh_source_problems
    description: >
      One row per held file, unknown label value and unknown status, with what to do about it.
    config:
      meta:
        key: [kind, subject]
