-- One row per new transaction that drift is measured on: about 1,000 of each file and day, drawn
-- by their values. Each `part` is one file, day and kind of score.
{{ config(materialized='fh_view') }}
{%- set has_time = fraudhouse.settings().time %}

with new_rows as (
    select
        transactions.node,
        transactions.transaction_id,
        transactions.load_id,
        transactions.row_hash,
        cast({{ fraudhouse.timestamp_of('transactions.occurred_second') if has_time else 'started_at' }} as date) as day
    from {{ ref('fraudhouse', 'fh_window') }} as transactions
    cross join {{ ref('fraudhouse', 'fh_settings') }}
    where transactions.is_new and transactions.status <> 'refund'
),

parts as (
    select
        day,
        load_id,
        greatest(count(*) / 1000, 1) as stands_for
    from new_rows
    group by day, load_id
)

select
    new_rows.node,
    new_rows.day,
    new_rows.load_id,
    parts.stands_for,
    coalesce(scores.fraud_probability, scores.risk) as score,
    scores.model_version,
    scores.score_kind,
    dense_rank() over (order by new_rows.day, new_rows.load_id, scores.score_kind) - 1 as part
from new_rows
inner join parts on new_rows.day = parts.day and new_rows.load_id = parts.load_id
inner join {{ ref('fraudhouse', 'fh_new_scores') }} as scores
    on new_rows.transaction_id = scores.transaction_id and new_rows.load_id = scores.load_id
where abs(new_rows.row_hash % 1000003) * parts.stands_for < 1000003
