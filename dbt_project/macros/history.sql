{#
    Append-only tables.

    Each row carries the run that wrote it. A run counts once `fh_runs` holds its number, which
    is the last write before publishing. Rows of a run that never got there are removed by the
    next one, so a build that fails or is killed leaves no trace in any history table.
#}

{# Starts a history model. Its query returns the rows to add, without `run_id`. #}
{% macro history() %}
    {{- config(materialized='fh_history') -}}
    {%- do ref('fraudhouse', 'fh_settings') -%}
    {%- if execute and model.resource_type == 'model' and config.get('materialized') != 'fh_history' -%}
        {{ exceptions.raise_compiler_error(
            model.name ~ " keeps history, and `materialized: " ~ config.get('materialized')
            ~ "` would replace it. Remove that config from the fraudhouse models in dbt_project.yml."
        ) }}
    {%- endif -%}
{% endmacro %}


{# Where a model of the package is stored. Unlike `ref`, this may name a model further on. #}
{% macro place_of(name) %}
    {% set node = graph.nodes['model.fraudhouse.' ~ name] if execute else model %}
    {{ return(api.Relation.create(node.get('database'), node.schema, node.alias)) }}
{% endmacro %}


{# A history table as it is before this run appends to it, or none if it does not exist yet. #}
{% macro stored_relation(name) %}
    {{ return(load_relation(fraudhouse.place_of(name)) if execute else none) }}
{% endmacro %}


{# A value of a one-row model, to write into SQL. None where the model has not been built. #}
{% macro built_value(name, column) %}
    {% set relation = ref('fraudhouse', name) %}
    {% set found = run_query('select ' ~ column ~ ' from ' ~ relation) if execute and load_relation(relation) else [] %}
    {{ return(found[0][0] if found else none) }}
{% endmacro %}


{# Goes up when a release stores history in a way that the releases before it would misread. #}
{% macro format_version() %}
    {{- return(2) -}}
{% endmacro %}


{# `fh_settings` asks for this before anything is written, which is when a newer format is refused. #}
{% macro last_commit() %}
    {% set key, runs = 'fh_commit_' ~ invocation_id, fraudhouse.stored_relation('fh_runs') %}
    {% if execute and key not in graph %}
        {% set latest = 'select coalesce(max(run_id), 0), coalesce(max(format_version), 0) from ' ~ runs %}
        {% set run, format = run_query(latest)[0] if runs else (0, 0) %}
        {% if format > fraudhouse.format_version() %}
            {{ exceptions.raise_compiler_error(
                "FraudhouseError: This warehouse has format " ~ format ~ ", and this fraudhouse reads formats up to "
                ~ fraudhouse.format_version() ~ ". Nothing was changed. Upgrade fraudhouse and its dbt package."
            ) }}
        {% endif %}
        {% do graph.update({key: {'run': run | int, 'format': format | int}}) %}
    {% endif %}
    {{ return(graph[key] if execute else {'run': 0, 'format': 0}) }}
{% endmacro %}


{% macro history_models() %}
    {% set nodes = graph.nodes.values() if execute else [] %}
    {{ return(nodes | selectattr('config.materialized', 'equalto', 'fh_history') | map(attribute='name') | list) }}
{% endmacro %}


{# Where each history model notes its append, so that `fh_runs` can tell that none was left out. #}
{% macro append_log() %}
    {{- return(fraudhouse.place_of('fh_settings').incorporate(path={'identifier': 'fh_appends'})) -}}
{% endmacro %}


{% macro start_append_log() %}
    {{- return(adapter.dispatch('start_append_log', 'fraudhouse')()) -}}
{% endmacro %}

{% macro default__start_append_log() %}
    create or replace table {{ fraudhouse.append_log() }} (model_name string, row_count bigint)
{% endmacro %}


{#
    A subquery of what earlier runs committed to a history table, for the models before it in the
    flow. `columns` maps names to types; a column that is not stored yet reads as null.
#}
{% macro stored(name, columns, where='true') -%}
    {%- set present = fraudhouse.stored_column_names(name) -%}
    (
        select
            {%- for column, type in columns.items() %}
            {{ column if column in present else 'cast(null as ' ~ type ~ ') as ' ~ column }}{{ ',' if not loop.last }}
            {%- endfor %}
        {% if present -%}
        from {{ fraudhouse.place_of(name) }} where run_id <= {{ fraudhouse.last_commit().run }} and {{ where }}
        {%- else -%}
        where false
        {%- endif %}
    )
{%- endmacro %}


{# Asked once, and again when the table has been appended to. #}
{% macro stored_column_names(name) %}
    {% set known = graph.setdefault('fh_columns_' ~ invocation_id, {}) if execute else {name: []} %}
    {% if name not in known %}
        {% set relation = fraudhouse.stored_relation(name) %}
        {% set names = run_query('select * from ' ~ relation ~ ' limit 0').column_names if relation else [] %}
        {% do known.update({name: names}) %}
    {% endif %}
    {{ return(known[name] | list) }}
{% endmacro %}


{% materialization fh_history, default %}
    {% set relation = this.incorporate(type='table') %}
    {% set committed = fraudhouse.last_commit().run %}
    {% set new_rows %}
        select new_rows.*, this_run.run_id
        from ({{ sql }}
        ) as new_rows
        cross join {{ ref('fraudhouse', 'fh_settings') }} as this_run
        where this_run.run_id > {{ committed }}
    {% endset %}

    {{ run_hooks(pre_hooks) }}
    {{ adapter.dispatch('append_history', 'fraudhouse')(relation, new_rows, committed) }}
    {% do graph.get('fh_columns_' ~ invocation_id, {}).pop(model.name, none) %}
    {{ adapter.dispatch('log_append', 'fraudhouse')(relation, committed) }}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% macro default__log_append(relation, committed) %}
    {% call statement('log_append') %}
        insert into {{ fraudhouse.append_log() }}
        select '{{ model.name }}', count(*) from {{ relation }} where run_id > {{ committed }}
    {% endcall %}
{% endmacro %}

{% macro default__append_history(relation, new_rows, committed) %}
    {% if load_cached_relation(relation) is none %}
        {% call statement('main') %}
            create table {{ relation }} as {{ new_rows }}
        {% endcall %}
    {% else %}
        {# A new role adds a column. One that is given up stays, and is null from then on. #}
        {% set missing %}
            select column_name, column_type from (describe {{ new_rows }})
            where column_name not in (select column_name from (describe {{ relation }}))
        {% endset %}
        {% set missing = run_query(missing) %}
        {% call statement('main') %}
            {% for column in missing %}
                alter table {{ relation }} add column {{ adapter.quote(column[0]) }} {{ column[1] }};
            {% endfor %}
            delete from {{ relation }} where run_id > {{ committed }};
            insert into {{ relation }} by name {{ new_rows }}
        {% endcall %}
    {% endif %}
{% endmacro %}


{#
    The least number in a column among this run's rows of a table, as a literal. An engine can
    skip the rest of history by a literal, where a subquery leaves it joining all of it first.
#}
{% macro least_of_this_run(column, name) -%}
    {%- set table, run = ref('fraudhouse', name), ref('fraudhouse', 'fh_settings') -%}
    {%- set sql = 'select min(' ~ column ~ ') from ' ~ table ~ ' where run_id = (select run_id from ' ~ run ~ ')' -%}
    {%- set least = run_query(sql)[0][0] if fraudhouse.stored_relation(name) else none -%}
    {{ return('cast(null as integer)' if least is none else least | int) }}
{%- endmacro %}
