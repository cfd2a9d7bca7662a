{# The queue that a row belongs to: its UTC day, or without a time role, its file. #}
{% macro queue_of(rows) -%}
    {{ 'cast(' ~ rows ~ '.occurred_at as date)' if fraudhouse.settings().time else rows ~ '.load_id' }}
{%- endmacro %}


{# What a queue holds one alert for: the card, or the transaction where there is none. #}
{% macro subject_of(rows) -%}
    coalesce({{ rows ~ '.card_id' if 'card' in fraudhouse.settings().entities else 'null' }}, {{ rows }}.transaction_id)
{%- endmacro %}


{# Whether a rule or a verdict puts a row in the queue, whatever the budget. #}
{% macro is_compulsory(rows) -%}
    coalesce({{ rows }}.rule, {{ rows }}.confirmed_fraud_id) is not null
{%- endmacro %}


{# Compulsory alerts come first, and then the most money at stake. #}
{% macro queue_order(rows) -%}
    {{ fraudhouse.is_compulsory(rows) }} desc, {{ rows }}.priority desc nulls last, {{ rows }}.risk desc, {{ rows }}.transaction_id asc
{%- endmacro %}


{#
    A row's label where it may count in a rate. A declined attempt is labelled when it is fraud but
    never by silence, so it would flatter.
#}
{% macro measured_label(rows) -%}
    case when {{ rows }}.status = 'approved' then {{ rows }}.is_fraud end
{%- endmacro %}


{# Among the reports on one transaction that have the same rank, the first in this order stands. #}
{% macro latest_report_first(reports) -%}
    {{ reports }}.known_second desc, {{ reports }}.load_id desc, {{ reports }}.is_fraud desc, {{ reports }}.row_id desc
{%- endmacro %}


{% macro alert_id(rows) -%}
    'A-' || {{ rows }}.transaction_id
{%- endmacro %}


{# A transaction's column of this name, or null where the settings give it none. #}
{% macro entity_column(rows, entity, suffix='id') -%}
    {{ rows ~ '.' ~ entity ~ '_' ~ suffix if entity in fraudhouse.settings().entities else 'cast(null as string)' }}
{%- endmacro %}


{# A subquery of the last `lookback_days`. A bound that is a subquery would read all history. #}
{% macro recent(model) -%}
    {%- set now = fraudhouse.built_value('fh_clock', 'now_second') -%}
    (
        select * from {{ ref('fraudhouse', model) }}
        where occurred_second >= {{ (now or 0) | int - fraudhouse.settings().lookback_seconds }}
    )
{%- endmacro %}


{# How much of its UTC day has gone by at the end of a second. #}
{% macro share_of_day(second) -%}
    ({{ second }} + 1 - {{ fraudhouse.day_of(second) }} * 86400) / 86400
{%- endmacro %}
