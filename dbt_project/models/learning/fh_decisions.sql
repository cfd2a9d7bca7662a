-- One row per answer of `fraudhouse serve`, beside the score that this build gives the same payment.
-- The two may differ where the build knows something earlier than the payment that came after it.
{{ fraudhouse.history() }}
{%- set settings = fraudhouse.settings() %}
{%- set answer = {
    'arrival': 'bigint', 'status_arrival': 'bigint', 'decision': 'string', 'is_shadow': 'boolean', 'rules': 'string',
    'reasons': 'string', 'caller': 'string', 'run_id': 'integer', 'model_version': 'integer',
    'fraud_probability': 'double', 'risk': 'double', 'is_over_threshold': 'boolean', 'anomaly_score': 'double',
    'graph_score': 'double',
} %}
{%- set loads = ref('fraudhouse', 'fh_loads') %}
{%- set matched = ref('fraudhouse', 'fh_matched_reports') %}
{%- set earlier_seconds = 'order by known_second range between unbounded preceding and 1 preceding' %}
-- depends_on: {{ matched }}
-- depends_on: {{ loads }}
-- depends_on: {{ ref('fraudhouse', 'fh_clock') }}
-- depends_on: {{ ref('fraudhouse', 'fh_active_transactions') }}
-- depends_on: {{ ref('fraudhouse', 'fh_active_label_events') }}
-- depends_on: {{ ref('fraudhouse', 'fh_column_changes') }}
-- depends_on: {{ ref('fraudhouse', 'fh_withdrawals') }}
-- depends_on: {{ ref('fraudhouse', 'fh_erasures') }}
-- depends_on: {{ ref('fraudhouse', 'fh_new_reports') }}
-- depends_on: {{ ref('fraudhouse', 'fh_new_scores') }}
{%- set has_answers = 'served' in fraudhouse.store_sources() %}

with answers as (
    select
        row_id,
        load_id,
        transaction_id,
        stored_second as known_second,
        amount,
        currency,
        {%- for entity in settings.entity_names %}
        {{ entity }}_id,
        {%- endfor %}
        {{ fraudhouse.each_json_record('entry', 'of', answer) }} as answer
    from {{ ref('fraudhouse', 'fh_keyed_transactions') }}
    where entry is not null and {{ tojson(has_answers) }}
),

{% if has_answers -%}
arrivals as (
    select
        row_id,
        known_second,
        answer.arrival
    from answers
    union all
    select
        reports.row_id,
        matched.known_second,
        reports.said.arrival
    from (
        select row_id, {{ fraudhouse.each_json_record('entry', 'of', {'arrival': 'bigint'}) }} as said
        from {{ ref('fraudhouse', 'fh_new_reports') }}
        where entry is not null
    ) as reports
    inner join {{ matched }} as matched on reports.row_id = matched.row_id
    where matched.candidates = 1
),

overtaken as (
    select
        row_id,
        max(arrival) over ({{ earlier_seconds }}) > arrival as is_overtaken
    from arrivals
),

-- What each run's files, unloads, erasures and changes of settings reach back to.
reaches as (
    select
        loads.run_id,
        min(loaded.known_second) as from_second
    from (
        select load_id, occurred_second as known_second from {{ ref('fraudhouse', 'fh_active_transactions') }}
        union all
        select load_id, known_second from {{ matched }} where candidates = 1
        union all
        select load_id, known_second from {{ ref('fraudhouse', 'fh_active_label_events') }} where source = 'transactions'
    ) as loaded
    inner join {{ loads }} as loads on loaded.load_id = loads.load_id
    where
        loads.store_position is null
        and loads.run_id > (select min(coalesce(answers.answer.run_id, {{ fraudhouse.last_commit().run }})) from answers)
    group by loads.run_id
    union all
    -- A server holds only recent payments, so it learns from a build what a label on an older one is about.
    select
        loads.run_id,
        min(matched.known_second)
    from {{ matched }} as matched
    inner join {{ loads }} as loads on matched.load_id = loads.load_id
    cross join {{ ref('fraudhouse', 'fh_clock') }} as clock
    where
        loads.store_position is not null
        and matched.occurred_second < clock.now_second - {{ settings.lookback_seconds + settings.label_delay_seconds }}
    group by loads.run_id
    union all
    select run_id, -9999999999 from {{ ref('fraudhouse', 'fh_withdrawals') }}
    union all
    select run_id, -9999999999 from {{ ref('fraudhouse', 'fh_erasures') }} where has_forgotten
    union all
    select run_id, -9999999999 from {{ ref('fraudhouse', 'fh_column_changes') }} where change <> 'first'
),

unseen as (
    select
        served_by.run_id,
        min(reaches.from_second) as from_second
    from (select distinct coalesce(answer.run_id, {{ fraudhouse.last_commit().run }}) as run_id from answers) as served_by
    inner join reaches on served_by.run_id < reaches.run_id
    group by served_by.run_id
),

compared as (
    select
        answers.row_id,
        coalesce(scores.fraud_probability, scores.risk) as build_score,
        abs(coalesce(scores.fraud_probability - answer.fraud_probability, scores.risk - answer.risk)) <= 0.0001 as is_equal,
        overtaken.is_overtaken
        or unseen.from_second < answers.known_second
        {%- for entity in settings.entity_names %}
        or (
            answers.{{ entity }}_id is not null
            and max(answer.status_arrival) over (partition by answers.{{ entity }}_id {{ earlier_seconds }}) > answer.arrival
        )
        {%- endfor %} as follows_late_rows
    from answers
    inner join overtaken on answers.row_id = overtaken.row_id
    left join unseen on coalesce(answer.run_id, {{ fraudhouse.last_commit().run }}) = unseen.run_id
    left join {{ ref('fraudhouse', 'fh_new_scores') }} as scores
        on
            answers.transaction_id = scores.transaction_id
            and answers.load_id = scores.load_id
            and answer.model_version = scores.model_version
)
{%- else -%}
compared as (
    select
        row_id,
        cast(null as double) as build_score,
        true as is_equal,
        false as follows_late_rows
    from answers
)
{%- endif %}

select
    answers.transaction_id,
    {{ fraudhouse.timestamp_of('floor(answer.arrival / 1000000)') }} as decided_at,
    {{ fraudhouse.timestamp_of('answers.known_second' if settings.time else 'null') }} as occurred_at,
    answers.amount,
    answers.currency,
    {%- for name in answer if name not in ('arrival', 'status_arrival', 'run_id') %}
    answer.{{ name }},  -- noqa: RF01
    {%- endfor %}
    compared.build_score,
    case
        when compared.is_equal then 'equal'
        when compared.is_equal is not null then case when compared.follows_late_rows then 'late rows' else 'gap' end
    end as comparison,
    answers.load_id
from answers
inner join compared on answers.row_id = compared.row_id
order by answers.row_id
