-- The figures of the model's document. Unless a view says otherwise, they are of the model in service.

create or replace temp table own_days as
select * from daily_performance
where model_version = (select model_version from model) and is_mature and labelled > 0;

-- Its live scores are judged once they hold 20 frauds, or if it has no others.
create or replace temp table judged as
select
    score_kind,
    min(day) as first_day,
    max(day) as last_day,
    sum(labelled)::bigint as labelled,
    sum(frauds)::bigint as frauds
from own_days
group by score_kind
having sum(frauds) > 0
order by score_kind = 'live' and sum(frauds) >= 20 desc, score_kind
limit 1;

create or replace temp view judged_scores as
select fraud_probability, is_over_threshold, is_fraud
from scored_transactions as scored
where status = 'approved' and is_fraud is not null and fraud_probability is not null
    and model_version = (select model_version from model)
    and score_kind = (select score_kind from judged)
    and exists (from own_days where own_days.day is not distinct from scored.occurred_at::date);

-- From the strictest threshold to the loosest, in at most 400 points.
create or replace temp view precision_and_recall as
with levels as (
    select fraud_probability, count(*) as n, count(*) filter (is_fraud) as frauds
    from judged_scores group by fraud_probability
),
curve as (
    select
        sum(frauds) over above / sum(n) over above as precision,
        sum(frauds) over above / sum(frauds) over () as recall
    from levels
    window above as (order by fraud_probability desc)
    qualify frauds > 0
)
select max(recall) as recall, arg_max(precision, recall) as precision
from curve group by ceil(recall * 400) order by 1;

create or replace temp view at_threshold as
select
    avg(is_fraud::int) filter (is_over_threshold) as precision,
    avg(is_over_threshold::int) filter (is_fraud) as recall
from judged_scores;

create or replace temp view calibration_bands as
select * from calibration
where model_version = (select model_version from model)
    and score_kind = (select score_kind from judged)
order by probability_from;

-- A histogram in tenths of a decade, for a model that had no labels.
create or replace temp view anomaly_bands as
select
    10 ** (floor(log10(greatest(anomaly_score, 1e-9)) * 10) / 10) as score,
    count(*) as transactions,
    count(*) filter (is_over_threshold) as flagged
from scored_transactions
where anomaly_score is not null and model_version = (select model_version from model)
group by 1 order by 1;

create or replace temp view own_features as
select * from features
where model_version = (select model_version from model)
order by importance desc nulls last, feature;

create or replace temp view topics as
select topic, count(*) as features, sum(importance) as importance
from own_features group by topic order by importance desc nulls last, topic;

-- The methods of one row each were tested on the same rows: first by the build that trained the
-- model, then by the latest `fraudhouse evaluate` of each protocol.
create or replace temp view tests as
with evaluations as (
    select * from model_metrics
    where fold <> '1'  -- That is the fold of a build's own test.
    qualify dense_rank() over (
        partition by protocol order by run_id desc, fold = 'mean' desc, fold desc
    ) = 1
),
methods as (
    select
        is_own, run_id, protocol, fold, method,
        map(list(metric), list({value: value, low: ci_low, high: ci_high})) as metrics,
        max(value) filter (metric = 'average_precision') as average_precision
    from (select true as is_own, * from own_test union all select false, * from evaluations)
    group by is_own, run_id, protocol, fold, method
)
select
    is_own, run_id, protocol, fold,
    list(
        {name: method, metrics: metrics}
        order by method = (select method from model) desc, average_precision desc, method
    ) as methods
from methods
where average_precision is not null
group by all
order by is_own desc, protocol;

-- These count the scores of every model that served on the latest 90 mature days.
create or replace temp view segments as
with kinds as (
    select score_kind from segment_performance
    where column_name = '(all)' and frauds > 0
    order by score_kind = 'live' and frauds >= 20 desc, score_kind
    limit 1
)
select * from segment_performance
where score_kind = (from kinds)
order by
    column_name <> '(all)',
    column_name,
    if(column_name = 'amount band', try_cast(replace(value, 'under', '0').split(' ')[1] as int), 0),
    transactions desc,
    value;

-- As in `fraudhouse status`: whole live days, and no feature of history.
create or replace temp view drift_by_day as
select
    day,
    max(psi) filter (feature_kind = 'score') as score,
    max(psi) filter (feature_kind = 'own') as own,
    max(psi) filter (is_drifted) as shifted
from drift
where is_whole_day and score_kind = 'live' and feature_kind <> 'history'
    and model_version = (select model_version from model)
group by day
qualify day > max(day) over () - 364
order by day;

create or replace temp view label_sources as
select source, count(*) filter (is_fraud) as frauds, count(*) filter (not is_fraud) as genuine
from label_events
where coalesce(known_at <= (select trained_as_of from model), true)
    and coalesce(load_id in (select load_id from loads where run_id <= (select run_id from model)), true)
group by source order by source;

create or replace temp view versions as
select * from model_versions
qualify is_champion or row_number() over (order by model_version desc) <= 10
order by model_version desc;
