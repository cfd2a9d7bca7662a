-- One row per ring.
{{ config(materialized='fh_view') }}
{%- set uses = ref('fraudhouse', 'fh_ring_uses') %}

with transactions as (
    select distinct
        ring_id,
        transaction_id,
        card_id,
        occurred_at,
        currency,
        spend,
        is_fraud,
        is_suspect
    from {{ uses }}
),

overall as (
    select
        ring_id,
        count(distinct entity || ' ' || identifier) as identifiers
    from {{ uses }}
    group by ring_id
),

currencies as (
    select
        ring_id,
        currency,
        count(*) as row_count,
        sum(case when is_fraud then spend else 0 * spend end) as fraud_amount,
        sum(spend) as exposure
    from transactions
    group by ring_id, currency
),

main_currency as (
    select * from currencies
    qualify row_number() over (partition by ring_id order by row_count desc, currency asc nulls last) = 1
)

select
    transactions.ring_id,
    count(distinct transactions.card_id) as cards,
    overall.identifiers,
    count(distinct case when transactions.is_fraud then transactions.card_id end) as defrauded_cards,
    count(*) as transactions,
    count(case when transactions.is_fraud then 1 end) as frauds,
    count(case when transactions.is_suspect and not transactions.is_fraud then 1 end) as flagged,
    main_currency.currency,
    main_currency.fraud_amount,
    main_currency.exposure,
    min(transactions.occurred_at) as first_at,
    max(transactions.occurred_at) as last_at
from transactions
inner join overall on transactions.ring_id = overall.ring_id
inner join main_currency on transactions.ring_id = main_currency.ring_id
group by
    transactions.ring_id,
    overall.identifiers,
    main_currency.currency,
    main_currency.fraud_amount,
    main_currency.exposure
