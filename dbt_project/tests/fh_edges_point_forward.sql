-- An edge from the same second or a later one would let a score see the future.
select
    relation,
    seconds_apart
from {{ ref('fraudhouse', 'fh_edges') }}
where seconds_apart <= 0
