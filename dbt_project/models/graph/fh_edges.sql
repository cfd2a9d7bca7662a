-- One row per edge and relation of this run, from an earlier transaction to a later one.
{{ config(materialized='fh_view') }}

select
    earlier.transaction_id as source_id,
    later.transaction_id as target_id,
    edges.relation,
    later.occurred_second - earlier.occurred_second as seconds_apart
from {{ ref('fraudhouse', 'fh_node_edges') }} as edges
inner join {{ ref('fraudhouse', 'fh_window') }} as earlier on edges.source_node = earlier.node
inner join {{ ref('fraudhouse', 'fh_window') }} as later on edges.target_node = later.node
