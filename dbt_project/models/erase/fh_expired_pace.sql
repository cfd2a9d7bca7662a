-- One row per feed and second at which it reported a transaction that has passed `retention_days`.
-- Those reports go, but they still show that the feed was running, and so vouch for the kept days.
{{ fraudhouse.history() }}

select
    source,
    reported_second,
    min(known_second) as known_second,
    min(reported_second - occurred_second) as shortest_lag
from {{ ref('fraudhouse', 'fh_matched_reports') }}
where
    candidates = 1
    and occurred_second < (
        select max(days.expired_second) from {{ ref('fraudhouse', 'fh_expired_days') }} as days
    )
group by source, reported_second
