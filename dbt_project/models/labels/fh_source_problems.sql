-- One row per thing about the sources that needs a person, with the next step. `subject` stays the
-- same for as long as the problem lasts.
{{ config(materialized='fh_view') }}

select
    'held file' as kind,
    cast(load_id as string) as subject,
    path || ' is held, and none of its rows is loaded. ' || held_reason
    || ' If the file is right, run `fraudhouse accept ' || cast(load_id as string) || '`.' as problem
from {{ ref('fraudhouse', 'fh_mart_loads') }}
where is_held and source not in ('served', 'review')
union all
select
    'unreadable store' as kind,
    path as subject,
    held_reason as problem
from {{ ref('fraudhouse', 'fh_held_files') }}
where source in ('served', 'review')
union all
select
    'lost store' as kind,
    cast(load_id as string) as subject,
    loss || ' Once that is settled, `fraudhouse unload ' || cast(load_id as string) || '` ends this notice.' as problem
from {{ ref('fraudhouse', 'fh_loads') }}
where
    loss is not null
    and loaded_at > (
        select this_run.started_at - interval 7 day from {{ ref('fraudhouse', 'fh_settings') }} as this_run
    )
    and load_id not in (select withdrawals.load_id from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals)
union all
select
    'waiting labels' as kind,
    source || ' ' || outcome_text as subject,
    cast(labels as string) || ' label(s) from ' || source || ' wait, because the meaning of "' || outcome_text
    || '" is not known. Map it to fraud, genuine or ignore under '
    || case when source = 'transactions' then '`label_values`.' else '`values` in that feed.' end as problem
from {{ ref('fraudhouse', 'fh_waiting_labels') }}
union all
select
    'unknown status' as kind,
    reason as subject,
    cast(count(*) as string) || ' row(s) are not loaded: ' || reason || '. Map it to approved, declined, refund'
    || ' or ignore under `status_values`, and the next build reads their files again.' as problem
from {{ ref('fraudhouse', 'fh_rejected_rows') }}
where
    outcome = 'unknown status'
    and load_id not in (select withdrawals.load_id from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals)
    and run_id >= (
        select max(changes.run_id) from {{ ref('fraudhouse', 'fh_column_changes') }} as changes
        where changes.column_name = 'status'
    )
group by reason
