{# Spark's side of the dispatched macros. fraudhouse.run.spark.session sets the options that they rely on. #}

{# A backslash starts an escape. `${...}` stays text, as the session substitutes no variables. #}
{% macro spark__text_literal(value) -%}
    '{{ value | replace('\\', '\\\\') | replace("'", "\\'") }}'
{%- endmacro %}


{# Spark would read a name in double quotes as text. Comments are split off, as they may hold quotes. #}
{% macro spark__users_sql(sql) -%}
    {%- for piece in modules.re.split("(?s)(--[^\\n]*|/\\*.*?\\*/|(?:\"[^\"]*\")+|(?:'[^']*')+)", sql) -%}
        {%- if piece.startswith("'") -%}
            {{ fraudhouse.text_literal(piece[1:-1] | replace("''", "'")) }}
        {%- elif piece.startswith('"') -%}
            `{{ piece[1:-1] | replace('""', '"') | replace('`', '``') }}`
        {%- else -%}
            {{ piece }}
        {%- endif -%}
    {%- endfor -%}
{%- endmacro %}


{# Outside ANSI mode, Spark gives null by itself. #}
{% macro spark__null_on_error(expression) -%}
    ({{ expression }})
{%- endmacro %}


{% macro spark__row_hash(expressions) -%}
    shiftrightunsigned(xxhash64({{ expressions | join(', ') }}), 1)
{%- endmacro %}


{% macro spark__stable_code(expression) -%}
    cast(conv(substring(md5({{ expression }}), 1, 8), 16, 10) as bigint)
{%- endmacro %}


{# `sequence` would count down to a `last` below the first. #}
{% macro spark__each_up_to(last, after) -%}
    explode(case when {{ last }} > 0 then sequence({{ after }} + 1, {{ after }} + {{ last }}) end)
{%- endmacro %}


{% macro spark__timestamp_of(second) -%}
    cast(timestamp_seconds(cast({{ second }} as bigint)) as timestamp_ntz)
{%- endmacro %}


{% macro spark__each_json_record(column, key, fields) -%}
    explode(from_json(
        get_json_object({{ column }}, '$.{{ key }}'),
        'array<struct<{% for name, type in fields.items() %}{{ name }}: {{ type }}{{ ', ' if not loop.last }}{% endfor %}>>'
    ))
{%- endmacro %}


{% macro spark__each_of_columns(columns) -%}
    explode(array(
        named_struct('name', '', 'value', cast(null as bigint))
        {%- for column in columns %}, named_struct('name', '{{ column }}', 'value', {{ column }}){% endfor %}
    ))
{%- endmacro %}


{% macro spark__frame_before(length) -%}
    range between {{ length }} preceding and 1 preceding
{%- endmacro %}


{# `not in` would send the whole list to the driver, and from there to every executor. #}
{% macro spark__not_among(value, query) -%}
    not exists (select 1 from ({{ query }}) as listed (listed_value) where listed.listed_value = {{ value }})
{%- endmacro %}


{#
    One window over all rows would run in one task. So each hour is numbered by itself, from the
    count of the hours before it. Without a time, a hash of the id stands in for the hour.
#}
{% macro spark__place_in_time(rows) -%}
    {%- set part = 'floor(%s.occurred_second / 3600)' if fraudhouse.settings().time else 'pmod(hash(%s.transaction_id), 4096)' -%}
    row_number() over (partition by {{ part | format(rows) }} order by {{ rows }}.occurred_second, {{ rows }}.transaction_id) + (
        select max(parts.rows_before)
        from (
            select part, sum(row_count) over (order by part) - row_count as rows_before
            from (select {{ part | format('counted') }} as part, count(*) as row_count from {{ rows }} as counted group by 1)
        ) as parts
        where parts.part = {{ part | format(rows) }}
    )
{%- endmacro %}


{# fraudhouse.run.spark.scoring sorts what the executors read. #}
{% macro spark__stored_in_order_of(column) -%}
{%- endmacro %}


{% macro spark__refuse(message) -%}
    raise_error({{ message }})
{%- endmacro %}


{# Each use of a view plans and runs its joins anew, so those that many models read are tables. #}
{% materialization fh_view, adapter='spark' %}
    {% set is_shared = model.name in ('fh_active_transactions', 'fh_active_label_events', 'fh_new_scores') %}
    {% set relation = this.incorporate(type='table' if is_shared else 'view') %}
    {% do fraudhouse.before_building() %}
    {% call statement('main') %}create {{ relation.type }} {{ relation }} as {{ sql }}{% endcall %}
    {{ return(fraudhouse.after_building(relation)) }}
{% endmaterialization %}


{# A build on Spark always runs whole. So one view stands for the log, and spares a write for each table. #}
{% macro spark__start_append_log() -%}
{%- endmacro %}

{% macro spark__log_append(relation, committed) -%}
{%- endmacro %}

{% macro append_log_as_a_view(committed) -%}
    create view {{ fraudhouse.append_log() }} (model_name, row_count) as
    {%- for name in fraudhouse.history_models() if name != 'fh_runs' %}
    {{ 'union all' if not loop.first }} select '{{ name }}', 0
    union all select '{{ name }}', 1 from {{ fraudhouse.place_of(name) }} where run_id > {{ committed }}
    {%- endfor %}
{%- endmacro %}


{#
    fraudhouse.run.spark has removed the files of a run that did not commit, and has entered the
    stored tables in this session's catalog. No model is built twice in a run, so the run's number
    needs no join.
#}
{% macro spark__append_history(relation, new_rows, committed) %}
    {% if model.name == 'fh_runs' %}
        {% do run_query(fraudhouse.append_log_as_a_view(committed)) %}
    {% endif %}
    {% set rows = 'select *, ' ~ (committed + 1) ~ ' as run_id from (' ~ sql ~ '\n)' %}
    {% if load_cached_relation(relation) is none %}
        {% set write = 'create table ' ~ relation ~ " location '../history/" ~ relation.identifier ~ "' as" %}
    {% else %}
        {% set write, present = 'insert into ' ~ relation ~ ' by name', fraudhouse.stored_column_names(model.name) %}
        {% for column in run_query('describe query ' ~ rows) if column[0] not in present %}
            {% do run_query('alter table ' ~ relation ~ ' add column ' ~ adapter.quote(column[0]) ~ ' ' ~ column[1]) %}
        {% endfor %}
    {% endif %}
    {% call statement('main') %}{{ write }} {{ rows }}{% endcall %}
{% endmacro %}
