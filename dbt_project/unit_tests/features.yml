unit_tests:
  - name: a_window_holds_its_first_second_and_not_the_rows_own
    description: >
      Nodes 2 and 3 share a second, exactly an hour after node 1. They see node 1 and not each
      other. A second later, node 1 has left the hour. Node 5 is another card's first payment.
    model: fh_features
    overrides:
      macros:
        fraudhouse.feature_plan_with_keys:
          passes:
            - name: payments
              keys_shared: [card_key]
              whole_days: false
              has_labels: false
              own_columns: [occurred_second]
              event_values:
                - {name: spent, sql: spend, is_of_labels: false}
                - {name: paid_at, sql: occurred_second, is_of_labels: false}
              measures:
                - {name: count_1h, function: count, seconds: 3600, in_same_currency: false}
                - {name: total_1h, function: sum, value: spent, seconds: 3600, in_same_currency: false}
                - {name: total_1d, function: sum, value: spent, seconds: 86400, in_same_currency: false}
                - {name: latest, function: max, value: paid_at, seconds: 86400, in_same_currency: false}
              outputs:
                - {name: seen__card__count_1h, sql: count_1h}
                - {name: seen__card__mean_1h, sql: total_1h / count_1h}
                - {name: seen__card__total_1d, sql: "coalesce(total_1d, 0)"}
                - {name: seen__card__since_last, sql: occurred_second - latest}
          outputs:
            - {name: seen__card__count_1h}
            - {name: seen__card__mean_1h}
            - {name: seen__card__total_1d}
            - {name: seen__card__since_last}
    given:
      - input: ref('fh_window')
        format: sql
        rows: |
          select *, true as is_target, 'EUR' as currency
          from (values (1, 1, 0, 10), (2, 1, 3600, 20), (3, 1, 3600, 40), (4, 1, 3601, 80), (5, 2, 3601, 5))
              as given (node, card_key, occurred_second, spend)
      - {input: ref('fh_label_changes'), format: sql, rows: select 1 as node}
    expect:
      format: csv
      rows: |
        node,seen__card__count_1h,seen__card__mean_1h,seen__card__total_1d,seen__card__since_last
        1,0,,0,
        2,1,10,10,3600
        3,1,10,10,3600
        4,2,30,70,1
        5,0,,0,

  - name: a_label_counts_from_the_second_after_it_became_known
    description: >
      A fraud at second 0 is reported at second 100. It counts from second 101, and stays in the
      week's count through second 604900.
    model: fh_features
    overrides:
      macros:
        fraudhouse.feature_plan_with_keys:
          passes:
            - name: labels
              keys_shared: [card_key]
              whole_days: false
              has_labels: true
              own_columns: [occurred_second]
              event_values:
                - {name: step, sql: fraud_step, is_of_labels: true}
                - {name: fraud_at, sql: case when is_fraud then occurred_second end, is_of_labels: true}
              measures:
                - {name: frauds_7d, function: sum, value: step, seconds: 604800, in_same_currency: false}
                - {name: frauds_14d, function: sum, value: step, seconds: 1209600, in_same_currency: false}
                - {name: latest, function: max, value: fraud_at, seconds: 1209600, in_same_currency: false}
              outputs:
                - {name: known__card__frauds_7d, sql: "coalesce(frauds_7d, 0)"}
                - {name: known__card__frauds_habit, sql: "coalesce(frauds_14d, 0)"}
                - {name: known__card__since_last_fraud, sql: occurred_second - latest}
          outputs:
            - {name: known__card__frauds_7d}
            - {name: known__card__frauds_habit}
            - {name: known__card__since_last_fraud}
    given:
      - input: ref('fh_window')
        format: sql
        rows: |
          select *, 1 as card_key, 'EUR' as currency, 10 as spend, true as is_target
          from (values (1, 100), (2, 101), (3, 604900), (4, 604901)) as given (node, occurred_second)
      - input: ref('fh_label_changes')
        format: sql
        rows: |
          select
              1 as card_key, 'EUR' as currency, 10 as spend, 0 as occurred_second, 100 as known_second,
              true as is_fraud, 1 as fraud_step, 1 as label_step
    expect:
      format: csv
      rows: |
        node,known__card__frauds_7d,known__card__frauds_habit,known__card__since_last_fraud
        1,0,0,
        2,1,1,101
        3,1,1,604900
        4,0,1,604901

  - name: a_label_holds_until_one_that_outranks_it_is_known
    description: >
      An unreported payment is charged back, and an analyst then clears it. The second chargeback
      comes later than the verdict but ranks lower, so it changes nothing.
    model: fh_window_labels
    given:
      - input: ref('fh_window')
        format: sql
        rows: select 1 as node, 'a' as transaction_id, 0 as occurred_second, 'approved' as status
      - input: ref('fh_active_label_events')
        format: sql
        rows: |
          select *, 'a' as transaction_id, 0 as occurred_second
          from (values (10, 0, false), (20, 1, true), (30, 2, false), (40, 1, true))
              as given (known_second, precedence, is_fraud)
    expect:
      rows:
        - {known_second: 10, superseded_second: 20, is_fraud: false, was_fraud: null}
        - {known_second: 20, superseded_second: 30, is_fraud: true, was_fraud: false}
        - {known_second: 30, superseded_second: null, is_fraud: false, was_fraud: true}
