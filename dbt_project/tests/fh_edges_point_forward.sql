-- An edge from the same second or a later one would let a score see the future. Nodes are numbered
-- in the order of time, so a row's latest source speaks for all of them.
{%- set window = ref('fraudhouse', 'fh_window') %}

select latest.target_node
from (
    select
        target_node,
        max(source_node) as source_node
    from {{ ref('fraudhouse', 'fh_node_edges') }}
    group by target_node
) as latest
inner join {{ window }} as earlier on latest.source_node = earlier.node
inner join {{ window }} as later on latest.target_node = later.node
where earlier.occurred_second >= later.occurred_second
