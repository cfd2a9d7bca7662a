-- Which cards have no known fraud yet, but are in a ring or paid at a common merchant?
select
    card_id,
    card_last4,
    'in the ring ' || ring_id as why,
    max(last_at) as last_seen_at
from ring_members
group by card_id, card_last4, ring_id
having sum(frauds) = 0
union all
select
    card_id,
    card_last4,
    'paid at ' || merchant_id as why,
    last_visit_at as last_seen_at
from cards_at_risk
order by last_seen_at desc, card_id asc;
