models:
  - name: fh_mart_loads
    description: One row per file that was loaded or is held, and one more each time that its content changed.
    config:
      meta:
        key: [load_id]
    data_tests: [fraudhouse.unique_key]
    columns:
      - name: load_id
        description: The load's number, which `fraudhouse unload` and `fraudhouse accept` take.
      - name: source
        description: >
          `transactions`, or the name of a label feed. From the servers, `served` for payments and their
          outcomes, `posted` for labels and `review` for verdicts.
      - name: path
        description: The file, or `model` and the name of your dbt model.
      - name: loaded_at
        description: When the build that loaded it started, in UTC.
      - name: rows_read
        description: Its rows, without the header and empty ones. The sum of the new, repeated, skipped and rejected ones, or 0 for a held file.
      - name: rows_new
        description: Rows that were stored.
      - name: rows_repeated
        description: Rows of a payment or a report that was stored already. A changed label among them is still taken.
      - name: rows_amended
        description: Those of the repeated rows that changed their payment's amount or status.
      - name: rows_skipped
        description: Rows that do not meet `where`, or whose status is mapped to `ignore`.
      - name: rows_rejected
        description: Rows that were turned away. `rejected_rows` says why.
      - name: copy_of
        description: The earlier load with exactly the same bytes, if there is one.
      - name: is_withdrawn
        description: Whether `fraudhouse unload` has withdrawn it.
      - name: is_held
        description: Whether the file is held back now. None of its rows is loaded until it is corrected or accepted.
      - name: held_reason
        description: Why it is held, or once was.
      - name: run_id
        description: The build that loaded it.
