{# Every difference between SQL engines lives in a dispatched macro. The default is DuckDB. #}

{% macro text_literal(value) %}
    {{- return(adapter.dispatch('text_literal', 'fraudhouse')(value)) -}}
{% endmacro %}

{% macro default__text_literal(value) -%}
    '{{ value | replace("'", "''") }}'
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


{# In a select list: repeats the row for each of 1..last. #}
{% macro each_up_to(last) %}
    {{- return(adapter.dispatch('each_up_to', 'fraudhouse')(last)) -}}
{% endmacro %}

{% macro default__each_up_to(last) -%}
    unnest(generate_series(1, {{ last }}))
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
