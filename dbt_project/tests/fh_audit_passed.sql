-- The gate: while an expectation fails, no score is appended and nothing is published.
select
    table_name,
    column_name,
    expectation,
    observed
from {{ ref('fraudhouse', 'fh_audit') }}
where not success
