-- One row per run and expectation.
{{ fraudhouse.history() }}

select
    table_name,
    expectation,
    column_name,
    success,
    observed
from {{ ref('fraudhouse', 'fh_audit') }}
where expectation is not null
