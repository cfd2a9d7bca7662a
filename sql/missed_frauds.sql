-- Which known frauds stayed under the threshold? The latest 50.
select
    transaction_id,
    occurred_at,
    amount,
    currency,
    fraud_probability,
    score_kind
from scored_transactions
where is_fraud and not is_alert
order by occurred_at desc, transaction_id asc
limit 50;
