-- One row per load that an earlier run committed, with its withdrawal if it has one.
{{ config(materialized='fh_view') }}
{%- set columns = {
    'load_id': 'integer', 'source': 'string', 'stamp': 'string', 'content_hash': 'string', 'copy_of': 'integer',
    'rows_read': 'bigint', 'rows_new': 'bigint', 'rows_conflicting': 'bigint', 'model_days': 'string', 'memory': 'string',
    'held_reason': 'string', 'held_under': 'string', 'store_position': 'bigint', 'path': 'string', 'table_span': 'string',
} %}

with withdrawals as (
    select
        load_id,
        max(may_reload) as may_reload,
        max(run_id) > {{ fraudhouse.last_commit().run }} as is_withdrawn_now
    from {{ ref('fraudhouse', 'fh_withdrawals') }}
    group by load_id
)

select
    {%- for column in columns %}
    loads.{{ column }},
    {%- endfor %}
    -- A window is long, and only each table's last one is of use.
    case
        when
            loads.load_id
            = max(case when loads.table_window is not null then loads.load_id end) over (partition by loads.source)
            then loads.table_window
    end as last_window,
    withdrawals.may_reload,
    withdrawals.is_withdrawn_now
from {{ fraudhouse.stored('fh_loads', dict(columns, table_window='string')) }} as loads
left join withdrawals on loads.load_id = withdrawals.load_id
