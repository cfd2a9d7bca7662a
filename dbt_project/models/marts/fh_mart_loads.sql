-- One row per file that was loaded. A file that was only touched is not listed again.
{{ config(materialized='fh_view') }}

{%- set loads = ref('fraudhouse', 'fh_loads') %}

select
    loads.load_id,
    loads.source,
    loads.path,
    loads.loaded_at,
    coalesce(originals.rows_read, loads.rows_read) as rows_read,
    loads.rows_new,
    coalesce(originals.rows_read, loads.rows_repeated) as rows_repeated,
    loads.rows_rejected,
    loads.copy_of,
    exists(
        select 1 from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals
        where withdrawals.load_id = coalesce(loads.copy_of, loads.load_id)
    ) as is_withdrawn,
    loads.run_id
from {{ loads }} as loads
left join {{ loads }} as originals on loads.copy_of = originals.load_id
qualify
    loads.copy_of is null
    or row_number() over (partition by loads.source, loads.path, loads.content_hash order by loads.load_id) = 1
