{# Every difference between SQL engines lives in a dispatched macro. The default is DuckDB. #}

{% macro text_literal(value) %}
    {{- return(adapter.dispatch('text_literal', 'fraudhouse')(value)) -}}
{% endmacro %}

{% macro default__text_literal(value) -%}
    '{{ value | replace("'", "''") }}'
{%- endmacro %}
