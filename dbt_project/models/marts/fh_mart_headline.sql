-- One row: how well it works, by live scores once they can tell, or else by the champion's backtest.
{{ config(materialized='fh_view') }}

with days as (
    select
        *,
        max(day) over () as last_day
    from {{ fraudhouse.published('daily_performance') }}
    where is_mature and labelled > 0 and score_kind = 'live'
),

live as (
    select
        'live' as basis,
        min(day) as first_day,
        max(day) as last_day,
        cast(null as integer) as run_id,
        cast(sum(frauds) as bigint) as frauds,
        {{ fraudhouse.ratio('sum(true_alerts)', 'sum(labelled_alerts)') }} as precision,
        {{ fraudhouse.ratio('sum(frauds_caught)', 'sum(frauds)') }} as recall
    from days
    where coalesce(days.day > days.last_day - 90, true)
    having sum(days.frauds) >= 20
),

tested as (
    select
        metrics.protocol as basis,
        cast(null as date) as first_day,
        cast(null as date) as last_day,
        metrics.run_id,
        cast(max(case when metrics.metric = 'test_frauds' then metrics.value end) as bigint) as frauds,
        max(case when metrics.metric = 'precision' then metrics.value end) as precision,
        max(case when metrics.metric = 'recall' then metrics.value end) as recall
    from {{ ref('fraudhouse', 'fh_mart_model_metrics') }} as metrics
    inner join {{ ref('fraudhouse', 'fh_mart_model_versions') }} as versions
        on metrics.run_id = versions.run_id and metrics.method = versions.method
    where versions.is_champion and metrics.fold = '1'
    group by metrics.protocol, metrics.run_id
)

select *
from (
    select * from live
    union all
    select * from tested
) as figures
where frauds > 0
order by basis = 'live' desc, basis asc
limit 1
