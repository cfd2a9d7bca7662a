-- One row per common merchant and card that paid there in its fortnight and has no known fraud.
{{ config(materialized='view') }}
{%- set card = fraudhouse.entity_column('transactions', 'card') %}

select
    {{ card }} as card_id,
    max({{ fraudhouse.entity_column('transactions', 'card', 'last4') }}) as card_last4,
    merchants.merchant_id,
    count(*) as visits,
    max(transactions.occurred_at) as last_visit_at,
    merchants.defrauded_cards / merchants.cards as defrauded_share
from {{ fraudhouse.recent('fh_active_transactions') }} as transactions
inner join {{ ref('fraudhouse', 'fh_mart_common_merchants') }} as merchants
    on
        {{ fraudhouse.entity_column('transactions', 'merchant') }} = merchants.merchant_id
        and transactions.occurred_at >= merchants.visited_from
        and transactions.occurred_at < merchants.visited_until
where
    {{ card }} is not null
    and not exists (
        select 1 from {{ ref('fraudhouse', 'fh_suspects') }} as suspects
        where suspects.card_id = {{ card }} and suspects.is_fraud
    )
group by 1, 3, 6
