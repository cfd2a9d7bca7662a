-- One row per line of transactions that this run read, with the id that it is stored under.
{{ config(materialized='fh_view') }}
{%- set settings = fraudhouse.settings() %}

select
    *,
    {%- if settings.id %}
    transaction_id as stored_id,
    {%- else %}
    -- Identical rows of one file are different transactions, told apart by their rank.
    -- A served payment has its id already.
    coalesce(
        transaction_id,
        row_key || '-' || cast(row_number() over (partition by load_id, row_key order by row_id) as string)
    ) as stored_id,
    {%- endif %}
    {{ 'occurred_second' if settings.time else 'cast(0 as bigint)' }} as stored_second
from {{ ref('fraudhouse', 'fh_new_transactions') }}
