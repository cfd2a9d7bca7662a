models:
  - name: fh_mart_rule_results
    description: >
      One row per rule and currency: what the rule, as written today, does from its start on. Frauds,
      precision and money count mature, approved payments only.
    config:
      meta:
        key: [rule, currency]
        may_be_null: [currency]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: rule
        description: The rule's name.
      - name: action
        description: "`always`, `decline` or `never`."
      - name: is_trial
        description: Whether it is only measured, and changes no queue.
      - name: condition
        description: Its SQL.
      - name: basis
        description: >
          `backtest` for a trial, which may have been written with hindsight. Otherwise `since its
          date` or, without a `since`, `since it was added`.
      - name: measured_from
        description: The first day that counts. Null for all history, or without a time role.
      - name: currency
        description: The currency of these transactions. Null without a currency role.
      - name: matches
        description: The transactions that meet it.
      - name: frauds
        description: The frauds among them.
      - name: precision
        description: The share of the labelled ones that is fraud.
      - name: beyond_model
        description: >
          The matches where it overrules `is_alert`. For `never`, those that are flagged; for the
          other actions, those that are not.
      - name: frauds_beyond_model
        description: The frauds among those, which `never` loses and the other actions gain.
      - name: precision_beyond_model
        description: The share of the labelled ones among those that is fraud.
      - name: money_beyond_model
        description: The amount of those frauds.
