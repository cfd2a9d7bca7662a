-- One row per edge into a row from one of its nearest in PCA space, among the latest rows of its
-- grid cell and no further than tau.
{%- set graph = fraudhouse.settings().graph %}
{%- set basis = fraudhouse.basis() %}
{%- set axes = [] %}
{%- for _ in basis.components %}{% do axes.append('row__pca_' ~ loop.index) %}{% endfor %}

with measured as (
    select
        source_node,
        target_node,
        0{% for axis in axes %} + {{ axis }}_apart * {{ axis }}_apart{% endfor %} as squared_distance
    from {{ fraudhouse.latest_sharing(ref('fraudhouse', 'fh_nodes'), 'cell', graph.pca_candidates, axes) }} as pairs
),

ranked as (
    select
        source_node,
        target_node,
        row_number() over (partition by target_node order by squared_distance asc, source_node desc) as step
    from measured
    where squared_distance <= {{ fraudhouse.double_literal(basis.tau ** 2) }}
)

select
    source_node,
    target_node,
    'pca' as relation,
    cast(step as integer) as step
from ranked
where step <= {{ graph.pca_neighbours }}
{{ fraudhouse.stored_in_order_of('target_node') }}
