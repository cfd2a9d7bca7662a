{#
    Tables and views that every run makes anew, each in one `create or replace`. dbt's own build
    aside, rename twice and drop, which adds a third to a build that has little to do.
#}

{% materialization fh_table, adapter='duckdb' %}
    {{ return(fraudhouse.create_or_replace('table')) }}
{% endmaterialization %}


{% materialization fh_view, default %}
    {{ return(fraudhouse.create_or_replace('view')) }}
{% endmaterialization %}


{% macro create_or_replace(type) %}
    {% set existing, relation = load_cached_relation(this), this.incorporate(type=type) %}
    {% if existing and existing.type != type %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do run_hooks(pre_hooks) %}
    {% call statement('main') -%}
        create or replace {{ type }} {{ relation }} as {{ sql }}
    {%- endcall %}
    {% do persist_docs(relation, model) %}
    {% do run_hooks(post_hooks) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}
