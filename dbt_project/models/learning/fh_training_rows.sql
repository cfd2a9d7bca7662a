-- One row per transaction of the training period and label it has had; one row if it has none.
{{ config(materialized='view') }}
{%- set settings = fraudhouse.settings() %}
{%- set window = ref('fraudhouse', 'fh_window') %}

with main_currency as (
    select currency
    from {{ window }}
    where currency is not null
    group by currency
    order by count(*) desc, currency asc
    limit 1
)

select
    transactions.node,
    transactions.occurred_second,
    {%- if settings.time %}
    cast(transactions.occurred_second as double) as position,
    {%- else %}
    cast(transactions.row_hash % 999983 as double) / 999983 as position,
    {%- endif %}
    cast(transactions.row_hash % 1000003 as double) / 1000003 as lot,
    {%- if settings.currency %}
    case
        when transactions.currency = (select main_currency.currency from main_currency)
            then cast(transactions.amount as double)
    end as amount,
    {%- else %}
    cast(transactions.amount as double) as amount,
    {%- endif %}
    cast({{ 'coalesce(transactions.card_key, -1)' if 'card' in settings.entities else -1 }} as bigint) as card,
    transactions.row_hash,
    transactions.incumbent,
    labels.is_fraud,
    labels.was_fraud,
    labels.known_second,
    labels.superseded_second
from {{ window }} as transactions
left join {{ ref('fraudhouse', 'fh_window_labels') }} as labels on transactions.node = labels.node
where transactions.occurred_second >= (select training_from_second from {{ ref('fraudhouse', 'fh_plan') }})
