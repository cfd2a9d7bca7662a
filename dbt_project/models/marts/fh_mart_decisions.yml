models:
  - name: fh_mart_decisions
    description: One row per answer of `fraudhouse serve`. A request that was repeated is listed once.
    config:
      meta:
        key: [transaction_id, load_id]
        day: occurred_at
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: transaction_id
        description: The payment. `scored_transactions` has it too, unless `rejected_rows` does.
      - name: decided_at
        description: When it was answered, in UTC.
      - name: occurred_at
        description: The payment's own time, in UTC. Null without a time role.
      - name: amount
        description: The amount in the request.
      - name: currency
        description: The currency in the request.
      - name: decision
        description: What the model and the rules decided, as `approve`, `review` or `decline`.
      - name: is_shadow
        description: Whether the server was in shadow mode, and so answered `approve` whatever it decided.
      - name: fraud_probability
        description: The probability that was answered. Null from a model that had no labels.
      - name: model_version
        description: The model that answered.
      - name: rules
        description: The names of the rules that matched, as a JSON list.
      - name: reasons
        description: The reasons that were answered, as a JSON list.
      - name: caller
        description: The name of the token that asked.
      - name: build_score
        description: >
          The probability that the build worked out with the same model, or its risk score if it had no
          labels. Null if another model was in service by then, or if the payment was not new.
      - name: comparison
        description: >
          `equal` if the two scores are within 0.0001. Else `late rows` if something earlier than the
          payment came after its answer, and `gap` if nothing did. Null where there is no `build_score`.
      - name: load_id
        description: The load that brought it.
