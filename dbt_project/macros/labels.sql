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
    {%- set delay = (fraudhouse.settings().label_delay_days | float * 86400) | round | int -%}
    coalesce(
        {{ occurred_at }} < (
            select {{ fraudhouse.timestamp_of('clock.now_second + 1 - ' ~ delay) }}
            from {{ ref('fraudhouse', 'fh_clock') }} as clock
        ),
        true
    )
{%- endmacro %}
