{# Every difference between SQL engines lives in a dispatched macro. The default is DuckDB. #}

{% macro text_literal(value) %}
    {{- return(adapter.dispatch('text_literal', 'fraudhouse')(value)) -}}
{% endmacro %}

{% macro default__text_literal(value) -%}
    '{{ value | replace("'", "''") }}'
{%- endmacro %}


{# SQL from the settings: texts in single quotes, names in double quotes, and no escapes. #}
{% macro users_sql(sql) %}
    {{- return(adapter.dispatch('users_sql', 'fraudhouse')(sql | string)) -}}
{% endmacro %}

{% macro default__users_sql(sql) -%}
    {{ sql }}
{%- endmacro %}


{# Null for a row on which the expression fails. #}
{% macro null_on_error(expression) %}
    {{- return(adapter.dispatch('null_on_error', 'fraudhouse')(expression)) -}}
{% endmacro %}

{% macro default__null_on_error(expression) -%}
    try({{ expression }})
{%- endmacro %}


{# A quick hash, never negative. It differs between engines, so it serves one run only. #}
{% macro row_hash(expressions) %}
    {{- return(adapter.dispatch('row_hash', 'fraudhouse')(expressions)) -}}
{% endmacro %}

{% macro default__row_hash(expressions) -%}
    cast(hash({{ expressions | join(', ') }}) >> 1 as bigint)
{%- endmacro %}


{# A 32-bit hash of text that is the same on every engine and in every release. #}
{% macro stable_code(expression) %}
    {{- return(adapter.dispatch('stable_code', 'fraudhouse')(expression)) -}}
{% endmacro %}

{% macro default__stable_code(expression) -%}
    cast('0x' || substring(md5({{ expression }}), 1, 8) as bigint)
{%- endmacro %}


{# In a select list: repeats the row for each of 1..last, counted on from `after`. #}
{% macro each_up_to(last, after=0) %}
    {{- return(adapter.dispatch('each_up_to', 'fraudhouse')(last, after)) -}}
{% endmacro %}

{% macro default__each_up_to(last, after) -%}
    {{ after ~ ' + ' if after }}unnest(generate_series(1, {{ last }}))
{%- endmacro %}


{# The UTC time of an epoch second, as a timestamp without a zone. #}
{% macro timestamp_of(second) %}
    {{- return(adapter.dispatch('timestamp_of', 'fraudhouse')(second)) -}}
{% endmacro %}

{% macro default__timestamp_of(second) -%}
    make_timestamp(cast({{ second }} as bigint) * 1000000)
{%- endmacro %}


{# In a select list: repeats the row for each record of the JSON list under `key`, as a struct. #}
{% macro each_json_record(column, key, fields) %}
    {{- return(adapter.dispatch('each_json_record', 'fraudhouse')(column, key, fields)) -}}
{% endmacro %}

{% macro default__each_json_record(column, key, fields) -%}
    unnest(from_json(json_extract({{ column }}, '$.{{ key }}'), '[{{ tojson(fields) }}]'))
{%- endmacro %}


{# A window frame over the last `length` units of its order, without the row's own unit. #}
{% macro frame_before(length) %}
    {{- return(adapter.dispatch('frame_before', 'fraudhouse')(length)) -}}
{% endmacro %}

{# The same as `and 1 preceding`, with one search per row in place of two. #}
{% macro default__frame_before(length) -%}
    range between {{ length }} preceding and current row exclude group
{%- endmacro %}


{# Whether a value is missing from a query's one column. Neither is ever null. #}
{% macro not_among(value, query) %}
    {{- return(adapter.dispatch('not_among', 'fraudhouse')(value, query)) -}}
{% endmacro %}

{# With `not exists`, DuckDB can first gather every row's value, which takes seconds on a long history. #}
{% macro default__not_among(value, query) -%}
    {{ value }} not in ({{ query }})
{%- endmacro %}


{# Numbers the rows of a CTE from 1, by time and then by id. #}
{% macro place_in_time(rows) %}
    {{- return(adapter.dispatch('place_in_time', 'fraudhouse')(rows)) -}}
{% endmacro %}

{% macro default__place_in_time(rows) -%}
    row_number() over (order by {{ rows }}.occurred_second, {{ rows }}.transaction_id)
{%- endmacro %}


{# A subquery of rows of text. #}
{% macro text_rows(columns, rows) -%}
    (
        select * from (values
            ({% for column in columns %}cast(null as string){{ ', ' if not loop.last }}{% endfor %})
            {%- for row in rows %},
            ({% for value in row %}{{ fraudhouse.text_literal(value) }}{{ ', ' if not loop.last }}{% endfor %})
            {%- endfor %}
        ) as given ({{ columns | join(', ') }})
        where {{ columns[0] }} is not null
    )
{%- endmacro %}


{# The value below which a share of a group's values lie. #}
{% macro quantile(value, share) -%}
    percentile_cont({{ share }}) within group (order by {{ value }})
{%- endmacro %}


{# In a select list: repeats the row for each of these columns, as a struct of `name` and `value`. #}
{% macro each_of_columns(columns) %}
    {{- return(adapter.dispatch('each_of_columns', 'fraudhouse')(columns)) -}}
{% endmacro %}

{% macro default__each_of_columns(columns) -%}
    unnest([{'name': '', 'value': cast(null as bigint)}{% for column in columns %}, {'name': '{{ column }}', 'value': {{ column }}}{% endfor %}])
{%- endmacro %}


{# Ends a table that Python reads in ranges of this column, so that each read skips the rest. #}
{% macro stored_in_order_of(column) %}
    {{- return(adapter.dispatch('stored_in_order_of', 'fraudhouse')(column)) -}}
{% endmacro %}

{% macro default__stored_in_order_of(column) -%}
    order by {{ column }}
{%- endmacro %}
