-- The figures that the report and the model's document both give.

-- Money is counted in the commonest currency alone, so that no two are added.
create or replace temp table main_currency as
select currency from daily_performance
group by currency order by sum(transactions) desc, currency limit 1;

create or replace temp macro in_currency(given) as given is not distinct from (from main_currency);

create or replace temp view overview as
select
    count(*) as transactions,
    min(occurred_at) as first_at,
    max(occurred_at) as last_at,
    count(amount) > 0 as has_amounts,
    count(distinct currency) as currencies,
    count(*) filter (is_alert) as flagged,
    (select count(*) from alerts) as alerts,
    (select count(*) from rings) as rings,
    (from main_currency) as currency,
    (select sum(labelled) / nullif(sum(approved), 0) from daily_performance where is_mature)
        as labelled_share
from scored_transactions;

create or replace temp view model as
select *, (settings ->> '$.threshold.review_cost')::double as review_cost
from model_versions where is_champion;

create or replace temp view own_test as
select metrics.*
from model_metrics as metrics inner join model using (run_id)
where fold = '1';

-- The backtest's rows are the latest labelled ones that the model was trained through.
create or replace temp view backtest_days as
with days as (
    select occurred_at::date as day, sum(count(*)) over (order by day desc) - count(*) as later_rows
    from scored_transactions
    where occurred_at <= (select trained_through from model) and transaction_id in (
        select transaction_id from label_events where known_at <= (select trained_as_of from model)
    ) and load_id in (select load_id from loads where run_id <= (select run_id from model))
    group by day
)
select min(day) as first_day, max(day) as last_day
from days
where later_rows < (select max(value) from own_test where metric = 'test_rows');

create or replace temp view sources as
select
    source,
    count(*) as files,
    sum(rows_new)::bigint as new,
    sum(rows_repeated)::bigint as repeated,
    sum(rows_rejected)::bigint as rejected
from loads where not is_withdrawn
group by source order by source <> 'transactions', source;
