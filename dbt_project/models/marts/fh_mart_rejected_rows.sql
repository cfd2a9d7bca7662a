-- One row per line that was not loaded.
{{ config(materialized='fh_view') }}

select
    load_id,
    source,
    path,
    line,
    transaction_id,
    reason,
    run_id
from {{ ref('fraudhouse', 'fh_rejected_rows') }}
