models:
  - name: fh_mart_daily_rule_results
    description: >
      One row per day, rule and currency with a match, from the rule's start on. `rule_results` adds
      these up. Labels and money count mature, approved payments only.
    config:
      meta:
        key: [day, rule, currency]
        day: day
        may_be_null: [day, currency]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: day
        description: The UTC day of the transactions. Null without a time role.
      - name: rule
        description: The rule's name.
      - name: currency
        description: The currency of these transactions. Null without a currency role.
      - name: matches
        description: The transactions that meet the rule as it is written today.
      - name: labelled
        description: Those of them that have a label.
      - name: frauds
        description: The frauds among them.
      - name: beyond_model
        description: The matches where it overrules `is_alert`, as in `rule_results`.
      - name: labelled_beyond_model
        description: Those of them that have a label.
      - name: frauds_beyond_model
        description: The frauds among those.
      - name: money_beyond_model
        description: The amount of those frauds.
