-- Which rings were active last, and what has gone through them?
select
    ring_id,
    cards,
    defrauded_cards,
    identifiers,
    frauds,
    flagged,
    fraud_amount,
    exposure,
    currency,
    last_at
from rings
order by last_at desc, cards desc
limit 50;
