models:
  - name: fh_audit
    description: >
      One row per expectation of this run's transactions, scores and metrics, from Great
      Expectations. A run that adds none of them has one passing row with no expectation.
  - name: fh_validations
    description: One row per run and expectation. Append-only.
