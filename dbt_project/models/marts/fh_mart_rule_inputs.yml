models:
  - name: fh_mart_rule_inputs
    description: >
      One row per recent payment attempt, with all that a rule can read, under the names that rules
      use. It has the latest 100,000 mature payments and the latest 100,000 younger ones, or fewer
      where there are over 25 columns.
    config:
      meta:
        key: [transaction_id]
        day: occurred_at
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The transaction's id.
      - name: is_fraud
        description: The label, if the payment is approved and mature. No rule can read it.
