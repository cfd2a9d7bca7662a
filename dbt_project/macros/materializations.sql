{#
    Tables and views that every run makes anew, each in one `create or replace`. dbt's own build
    aside, rename twice and drop, which adds a third to a build that has little to do.
#}

{% materialization fh_table, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {% if model.language == 'sql' %}
        {{ return(fraudhouse.create_or_replace('table')) }}
    {% endif %}
    {% set relation = fraudhouse.make_way_for('table') %}
    {% do fraudhouse.before_building() %}
    {# dbt lets only a materialization itself start Python. dbt-duckdb calls `materialize`. #}
    {% call statement('main', language='python') -%}
{{ compiled_code }}

def materialize(rows, connection):
    import pyarrow.dataset  # Not in a thread of DuckDB's: https://github.com/duckdb/duckdb/issues/6584

    connection.register("model_rows", rows)
    connection.execute({{ ('create or replace table ' ~ relation ~ ' as from model_rows') | tojson }})
    connection.unregister("model_rows")
    {%- endcall %}
    {{ return(fraudhouse.after_building(relation)) }}
{% endmaterialization %}


{% materialization fh_view, default %}
    {{ return(fraudhouse.create_or_replace('view')) }}
{% endmaterialization %}


{% macro create_or_replace(type) %}
    {% set relation = fraudhouse.make_way_for(type) %}
    {% do fraudhouse.before_building() %}
    {% call statement('main', auto_begin=false) -%}
        create or replace {{ type }} {{ relation }} as {{ sql }}
    {%- endcall %}
    {{ return(fraudhouse.after_building(relation)) }}
{% endmacro %}


{% macro make_way_for(type) %}
    {% set existing = load_cached_relation(this) %}
    {% if existing and existing.type != type %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {{ return(this.incorporate(type=type)) }}
{% endmacro %}


{# One statement commits by itself. Only a model with hooks pays for a transaction. #}
{% macro before_building() %}
    {% if pre_hooks or post_hooks %}
        {% do run_hooks(pre_hooks, inside_transaction=false) %}
        {% call statement('begin') %}select 1{% endcall %}
        {% do run_hooks(pre_hooks) %}
    {% endif %}
{% endmacro %}


{% macro after_building(relation) %}
    {% if model.config.persist_docs %}
        {% do persist_docs(relation, model) %}
    {% endif %}
    {% if pre_hooks or post_hooks %}
        {% do run_hooks(post_hooks) %}
        {% do adapter.commit() %}
        {% do run_hooks(post_hooks, inside_transaction=false) %}
    {% endif %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}
