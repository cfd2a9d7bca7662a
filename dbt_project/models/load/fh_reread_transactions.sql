-- One row per stored transaction, if this run changed a column's definition: its values as they
-- are read now. `has_<column>` is false where its file is gone or lacks the column.
{{ config(materialized='ephemeral') }}
{%- set types = fraudhouse.settings().stored_columns or {} %}
{%- set changed = fraudhouse.changed_columns() %}
{%- set columns = changed | select('in', types) | list %}
{%- set in_history = fraudhouse.stored_column_names('fh_transactions') if columns else [] %}
{%- set stored_types = dict(dict.fromkeys(in_history, 'string'), **dict(types, occurred_second='bigint')) %}

with first_lines as (
    select
        stored_row_id,
        min(row_id) as row_id
    from {{ ref('fraudhouse', 'fh_row_outcomes') }}
    where outcome in ('repeated', 'folded') and is_sound and (
        occurred_second = original_second or {{ fraudhouse.is_served(fraudhouse.load_of('stored_row_id')) }}
    )
    group by stored_row_id
)

select
    {%- for column in columns %}
    {%- set was_read = "coalesce(instr(loads.absent_columns, ',%s,') = 0, false)" | format(column) %}
    {#- A category and a kept column of one name hold the same text. #}
    {%- set twin = {'cat': 'keep_', 'keep': 'cat_'}.get(column.split('_')[0], '?') ~ column.partition('_')[2] %}
    {%- set has_twin = changed[column] == 'new' and twin in in_history and twin not in changed %}
    {{ 'true' if has_twin else was_read }} as has_{{ column }},
    stored.{{ column }} as old_{{ column }},
    case
        {%- if column == 'status' and changed[column] != 'new' %}
        -- A table's row that has moved on to a later span no longer tells how the attempt ended.
        when loads.table_span is not null and loads.content_hash <> first_loads.content_hash then stored.status
        {%- endif %}
        when {{ was_read }} then lines.{{ column }}
        {%- if has_twin %}
        else stored.{{ twin }}
        {%- elif changed[column] != 'repointed' or not column.startswith(('num_', 'cat_')) %}
        else stored.{{ column }}
        {%- endif %}
    end as {{ column }},
    {%- endfor %}
    {{ fraudhouse.is_served(fraudhouse.load_of('stored.row_id')) }} as is_served,
    stored.occurred_second,
    stored.row_id
from {{ fraudhouse.stored_transactions(stored_types) }} as stored
left join first_lines on stored.row_id = first_lines.stored_row_id
left join {{ ref('fraudhouse', 'fh_new_transactions') }} as lines on first_lines.row_id = lines.row_id
left join {{ ref('fraudhouse', 'fh_new_loads') }} as loads on lines.load_id = loads.load_id
left join {{ ref('fraudhouse', 'fh_stored_loads') }} as first_loads
    on {{ fraudhouse.load_of('stored.row_id') }} = first_loads.load_id
where {{ 'true' if columns else 'false' }}
