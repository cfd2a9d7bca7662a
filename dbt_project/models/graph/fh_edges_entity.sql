-- One row per edge into a row from one of the latest rows that share a card, merchant or the like.
{%- set window = ref('fraudhouse', 'fh_window') %}
{%- set cap = fraudhouse.settings().graph.entity_neighbours %}
-- depends_on: {{ ref('fraudhouse', 'fh_plan') }}

select
    0 as source_node,
    0 as target_node,
    '' as relation,
    0 as step
where false
{%- for entity in fraudhouse.settings().entity_names %}
union all
select
    source_node,
    target_node,
    '{{ entity }}' as relation,
    step
from (
    select * from {{ fraudhouse.latest_sharing(window, entity ~ '_key', cap) }} as pairs
    {{ fraudhouse.stored_in_order_of('target_node') }}
) as edges
{%- endfor %}
