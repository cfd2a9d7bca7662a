-- One row per version of a file that was seen, with what became of its rows. A held file comes
-- up in every run, but is listed only once.
{{ fraudhouse.history() }}
{%- set columns = dict.fromkeys(['source', 'path', 'content_hash', 'held_reason', 'held_under'], 'string') %}

with counts as (
    select
        load_id,
        count(*) as rows_read,
        count(*) filter (where outcome = 'new') as rows_new,
        count(*) filter (where outcome in ('repeated', 'folded')) as rows_repeated,
        count(*) filter (where outcome = 'skipped') as rows_skipped,
        count(reason) as rows_rejected,
        -- These get another try if the load that they differ from is withdrawn.
        count(*) filter (
            where outcome in ('conflict', 'folded') and {{ fraudhouse.load_of('stored_row_id') }} <> load_id
        ) as rows_conflicting
    from {{ ref('fraudhouse', 'fh_row_outcomes') }}
    group by load_id
),

amendments as (
    select
        load_id,
        count(*) as rows_amended
    from {{ ref('fraudhouse', 'fh_amendments') }}
    where run_id > {{ fraudhouse.last_commit().run }}
    group by load_id
),

listed as (
    select distinct * from {{ fraudhouse.stored('fh_loads', columns) }} as earlier
)

select
    loads.load_id,
    loads.source,
    loads.path,
    this_run.started_at as loaded_at,
    {%- for count in ('read', 'new', 'repeated', 'skipped', 'rejected', 'conflicting') %}
    coalesce(counts.rows_{{ count }}, 0) as rows_{{ count }},
    {%- endfor %}
    coalesce(amendments.rows_amended, 0) as rows_amended,
    held.held_reason,
    held.held_under,
    loads.is_accepted,
    loads.is_reread,
    loads.currency_sign,
    loads.is_really_utf8,
    loads.stamp,
    loads.content_hash,
    case when held.load_id is null then loads.copy_of end as copy_of,
    loads.model_days,
    loads.table_span,
    loads.table_window,
    loads.store_position,
    loads.loss,
    case
        when loads.load_id = max(loads.load_id) over ()
            then (select max(carriers.memory) from {{ ref('fraudhouse', 'fh_new_loads') }} as carriers)
    end as memory
from {{ ref('fraudhouse', 'fh_new_loads') }} as loads
cross join {{ ref('fraudhouse', 'fh_settings') }} as this_run
left join counts on loads.load_id = counts.load_id
left join amendments on loads.load_id = amendments.load_id
left join {{ ref('fraudhouse', 'fh_held_files') }} as held on loads.load_id = held.load_id
left join listed
    on
        loads.source = listed.source
        and loads.path = listed.path
        and loads.content_hash = listed.content_hash
        and listed.held_reason is not null
        and held.load_id is not null
        and held.held_under is not distinct from listed.held_under
where listed.path is null
