{# Keeps the rows, or the labels, that no unload has taken away. #}
{% macro not_withdrawn(row_id, part='row') -%}
    {%- set withdrawn -%}
        select withdrawn.row_id from {{ ref('fraudhouse', 'fh_withdrawn') }} as withdrawn
        where withdrawn.part = '{{ part }}'
    {%- endset -%}
    {{ fraudhouse.not_among(row_id, withdrawn) }}
{%- endmacro %}


{# A row's number is its load's times 2^32, plus its line. #}
{% macro load_of(row_id) -%}
    cast(floor({{ row_id }} / 4294967296) as integer)
{%- endmacro %}


{% macro line_of(row_id) -%}
    {{ row_id }} % 4294967296
{%- endmacro %}


{#
    When a changed setting gives stored transactions other values, that run appends all of them
    again, as a new edition. This is the run that the committed edition begins at, or 0.
#}
{% macro stored_edition() %}
    {% set key = 'fh_edition_' ~ invocation_id %}
    {% if execute and key not in graph %}
        {% set changes = fraudhouse.stored('fh_column_changes', {'run_id': 'integer', 'rows_changed': 'bigint'}) %}
        {% set latest = run_query('select coalesce(max(run_id), 0) from ' ~ changes ~ ' as changes where rows_changed > 0') %}
        {% do graph.update({key: latest[0][0] | int}) %}
    {% endif %}
    {{ return(graph[key] if execute else 0) }}
{% endmacro %}


{# The same, with this run's changes. #}
{% macro edition() %}
    {{ return((fraudhouse.built_value('fh_column_changes', 'max(case when rows_changed > 0 then run_id end)') or 0) | int) }}
{% endmacro %}


{# A subquery of the committed transactions that no unload has taken away. #}
{% macro stored_transactions(columns) -%}
    (
        select * from {{ fraudhouse.stored(
            'fh_transactions', dict(columns, row_id='bigint'), 'run_id >= ' ~ fraudhouse.stored_edition()
        ) }} as transactions
        where {{ fraudhouse.not_withdrawn('transactions.row_id') }}
    )
{%- endmacro %}


{# Each column whose definition changed in this run, and how: new, repointed or reread. #}
{% macro changed_columns() %}
    {% set relation, changed = ref('fraudhouse', 'fh_changed_columns'), {} %}
    {% if execute and load_relation(relation) %}
        {% for row in run_query('select column_name, change from ' ~ relation ~ " where change not in ('first', 'dropped')") %}
            {% do changed.update({row[0]: row[1]}) %}
        {% endfor %}
    {% endif %}
    {{ return(changed) }}
{% endmacro %}


{# Changes with the SQL of the user's model, and of every model that it is made from. #}
{% macro users_model_checksum() %}
    {% set found = namespace(ids=['model.fraudhouse.fh_source'], checksums=[]) %}
    {% for depth in range(100) if execute and found.ids %}
        {% set parents = [] %}
        {% for id in found.ids %}
            {% do parents.extend(graph.nodes[id].depends_on.nodes or []) %}
        {% endfor %}
        {% set found.ids = [] %}
        {% for id in parents | unique if id.startswith('model.') and not id.startswith('model.fraudhouse.') %}
            {% do found.ids.append(id) %}
            {% do found.checksums.append(graph.nodes[id].checksum.checksum) %}
        {% endfor %}
    {% endfor %}
    {{ return(local_md5(found.checksums | unique | sort | join) if found.checksums else '') }}
{% endmacro %}


{# Whether a line's file is not held. #}
{% macro not_held(load_id) -%}
    {{ fraudhouse.not_among(load_id, 'select held.load_id from ' ~ ref('fraudhouse', 'fh_held_files') ~ ' as held') }}
{%- endmacro %}


{# The money that a transaction puts at stake: none unless it was approved and is no credit. #}
{% macro money_at_stake(rows) -%}
    case when {{ rows }}.status = 'approved' and {{ rows }}.amount > 0 then {{ rows }}.amount else 0 * {{ rows }}.amount end
{%- endmacro %}


{#
    Which of the servers' sources (served, posted, review) have a load: in this run, or `ever`.
    Models leave out their SQL for the others, so a project without a server does not pay for it.
    Only a model after `fh_new_loads` may ask.
#}
{% macro store_sources(ever=false) %}
    {% set key, new_loads = 'fh_store_sources_' ~ invocation_id, fraudhouse.stored_relation('fh_new_loads') %}
    {% if new_loads and key not in graph %}
        {% set found = run_query(
            'select source, max(is_new) from (select source, 1 as is_new from ' ~ new_loads
            ~ ' union all select source, 0 from ' ~ fraudhouse.stored('fh_loads', {'source': 'string'}) ~ ' as stored) as loads'
            ~ " where source in ('served', 'posted', 'review') group by source"
        ) %}
        {% do graph.update({key: dict(zip(found.columns[0].values(), found.columns[1].values() | map('int')))}) %}
    {% endif %}
    {{ return((graph[key] if new_loads else {}).items() | selectattr(1, 'ge', 0 if ever else 1) | map('first') | list) }}
{% endmacro %}


{# Whether a load brought payments from `fraudhouse serve`. #}
{% macro is_served(load_id) -%}
    {%- if 'served' in fraudhouse.store_sources(ever=true) -%}
        {%- set stored = fraudhouse.stored('fh_loads', {'load_id': 'integer', 'source': 'string'}) -%}
        {{ load_id }} in (
            select served.load_id
            from (
                select load_id, source from {{ fraudhouse.place_of('fh_new_loads') }}
                union all
                select load_id, source from {{ stored }} as stored_loads
            ) as served
            where served.source = 'served'
        )
    {%- else -%}
        false
    {%- endif -%}
{%- endmacro %}
