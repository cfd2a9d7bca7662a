-- One row per load that an earlier run committed, with its withdrawal if it has one.
{{ config(materialized='fh_view') }}

with withdrawals as (
    select
        load_id,
        max(may_reload) as may_reload,
        max(run_id) > {{ fraudhouse.last_commit().run }} as is_withdrawn_now
    from {{ ref('fraudhouse', 'fh_withdrawals') }}
    group by load_id
)

select
    loads.*,
    withdrawals.may_reload,
    withdrawals.is_withdrawn_now
from {{ fraudhouse.stored('fh_loads', {
    'load_id': 'integer', 'source': 'string', 'stamp': 'string', 'content_hash': 'string', 'copy_of': 'integer',
    'rows_read': 'bigint', 'rows_new': 'bigint', 'rows_conflicting': 'bigint', 'model_days': 'string', 'memory': 'string',
    'held_reason': 'string', 'held_under': 'string', 'store_position': 'bigint',
}) }} as loads
left join withdrawals on loads.load_id = withdrawals.load_id
