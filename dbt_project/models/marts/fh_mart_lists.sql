-- One row per list in the settings and origin of its entries.
{{ config(materialized='fh_view') }}

select
    list_name,
    entity,
    origin,
    entries,
    read_at,
    snapshot
from {{ ref('fraudhouse', 'fh_list_changes') }}
where
    step = 0
    and (
        false
        {%- for name, list in (fraudhouse.settings().lists or {}).items() %}
        or (list_name = '{{ name }}' and entity = '{{ list.entity }}')
        {%- endfor %}
    )
qualify row_number() over (partition by list_name, origin order by run_id desc) = 1
