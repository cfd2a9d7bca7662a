-- One row per run, method, protocol, fold and metric.
{{ config(materialized='fh_view') }}

select
    run_id,
    method,
    protocol,
    fold,
    metric,
    value,
    ci_low,
    ci_high
from {{ ref('fraudhouse', 'fh_metrics') }}
