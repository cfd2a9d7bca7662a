-- One row per run and expectation.
{{ config(materialized='fh_view') }}

select
    run_id,
    table_name,
    expectation,
    column_name,
    success,
    observed
from {{ ref('fraudhouse', 'fh_validations') }}
