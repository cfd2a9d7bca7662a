{# A value of SQL: the second before which rows have expired, by the totals that are committed. #}
{% macro expired_second() -%}
    (select max(days.expired_second) from {{ fraudhouse.stored('fh_expired_days', {'expired_second': 'bigint'}) }} as days)
{%- endmacro %}


{#
    A subquery of one row: how far erasing must have come, and as `erased_*`, how far it has.
    A withdrawal counts once it is committed, and `fh_withdrawn` cannot tell those of this run apart.
#}
{% macro erasure_state() -%}
    {%- set columns = {'forgotten': 'string', 'withdrawn_run_id': 'integer', 'expired_second': 'bigint', 'run_id': 'integer'} -%}
    (
        select
            '{{ fraudhouse.settings().forgotten }}' as forgotten,
            case
                when withdrawals.run_id > {{ fraudhouse.last_commit().run }} then erased.withdrawn_run_id
                else withdrawals.run_id
            end as withdrawn_run_id,
            {{ fraudhouse.expired_second() }} as expired_second,
            erased.forgotten as erased_forgotten,
            erased.withdrawn_run_id as erased_withdrawn_run_id,
            erased.expired_second as erased_expired_second
        from (
            select
                coalesce(max_by(forgotten, run_id), '') as forgotten,
                max(withdrawn_run_id) as withdrawn_run_id,
                max(expired_second) as expired_second
            from {{ fraudhouse.stored('fh_erasures', columns) }} as erasures
        ) as erased
        cross join (select max(run_id) as run_id from {{ ref('fraudhouse', 'fh_withdrawals') }}) as withdrawals
    )
{%- endmacro %}


{# Adds to `daily_performance` the days whose transactions are gone, in its documented columns. #}
{% macro expired_days() -%}
    {%- set stored = fraudhouse.stored_column_names('fh_expired_days') -%}
    {%- if 'transactions' in stored -%}
    union all
    select
        {%- for column in model.columns %}
        {{ column if column in stored else 'null' }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ fraudhouse.place_of('fh_expired_days') }} where run_id <= {{ fraudhouse.last_commit().run }}
    {%- endif -%}
{%- endmacro %}
