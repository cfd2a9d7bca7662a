unit_tests:
  - name: time_edges_come_from_earlier_seconds_within_the_window
    description: >
      Nodes 2 and 3 share a second, exactly one window after node 1, and get no edge from each
      other. Node 5 comes one second too late for an edge from node 4.
    model: fh_edges_time
    overrides:
      macros:
        fraudhouse.settings: &settings
          time: true
          entity_names: [card]
          lookback_seconds: 200
          graph: {time_neighbours: 2, time_window_seconds: 60, entity_neighbours: 2}
    given:
      - &plan
        input: ref('fh_plan')
        format: sql
        rows: select 0 as targets_from_second, false as follows_two_edges
      - input: ref('fh_window')
        format: sql
        rows: from (values (1, 0), (2, 60), (3, 60), (4, 61), (5, 122)) as given (node, occurred_second)
    expect:
      rows:
        - {source_node: 1, target_node: 2, step: 1}
        - {source_node: 1, target_node: 3, step: 1}
        - {source_node: 3, target_node: 4, step: 1}
        - {source_node: 2, target_node: 4, step: 2}

  - name: entity_edges_come_from_the_latest_earlier_rows_of_the_same_card
    description: >
      Nodes 3 and 4 share a second. Node 5 gets only the latest two of its card's three rows. An
      edge reaches back half the lookback, which is enough for node 7 and not for node 9. Nodes 2
      and 8 have no card.
    model: fh_edges_entity
    overrides:
      macros:
        fraudhouse.settings: *settings
    given:
      - *plan
      - input: ref('fh_window')
        format: sql
        rows: |
          from (values
              (1, 1, 0), (2, null, 5), (3, 1, 10), (4, 1, 10), (5, 1, 11),
              (6, 2, 11), (7, 2, 111), (8, null, 20), (9, 2, 212)
          ) as given (node, card_key, occurred_second)
    expect:
      rows:
        - {source_node: 1, target_node: 3, relation: card, step: 1}
        - {source_node: 1, target_node: 4, relation: card, step: 1}
        - {source_node: 4, target_node: 5, relation: card, step: 1}
        - {source_node: 3, target_node: 5, relation: card, step: 2}
        - {source_node: 6, target_node: 7, relation: card, step: 1}
