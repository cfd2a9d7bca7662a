-- One row per edge into a row from one of the latest rows before it, within the time window.
{%- set graph = fraudhouse.settings().graph %}
{%- set window = ref('fraudhouse', 'fh_window') %}

with seconds as (
    select
        node,
        occurred_second,
        min(node) over (partition by occurred_second) as first_node
    from {{ window }}
    where {{ fraudhouse.needs_edges('occurred_second') }}
),

wanted as (
    select
        *,
        {{ fraudhouse.each_up_to('least(first_node - 1, ' ~ graph.time_neighbours ~ ')') }} as step
    from seconds
)

select
    earlier.node as source_node,
    wanted.node as target_node,
    'time' as relation,
    cast(wanted.step as integer) as step
from wanted
inner join {{ window }} as earlier on wanted.first_node - wanted.step = earlier.node
where wanted.occurred_second - earlier.occurred_second <= {{ graph.time_window_seconds }}
{{ fraudhouse.stored_in_order_of('target_node') }}
