-- One row per payment and period in which it stood as fraud.
{{ config(materialized='fh_view') }}
{%- set events = fraudhouse.due(ref('fraudhouse', 'fh_active_label_events')) %}

with standings as (
    select
        transaction_id,
        occurred_second,
        known_second,
        {{ fraudhouse.stands_for_fraud(
            'max(max(' ~ fraudhouse.standing('events') ~ '))'
            ~ ' over (partition by transaction_id, occurred_second order by known_second)'
        ) }} as is_fraud
    from {{ events }} as events
    where
        -- Silence outranks no report.
        source <> 'unreported'
        and transaction_id in (select reported.transaction_id from {{ events }} as reported where reported.is_fraud)
    group by transaction_id, occurred_second, known_second
),

changes as (
    select labels.* from standings as labels
    qualify
        is_fraud <> coalesce(
            lag(is_fraud) over (partition by transaction_id, occurred_second order by known_second), false
        )
),

periods as (
    select
        *,
        lead(known_second) over (partition by transaction_id, occurred_second order by known_second) as withdrawn_second
    from changes
)

select
    periods.transaction_id,
    {%- for entity in fraudhouse.settings().entities %}
    transactions.{{ entity }}_id,
    {%- endfor %}
    {{ fraudhouse.timestamp_of('periods.known_second') }} as known_at,
    {{ fraudhouse.timestamp_of('periods.withdrawn_second') }} as withdrawn_at,
    cast(transactions.occurred_at as date) as transaction_date
from periods
inner join {{ fraudhouse.due_transactions() }} as transactions
    on periods.transaction_id = transactions.transaction_id and periods.occurred_second = transactions.occurred_second
where periods.is_fraud and transactions.attempted_status <> 'refund'
