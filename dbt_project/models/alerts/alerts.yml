models:
  - name: fh_alert_candidates
    description: >
      One row per transaction that may join a queue: in each run, each day's best within the
      budget, one per card. Append-only.
  - name: fh_alerts
    description: One row per alert, written by the run that released it. Append-only.
  - name: fh_new_findings
    description: >
      One row per reason, link, drift bin or training profile of this run. They need features,
      which exist only in the run that scores a row.
  - name: fh_findings
    description: One row per reason, link, drift bin or training profile. Append-only.
