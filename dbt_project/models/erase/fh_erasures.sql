-- One row per run that removed rows for good, with how far it came. `fh_new_loads` removes them.
{{ fraudhouse.history() }}
-- depends_on: {{ ref('fraudhouse', 'fh_new_loads') }}

select
    forgotten,
    withdrawn_run_id,
    expired_second,
    forgotten <> erased_forgotten as has_forgotten
from {{ ref('fraudhouse', 'fh_purge_scope') }}
where
    forgotten <> erased_forgotten
    or withdrawn_run_id is distinct from erased_withdrawn_run_id
    or expired_second is distinct from erased_expired_second
