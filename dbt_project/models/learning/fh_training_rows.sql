-- One row per transaction of the training period and label it has had; one row if it has none.
{%- set settings = fraudhouse.settings() %}
{%- set window = ref('fraudhouse', 'fh_window') %}
{%- set plan = ref('fraudhouse', 'fh_plan') %}
{%- set at_stake = "cast(transactions.amount as double) * cast(transactions.status = 'approved' as integer)" %}
{%- if 'card' in settings.entities %}

with cards as (
    -- Intervals resample cards by this number, as a card's hash depends on the key.
    select
        card_key,
        min(node) as first_node
    from {{ window }}
    where (select training_from_second from {{ plan }}) is not null
    group by card_key
)
{%- endif %}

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
        when transactions.currency = (
            select currency from {{ window }}
            group by currency
            order by count(currency) desc, currency asc
            limit 1
        )
            then {{ at_stake }}
    end as amount,
    {%- else %}
    {{ at_stake }} as amount,
    {%- endif %}
    cast({{ 'coalesce(cards.first_node, -1)' if 'card' in settings.entities else -1 }} as bigint) as card,
    transactions.row_hash,
    transactions.status = 'approved' as is_approved,
    transactions.incumbent,
    labels.is_fraud,
    labels.was_fraud,
    labels.known_second,
    labels.superseded_second
from {{ window }} as transactions
left join {{ ref('fraudhouse', 'fh_window_labels') }} as labels on transactions.node = labels.node
{%- if 'card' in settings.entities %}
left join cards on transactions.card_key = cards.card_key
{%- endif %}
where
    transactions.status <> 'refund'
    and transactions.occurred_second >= (select training_from_second from {{ plan }})
{{ fraudhouse.stored_in_order_of('transactions.node') }}
