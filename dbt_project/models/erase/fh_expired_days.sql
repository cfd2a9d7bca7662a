-- One row of `daily_performance` per day that has passed `retention_days`. Once it is committed,
-- the next run removes the transactions before `expired_second`.
{{ fraudhouse.history() }}
{%- set days = fraudhouse.settings().retention_days %}
{%- set expired = '(floor(clock.now_second / 86400) - ' ~ days ~ ') * 86400' %}
{%- set totals, clock = ref('fraudhouse', 'fh_mart_daily_performance'), ref('fraudhouse', 'fh_clock') %}

{% if days -%}
select
    totals.*,
    cast({{ expired }} as bigint) as expired_second
from {{ totals }} as totals
cross join {{ clock }} as clock
where
    totals.day < cast({{ fraudhouse.timestamp_of(expired) }} as date)
    and coalesce(totals.day >= cast({{ fraudhouse.timestamp_of(fraudhouse.expired_second()) }} as date), true)
{%- else -%}
select
    cast(null as date) as day,
    cast(null as integer) as model_version,
    cast(null as string) as score_kind,
    cast(null as string) as currency,
    cast(null as bigint) as expired_second
where false
{%- endif %}
