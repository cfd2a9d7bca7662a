-- One row per definition that a stored column has had, with what reading history again by it did.
{{ fraudhouse.history() }}
{%- set settings = fraudhouse.settings() %}
{%- set changed = fraudhouse.changed_columns() %}
{%- set reread = ref('fraudhouse', 'fh_reread_transactions') %}
{%- set lines = ref('fraudhouse', 'fh_new_transactions') %}

with effects as (
    select
        cast(null as string) as column_name,
        cast(0 as bigint) as rows_changed,
        cast(0 as bigint) as rows_missing,
        cast(null as bigint) as missing_until_second
    where false
    {%- for column, change in changed.items() if column in settings.stored_columns %}
    {#- What is only read anew keeps its stored value where the file is gone, so nothing is missing. #}
    {%- set is_missing = 'false' if change == 'reread' else 'not has_' ~ column %}
    union all
    select
        '{{ column }}',
        count(*) filter (where {{ column }} is distinct from old_{{ column }}),
        count(*) filter (where {{ is_missing }}),
        max(occurred_second) filter (where {{ is_missing }})
    from {{ reread }}
    {%- if change == 'repointed' and column.endswith('_id') and column[:-3] in settings.entities %}
    -- A column that was only renamed still brings the ids that are stored. A served payment may
    -- never be in a file, and keeps the id that it has.
    having
        case
            when
                bool_and(has_{{ column }} or is_served)
                or bool_or(old_{{ column }} in (select lines.{{ column }} from {{ lines }} as lines))
                then true
            else {{ fraudhouse.refuse(
                "The entity `" ~ column[:-3] ~ "` now points at other columns, and some stored transactions"
                ~ " cannot be read again, because their files are gone or lack those columns. One "
                ~ column[:-3] ~ " would count as two. Put the files back, set the entity back, or add the new"
                ~ " columns as an entity with another name. Nothing was changed."
            ) }}
        end
    {%- endif %}
    {%- endfor %}
)

select
    changed.column_name,
    changed.source_columns,
    changed.reading,
    changed.change,
    coalesce(effects.rows_changed, 0) as rows_changed,
    coalesce(effects.rows_missing, 0) as rows_missing,
    effects.missing_until_second
from {{ ref('fraudhouse', 'fh_changed_columns') }} as changed
left join effects on changed.column_name = effects.column_name
