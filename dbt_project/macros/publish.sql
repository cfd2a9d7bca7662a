{#
    What the marts share. A mart whose YAML has `meta.day` is published one day at a time: the
    publisher asks it only for the days in `fh_touched_days`.
#}

{#
    A mart, for the marts that are made from it. While it publishes, the publisher points this at
    the table that it has just brought up to date, so no history is joined twice.
#}
{% macro published(name) %}
    {{- return(adapter.dispatch('published', 'fraudhouse')(name, ref('fraudhouse', 'fh_mart_' ~ name))) -}}
{% endmacro %}

{% macro default__published(name, view) -%}
    {{ view }}
{%- endmacro %}

{% macro duckdb__published(name, view) -%}
    query_table(coalesce(getvariable('fh_published_{{ name }}'), {{ fraudhouse.text_literal(view | string) }}))
{%- endmacro %}


{#
    Whether a time lies in the days that the publisher asks for. Anyone else gets all days. Its
    name says whether it is in seconds. The bounds are constants, by which DuckDB skips the rest.
#}
{% macro is_due(time) %}
    {{- return(adapter.dispatch('is_due', 'fraudhouse')(time)) -}}
{% endmacro %}

{% macro default__is_due(time) -%}
    true
{%- endmacro %}

{% macro duckdb__is_due(time) -%}
    {%- set bounds = "getvariable('fh_due_%s')" | format('seconds' if time.endswith('_second') else 'times') -%}
    (
        {{ bounds }} is null
        {#- As many as `_SPANS` in fraudhouse.publish.files. #}
        {%- for span in range(5) %}
        or ({{ time }} >= {{ bounds }}[{{ 2 * span + 1 }}] and {{ time }} < {{ bounds }}[{{ 2 * span + 2 }}])
        {%- endfor %}
    )
{%- endmacro %}


{# A subquery of the rows of a relation that lie in those days. #}
{% macro due(relation, time='occurred_second') -%}
    (select * from {{ relation }} where {{ fraudhouse.is_due(time) }})
{%- endmacro %}


{% macro due_transactions() -%}
    {{ fraudhouse.due(ref('fraudhouse', 'fh_active_transactions')) }}
{%- endmacro %}


{% macro due_scored() -%}
    {{ fraudhouse.due(fraudhouse.published('scored_transactions'), 'occurred_at') }}
{%- endmacro %}


{% macro due_alerts() -%}
    (
        select * from {{ ref('fraudhouse', 'fh_alerts') }} as raised
        where {{ fraudhouse.is_due('occurred_at') }} and {{ fraudhouse.not_withdrawn('raised.row_id') }}
    )
{%- endmacro %}


{#
    A subquery of the reasons. They speak of the amount that was scored, and stand beside the one
    that was last reported, so they say where the two differ.
#}
{% macro worded_reasons() -%}
    (
        select
            reasons.row_id,
            reasons.reason_rank,
            case
                when transactions.amount <> transactions.attempted_amount and reasons.reason like 'The amount %'
                    then 'The attempted amount, which has since changed,' || substring(reasons.reason, 11)
                else reasons.reason
            end as reason,
            reasons.topic,
            reasons.contribution,
            reasons.basis,
            reasons.feature,
            reasons.feature_value
        from {{ ref('fraudhouse', 'fh_reasons') }} as reasons
        inner join {{ fraudhouse.due_transactions() }} as transactions on reasons.row_id = transactions.row_id
    )
{%- endmacro %}


{# A subquery with one row per alert: the ring and the common merchant that its card has today. #}
{% macro alert_surroundings() -%}
    (
        select
            queued.row_id,
            queued.occurred_at,
            min(rings.ring_id) as ring_id,
            max_by(exposures.merchant_id, (exposures.defrauded_share, exposures.merchant_id)) as common_merchant
        from {{ fraudhouse.due_alerts() }} as queued
        left join (select distinct card_id, ring_id from {{ ref('fraudhouse', 'fh_ring_uses') }}) as rings
            on queued.subject = rings.card_id
        left join {{ ref('fraudhouse', 'fh_exposures') }} as exposures
            on queued.subject = exposures.card_id and queued.occurred_at > exposures.first_visit_at
        where rings.card_id is not null or exposures.card_id is not null
        group by queued.row_id, queued.occurred_at
    )
{%- endmacro %}


{# The latest second that is mature, as a number. Without a time role all are. #}
{% macro last_mature_second() %}
    {% set settings = fraudhouse.settings() %}
    {% set now = (fraudhouse.built_value('fh_clock', 'now_second') or 0) | int %}
    {{ return(now - (settings.label_delay_seconds | int if settings.time else 0)) }}
{% endmacro %}


{# A subquery of the payments in `rule_inputs`: the latest that are mature, and the latest that are not. #}
{% macro rule_input_payments() -%}
    {%- set payments = ref('fraudhouse', 'fh_active_transactions') ~ " where status <> 'refund'" -%}
    {%- set rows = [100000, 2500000 // ((fraudhouse.settings().rule_inputs or {}) | length or 1)] | min -%}
    {%- set mature = fraudhouse.last_mature_second() -%}
    {%- set key = 'fh_rule_inputs_' ~ invocation_id -%}
    {%- if execute and key not in graph and fraudhouse.stored_relation('fh_active_transactions') -%}
        {%- set starts = {} -%}
        {#- A month is enough where there are many payments, and spares sorting them all. -#}
        {%- for part, period in (
            ('young', '> ' ~ mature), ('mature', 'between ' ~ (mature - 31 * 86400) ~ ' and ' ~ mature), ('mature', '<= ' ~ mature),
        ) if part not in starts -%}
            {%- for second, row_id in run_query(
                'select occurred_second, row_id from ' ~ payments ~ ' and occurred_second ' ~ period
                ~ ' order by 1 desc, 2 desc limit 1 offset ' ~ (rows - 1)
            ) -%}
                {%- do starts.update({part: 'occurred_second >= %d and (occurred_second > %d or row_id >= %d)' | format(second, second, row_id)}) -%}
            {%- endfor -%}
        {%- endfor -%}
        {%- do graph.update({key: starts}) -%}
    {%- endif -%}
    {%- set starts = graph.get(key, {}) if execute else {} -%}
    (
        select *, occurred_second <= {{ mature }} as is_mature
        from {{ payments }} and {{ fraudhouse.is_due('occurred_second') }} and (
            (occurred_second <= {{ mature }} and {{ starts.mature or 'true' }})
            or (occurred_second > {{ mature }} and {{ starts.young or 'true' }})
        )
    )
{%- endmacro %}


{#
    A subquery of the rules, each with the start of its measure. A rule was written by someone who
    had seen the history before it, so that history is not its merit.
#}
{% macro started_rules() -%}
    (
        select rules.*, starts.starts_at, starts.last_load_id
        from {{ fraudhouse.rules() }} as rules
        left join {{ ref('fraudhouse', 'fh_rule_starts') }} as starts
            on {{ fraudhouse.rule_digest('rules') }} = starts.digest and rules.since is null and not rules.is_trial
    )
{%- endmacro %}
