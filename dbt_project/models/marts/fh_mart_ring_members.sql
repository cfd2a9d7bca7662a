-- One row per ring, card, identifier and currency: an edge in the ring's picture.
{{ config(materialized='fh_view') }}

select
    ring_id,
    card_id,
    max(card_last4) as card_last4,
    entity,
    identifier,
    count(*) as transactions,
    count(case when is_fraud then 1 end) as frauds,
    currency,
    sum(case when is_fraud then spend else 0 * spend end) as fraud_amount,
    sum(spend) as exposure,
    min(occurred_at) as first_at,
    max(occurred_at) as last_at
from {{ ref('fraudhouse', 'fh_ring_uses') }}
group by ring_id, card_id, entity, identifier, currency
