-- One row per PCA basis. There is a second only if the numeric columns or the grid change.
{{ fraudhouse.history() }}

select
    definition,
    basis
from {{ ref('fraudhouse', 'fh_basis_fit') }}
where is_new
