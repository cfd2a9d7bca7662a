-- The report's figures.

-- Backfilled scores are shown too, until the headline rests on live ones.
create or replace temp macro is_shown(score_kind) as
score_kind = 'live' or not exists (from headline where basis = 'live');

-- Without a time role, each file is a queue.
create or replace temp macro queue_of(occurred_at, load_id) as
coalesce(occurred_at::date - date '1970-01-01', load_id);

-- A project without these roles lacks the columns. A union with no rows adds them as nulls.
create or replace temp view optional_columns as
select null::varchar as card_id, null::varchar as card_last4, null::varchar as merchant_id limit 0;

-- The latest 90 mature days. While no fraud is known on any, simply the latest 90.
create or replace temp table measured_days as
with labelled_days as (
    select * from daily_performance where is_mature and labelled > 0 and is_shown(score_kind)
)
select * from (
    from labelled_days where exists (from labelled_days where frauds > 0)
    union all
    select * replace (0 as frauds) from daily_performance
    where not exists (from labelled_days where frauds > 0)
)
qualify coalesce(day > max(day) over () - 90, true);

create or replace temp view headline_figures as
select
    *,
    (select max(value) from own_test inner join model using (method) where metric = 'money_saved')
        as money_saved
from headline;

-- How the queue did on the measured days.
create or replace temp view outcome as
select
    min(day) as first_day,
    max(day) as last_day,
    sum(labelled_alerts)::bigint as alerts,
    sum(true_alerts)::bigint as true_alerts,
    sum(frauds)::bigint as frauds,
    sum(frauds_caught)::bigint as caught,
    coalesce(sum(columns('^money_.*')) filter (in_currency(currency)), 0)::double as "\0"
from measured_days;

create or replace temp view latest_queue as
select
    max(queue_of(occurred_at, load_id)) as queue,
    (select count(*) from alerts where queue_of(occurred_at, load_id) = (
        select max(queue_of(occurred_at, load_id)) from scored_transactions
    )) as alerts
from scored_transactions;

-- The latest queue that has an alert.
create or replace temp view queue as
with latest as (
    select * from (from alerts union all by name from optional_columns)
    qualify queue_of(occurred_at, load_id) = max(queue_of(occurred_at, load_id)) over ()
)
select
    *,
    count(*) over () as queue_size,
    (
        select list(reason order by reason_rank) from alert_reasons as reasons
        where reasons.alert_id = latest.alert_id and reason_rank <= 3
    ) as reasons
from latest
order by queue_rank
limit 10;

create or replace temp view replayed as
select
    queue_of(occurred_at, load_id) as queue,
    coalesce(card_id, transaction_id) as subject,
    transaction_id, occurred_at, amount, currency, status, expected_loss,
    coalesce(fraud_probability, anomaly_score) as risk,
    in_currency(currency) as is_in_currency,
    is_fraud and status = 'approved' as is_fraud,
    (occurred_at::date, score_kind) in (select (day, score_kind) from measured_days) as is_measured
from (from scored_transactions union all by name from optional_columns)
where coalesce(occurred_at::date in (select day from measured_days), true);

-- Each measured queue in its order, carried on past its end: first by the flagged cards that the
-- budget left out, then by the cards of the day's 2,000 riskiest payments. A row counts the reviews
-- at one place and what they catch.
create or replace temp view places as
with contenders as (
    select transaction_id from alerts
    union
    select transaction_id from unqueued_flags
    union
    select unnest(max_by(transaction_id, (risk, transaction_id), 2000))
    from replayed where status <> 'refund' group by queue
),
typical as (
    select currency, median(amount::double) as typical_amount
    from replayed where amount > 0 group by currency
),
candidates as (
    select
        replayed.*,
        alerts.queue_rank,
        coalesce(alerts.rule, alerts.confirmed_fraud_id) is not null as is_compulsory,
        case
            when alerts.queue_rank is not null then 1 when flags.cause = 'budget' then 2 else 3
        end as tier,
        if(tier = 2, coalesce(replayed.expected_loss / typical_amount, risk), risk) as priority
    from replayed
    semi join contenders using (transaction_id)
    left join alerts using (transaction_id)
    left join unqueued_flags as flags using (transaction_id)
    left join typical on replayed.currency is not distinct from typical.currency
    window card as (partition by queue, subject)
    qualify tier = 1 or (
        1 = row_number() over (card order by tier, priority desc, replayed.transaction_id)
        and (tier = 2 or count(flags.silenced_by) over card = 0)
    )
),
reviews as materialized (
    select
        *,
        if(is_compulsory, 0, row_number() over (
            partition by queue order by tier, queue_rank, priority desc, transaction_id
        )) as place
    from candidates
),
-- A review catches its payment, and the card's later ones of that day.
catches as (
    select
        min(reviews.place) as place,
        min(reviews.tier) as tier,
        any_value(if(frauds.is_in_currency, greatest(frauds.amount, 0), 0)) as money
    from replayed as frauds
    inner join reviews using (queue, subject)
    where frauds.is_fraud and frauds.is_measured and (
        frauds.transaction_id = reviews.transaction_id or frauds.occurred_at > reviews.occurred_at
    )
    group by frauds.transaction_id
)
select
    place,
    ['queued', 'left out', 'unflagged'][tier] as kind,
    count(is_costed) as reviews,
    count(*) filter (is_costed) as costed_reviews,
    count(money) as frauds,
    coalesce(sum(money), 0)::double as money,
    (select count(distinct queue) from replayed where is_measured) as queues
from (
    select place, tier, is_in_currency as is_costed from reviews where is_measured
    union all by name
    from catches
)
group by place, tier
order by place, tier;

-- The latest year by week, or a short history by day.
create or replace temp view periods as
with days as (
    select *, if(max(day) over () - min(day) over () > 42, 7, 1) as days
    from daily_performance
    where is_shown(score_kind)
    qualify day > max(day) over () - 364
)
select
    if(days = 7, date_trunc('week', day)::date, day) as start,
    days,
    bool_and(is_mature) as is_mature,
    sum(true_alerts)::bigint as true_alerts,
    sum(labelled_alerts - true_alerts)::bigint as false_alerts,
    sum(alerts - labelled_alerts)::bigint as open_alerts,
    sum(frauds_caught)::bigint as caught,
    sum(frauds - frauds_caught)::bigint as missed,
    coalesce(sum(columns('^money_.*')) filter (in_currency(currency)), 0)::double as "\0"
from days group by all order by start;

-- The rings of the alerts that are shown, and the most recently used ones.
create or replace temp view top_rings as
select *, last_at > (select max(occurred_at) from scored_transactions) - interval 7 days as is_active
from rings
qualify ring_id in (select ring_id from queue)
    or row_number() over (order by last_at desc, frauds + flagged desc, ring_id) <= 6
order by last_at desc, frauds + flagged desc, ring_id;

create or replace temp view top_merchants as
select *, (
    select count(*) from cards_at_risk as cards
    where cards.merchant_id = common_merchants.merchant_id
) as cards_at_risk
from common_merchants order by evidence desc, merchant_id limit 5;

create or replace temp view checks as
select count(*) as checks, count(*) filter (success) as passed
from validation_results
where run_id = (select max(run_id) from validation_results);

-- Of the latest build that loaded anything.
create or replace temp view latest_rejections as
select sum(rows_rejected)::bigint as rejected, sum(rows_read)::bigint as read
from loads
where not is_withdrawn and run_id = (select max(run_id) from loads)
having rejected > 0;
