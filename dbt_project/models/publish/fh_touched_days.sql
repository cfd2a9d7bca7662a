-- One row per cause for which a span of days may have to be published again: in one mart, or with
-- a null `mart` in all that have a `meta.day`. A null day leaves that end open.
-- What is appended to history counts if it is newer than what is published. What each run works out
-- anew has a digest, and counts if that has appeared, changed or gone.
-- A cause reads best as one line, and `hash` takes a whole row by its alias.
-- noqa: disable=LT09,AL05,AL08
{{ config(materialized='fh_view') }}
{%- set settings = fraudhouse.settings() %}
{%- set delay = settings.label_delay_seconds or 0 %}
{%- set is_new = "run_id > getvariable('fh_published_run')" %}
{%- set then = "getvariable('fh_published_now')" %}
{%- set now = (fraudhouse.built_value('fh_clock', 'now_second') or 0) | int %}
{%- set transactions, scores = ref('fraudhouse', 'fh_transactions'), ref('fraudhouse', 'fh_scores') %}
{%- set amendments, decisions = ref('fraudhouse', 'fh_amendments'), ref('fraudhouse', 'fh_decisions') %}
{%- set events, reports = ref('fraudhouse', 'fh_label_events'), ref('fraudhouse', 'fh_matched_reports') %}
{%- set coverage, lists = ref('fraudhouse', 'fh_feed_coverage'), ref('fraudhouse', 'fh_list_changes') %}
{%- set candidates, alerts = ref('fraudhouse', 'fh_alert_candidates'), ref('fraudhouse', 'fh_alerts') %}
{%- set reasons, links = ref('fraudhouse', 'fh_reasons'), ref('fraudhouse', 'fh_links') %}
{%- set erasures, withdrawals = ref('fraudhouse', 'fh_erasures'), ref('fraudhouse', 'fh_withdrawals') %}
{%- set bins, features = ref('fraudhouse', 'fh_drift_bins'), ref('fraudhouse', 'fh_feature_values') %}
{%- set edition, surroundings = fraudhouse.edition(), fraudhouse.alert_surroundings() %}
{%- set rule_input_payments = fraudhouse.rule_input_payments() %}

{% if target.type == 'duckdb' -%}
with amended as (
    select occurred_second from {{ transactions }}
    where row_id in (select transaction_row_id from {{ amendments }} where {{ is_new }} or known_second > {{ then }})
),

alerted as (
    select
        epoch(occurred_at) as occurred_second,
        row_id
    from (
        select row_id, occurred_at, run_id from {{ candidates }}
        union all
        select row_id, occurred_at, run_id from {{ alerts }}
    ) as flags
    where
        {{ is_new }}
        or row_id in (
            select row_id from {{ reasons }} where {{ is_new }}
            union all
            select row_id from {{ links }} where {{ is_new }}
        )
),

changed as (
    select occurred_second from {{ transactions }} where {{ is_new }}
    union all
    select occurred_second from {{ scores }} where {{ is_new }}
    union all
    select occurred_second from amended
    union all
    select occurred_second from alerted
    union all
    select epoch(occurred_at) from {{ decisions }} where {{ is_new }}
    union all
    select epoch(day) from {{ bins }} where {{ is_new }}
    union all
    select occurred_second from {{ events }} where {{ is_new }}
    union all
    select occurred_second from {{ events }} where reported_second > {{ then }} and reported_second <= {{ now }}
),

-- Rules read lists, and count the frauds that were known before a payment.
read_by_rules (first_second, digest) as (
    select known_second, hash(reports) from {{ reports }} as reports where candidates = 1
    union all
    select {{ fraudhouse.known_second('occurred_second', 'reported_second', 'arrived_second') }}, null
    from {{ events }} where {{ is_new }}
    union all
    select occurred_second, null from amended
    union all
    select starts_second, null from {{ lists }} where {{ is_new }} and from_run_id < run_id
    union all
    select null, hash(lists) from {{ lists }} as lists
    where origin = 'analysts' and starts_second > {{ now }} + {{ settings.replay_seconds or 0 }}
),

causes (mart, first_second, last_second, digest) as (
    select null, occurred_second, occurred_second, null from changed
    -- The clock ends a day, and makes the payments of an earlier one mature.
    union all
    select null, {{ then }}, {{ now }}, null
    union all
    select null, {{ then }} + 1 - {{ delay }}, {{ now }} - {{ delay }}, null where {{ now }} > {{ then }}
    union all
    select null, occurred_second, occurred_second, hash(reports, known_second <= {{ now }})
    from {{ reports }} as reports where occurred_second is not null
    union all
    select null, hour_number * 3600, hour_number * 3600, hash(coverage, known_second <= {{ now }})
    from {{ coverage }} as coverage
    -- A link is published with the earlier payment of its two.
    union all
    select 'alert_links', occurred_second - {{ settings.lookback_seconds }}, occurred_second, null from alerted
    union all
    select 'alerts', epoch(occurred_at), epoch(occurred_at), hash(surroundings) from {{ surroundings }} as surroundings
    union all
    select 'rule_inputs', occurred_second, occurred_second, hash(row_id) from {{ rule_input_payments }} as payments
    {%- for mart in ('rule_inputs', 'daily_rule_results') %}
    union all
    select '{{ mart }}', first_second, null, digest from read_by_rules
    {%- endfor %}
    -- Expiry takes the oldest days, and their ids and frauds out of what is said of later ones.
    {%- for mart in ('null', "'decisions'", "'rule_inputs'", "'daily_rule_results'") %}
    union all
    select {{ mart }}, null, {{ 'max(expired_second) - 1' if loop.first else 'null' }}, null
    from {{ erasures }} where {{ is_new }} having max(expired_second) is not null
    {%- endfor %}
    {%- for flags in (candidates, alerts) %}
    union all
    select null, epoch(occurred_at), epoch(occurred_at), hash(row_id, confirmed_fraud_id)
    from {{ flags }} where confirmed_fraud_id is not null
    {%- endfor %}
    -- These can change any row.
    union all
    select null, null, null, hash({{ edition }}, max(run_id) filter (has_forgotten), max(withdrawn_run_id))
    from {{ erasures }}
    union all
    select null, null, null, null from {{ withdrawals }} where {{ is_new }}
    union all
    select null, null, null, null from {{ features }} where {{ is_new }} and covers_all_history
)

select
    mart,
    {{ fraudhouse.day_of('first_second') }} as first_day,
    {{ fraudhouse.day_of('last_second') }} as last_day,
    cast(sum(causes.digest) as string) as digest
from causes
group by 1, 2, 3, causes.digest is null
{%- else -%}
select cast(null as string) as mart where false
{%- endif %}
