-- The queue's tables, which are kept in memory beside one published file.

-- One row per case: an alert, or a payment that `serve` sent for review.
create table queued (
    transaction_id varchar primary key,
    occurred_at timestamp,
    amount double,
    currency varchar,
    status varchar,
    card_id varchar,
    card_last4 varchar,
    merchant_id varchar,
    fraud_probability double,
    anomaly_score double,
    expected_loss double,
    top_reason varchar,
    rules varchar[] default [],
    confirmed_fraud_id varchar,
    is_fraud boolean,
    is_from_checkout boolean default false
);

-- A project lacks the columns of the entities that it does not have.
create temp macro is_queued(name) as name in (
    'transaction_id', 'occurred_at', 'amount', 'currency', 'status', 'card_id', 'card_last4',
    'merchant_id', 'fraud_probability', 'anomaly_score', 'expected_loss', 'is_fraud'
);

insert into queued by name
select
    columns(lambda name: is_queued(name)),
    top_reason,
    if(rule is null, [], [rule]) as rules,
    confirmed_fraud_id
from alerts;

insert into queued by name
select
    scored.*,
    decisions.rules::json::varchar[] as rules,
    coalesce('Meets the rule "' || (decisions.rules ->> 0) || '"', decisions.reasons ->> 0)
        as top_reason,
    true as is_from_checkout
from (select columns(lambda name: is_queued(name)) from scored_transactions) as scored
inner join decisions using (transaction_id)
where decisions.decision = 'review'
on conflict do update set is_from_checkout = true;

-- One row per payment that has a verdict. In a file, `unsure` takes no earlier verdict back.
create table standing (
    transaction_id varchar primary key, verdict varchar, reviewer varchar, reviewed_at timestamp
);

insert into standing
select transaction_id, verdict, reviewer, reviewed_at
from verdicts
where is_matched and verdict in ('fraud', 'genuine', 'unsure')
qualify row_number() over (
    partition by transaction_id order by is_latest desc, reviewed_at desc, load_id desc, line desc
) = 1;

-- As in the build, losses in different currencies are compared as multiples of a typical amount.
create table typical_amounts as
select currency, approx_quantile(amount::double, 0.5) as typical_amount
from scored_transactions
where currency is not null and amount > 0
group by currency;

create table ring_cards as
select card_id, min(ring_id) as ring_id from ring_members group by card_id;

create view cases as
select
    queued.*,
    ring_cards.ring_id,
    standing.verdict,
    standing.reviewer,
    coalesce(standing.verdict, if(is_fraud is null, 'open', 'settled')) as state,
    len(rules) > 0 or confirmed_fraud_id is not null as is_compulsory,
    expected_loss / coalesce(typical_amount, 1) as priority
from queued
left join standing using (transaction_id)
left join ring_cards using (card_id)
left join typical_amounts using (currency);
