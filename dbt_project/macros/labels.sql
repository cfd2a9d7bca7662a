{# Orders the label events of one transaction: by rank, then by time, then fraud over genuine. #}
{% macro standing(events) -%}
    (
        cast({{ events }}.precedence as bigint) * 100000000000
        + {{ events }}.known_second - {{ events }}.occurred_second
    ) * 2 + cast({{ events }}.is_fraud as integer)
{%- endmacro %}


{% macro stands_for_fraud(standing) -%}
    abs({{ standing }} % 2) = 1
{%- endmacro %}


{# Whether a transaction at this time is older than the label delay. With no time, all are. #}
{% macro is_mature(occurred_at) -%}
    {%- set delay = fraudhouse.settings().label_delay_seconds -%}
    coalesce(
        {{ occurred_at }} < (
            select {{ fraudhouse.timestamp_of('clock.now_second + 1 - ' ~ delay) }}
            from {{ ref('fraudhouse', 'fh_clock') }} as clock
        ),
        true
    )
{%- endmacro %}


{#
    When a label is known: at its report, or else after the delay. Without a report time, one
    that arrived after its transaction was loaded is known no earlier than that arrival.
#}
{% macro known_second(occurred, reported, arrived) -%}
    {%- if fraudhouse.settings().time -%}
        greatest({{ occurred }}, coalesce({{ reported }}, greatest({{ occurred }} + {{ fraudhouse.settings().label_delay_seconds }}, {{ arrived }})))
    {%- else -%}
        {{ occurred }}
    {%- endif -%}
{%- endmacro %}


{# A subquery with one row per label feed. #}
{% macro feeds() -%}
    (
        select
            cast(null as string) as source,
            cast(null as string) as kind,
            false as lists_every_fraud,
            cast(null as bigint) as covers_from_second,
            cast(null as bigint) as quiet_seconds
        where false
        {%- for feed in fraudhouse.settings().feeds %}
        union all
        select
            {{ fraudhouse.text_literal(feed.source) }} as source,
            '{{ feed.kind }}' as kind,
            {{ tojson(feed.lists_every_fraud) }} as lists_every_fraud,
            {{ tojson(feed.covers_from_second) }} as covers_from_second,
            {{ tojson(feed.quiet_seconds) }} as quiet_seconds
        {%- endfor %}
    )
{%- endmacro %}


{#
    Joins labels to the meanings in the settings. That happens in every run, so a label with an
    unknown value counts as soon as the value is mapped. `is_fraud` and `is_waiting` read the result.
#}
{% macro join_meanings(labels, source) -%}
    {%- set meanings = fraudhouse.text_rows(['source', 'value', 'meaning'], fraudhouse.settings().label_meanings) -%}
    left join {{ meanings }} as mapped on mapped.source = {{ source }} and mapped.value = {{ labels }}.outcome_text
    left join {{ meanings }} as others on others.source = {{ source }} and others.value = '*' and {{ labels }}.is_unknown
{%- endmacro %}


{% macro is_fraud(labels) -%}
    case coalesce(mapped.meaning, others.meaning)
        when 'fraud' then true
        when 'genuine' then false
        when 'ignore' then null
        else {{ labels }}.is_fraud
    end
{%- endmacro %}


{% macro is_waiting(labels) -%}
    coalesce({{ labels }}.is_unknown, false) and coalesce(mapped.meaning, others.meaning) is null
{%- endmacro %}


{# One row per change in what the label events that meet `condition` say of a window row. #}
{% macro label_timeline(condition='true') -%}
with events as (
    select
        transactions.node,
        events.known_second,
        {{ fraudhouse.standing('events') }} as standing
    from {{ ref('fraudhouse', 'fh_active_label_events') }} as events
    inner join {{ ref('fraudhouse', 'fh_window') }} as transactions
        on events.transaction_id = transactions.transaction_id
    where
        events.occurred_second >= (select min(occurred_second) from {{ ref('fraudhouse', 'fh_window') }})
        and {{ fraudhouse.not_before_window('events.occurred_second') }}
        and transactions.status is distinct from 'refund'
        and {{ condition }}
),

standings as (
    select
        node,
        known_second,
        {{ fraudhouse.stands_for_fraud(
            'max(max(standing)) over (partition by node order by known_second)'
        ) }} as is_fraud
    from events
    group by node, known_second
),

changes as (
    select
        node,
        known_second,
        is_fraud,
        lag(is_fraud) over (partition by node order by known_second) as was_fraud
    from standings
)

select
    node,
    known_second,
    lead(known_second) over (partition by node order by known_second) as superseded_second,
    is_fraud,
    was_fraud
from changes
where is_fraud is distinct from was_fraud
{%- endmacro %}


{# Whether any label may be an analyst's verdict, from a file or from the page. #}
{% macro has_verdicts() %}
    {{ return('verdicts' in fraudhouse.settings().feeds | map(attribute='kind') or 'review' in fraudhouse.store_sources(ever=true)) }}
{% endmacro %}
