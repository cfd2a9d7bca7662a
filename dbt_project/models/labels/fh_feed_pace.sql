-- One row per feed that lists every fraud, and second at which one of its reports matched.
-- Reports that match nothing are no sign of life: their frauds would pass as genuine.
{%- set columns = {
    'source': 'string', 'reported_second': 'bigint', 'known_second': 'bigint', 'shortest_lag': 'bigint',
} %}

with reports as (
    select
        source,
        reported_second,
        known_second,
        reported_second - occurred_second as shortest_lag
    from {{ ref('fraudhouse', 'fh_matched_reports') }}
    where candidates = 1
    union all
    select * from {{ fraudhouse.stored('fh_expired_pace', columns) }} as expired
),

moments as (
    select
        source,
        reported_second,
        floor(reported_second / 86400) as day_number,
        min(known_second) as known_second,
        min(shortest_lag) as shortest_lag
    from reports
    group by source, reported_second
)

select
    moments.source,
    moments.reported_second,
    moments.known_second,
    moments.shortest_lag,
    feeds.covers_from_second,
    -- Five times the usual wait between two days with reports, which starts out as a week.
    cast(round(coalesce(
        feeds.quiet_seconds,
        5 * 86400 * (7 + moments.day_number - min(moments.day_number) over (partition by moments.source))
        / dense_rank() over (partition by moments.source order by moments.day_number)
    )) as bigint) as quiet_seconds
from moments
inner join {{ fraudhouse.feeds() }} as feeds on moments.source = feeds.source
where feeds.lists_every_fraud
