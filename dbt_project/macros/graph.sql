{# Half the lookback, so that the GAT's two hops together stay within it. #}
{% macro edge_reach_seconds() %}
    {{ return(fraudhouse.settings().lookback_seconds // 2) }}
{% endmacro %}


{# Whether a row needs edges, or with `reach` lies no further than that before those which do. #}
{% macro needs_edges(second, reach=0) -%}
    {%- set plan = ref('fraudhouse', 'fh_plan') -%}
    {%- if fraudhouse.settings().time -%}
    {{ second }} >= (
        select targets_from_second - {{ reach }} - case when follows_two_edges then {{ fraudhouse.edge_reach_seconds() }} else 0 end
        from {{ plan }}
    )
    {%- else -%}
    false
    {%- endif -%}
{%- endmacro %}


{#
    Each row of `rows` with the `cap` latest rows of earlier seconds that share its `key`.
    Rows are numbered per key and joined on that number, so a huge key stays linear.
#}
{% macro latest_sharing(rows, key, cap, carried=[]) -%}
    (
        with numbered as (
            select
                node,
                occurred_second,
                {%- for column in carried %}
                {{ column }},
                {%- endfor %}
                {{ key }} as shared,
                row_number() over (partition by {{ key }} order by occurred_second, node) as place,
                rank() over (partition by {{ key }} order by occurred_second) - 1 as earlier_rows
            from {{ rows }}
            where {{ key }} is not null and {{ fraudhouse.needs_edges('occurred_second', fraudhouse.edge_reach_seconds()) }}
        ),

        wanted as (
            select *, {{ fraudhouse.each_up_to('least(earlier_rows, ' ~ cap ~ ')') }} as step
            from numbered
            where {{ fraudhouse.needs_edges('occurred_second') }}
        )

        select
            {%- for column in carried %}
            wanted.{{ column }} - numbered.{{ column }} as {{ column }}_apart,
            {%- endfor %}
            numbered.node as source_node,
            wanted.node as target_node,
            cast(wanted.step as integer) as step
        from wanted
        inner join numbered
            on wanted.shared = numbered.shared and wanted.earlier_rows + 1 - wanted.step = numbered.place
        where wanted.occurred_second - numbered.occurred_second <= {{ fraudhouse.edge_reach_seconds() }}
    )
{%- endmacro %}


{# The PCA basis in force. It is written into the SQL as numbers, which is faster than a join. #}
{% macro basis() %}
    {% set found = fraudhouse.built_value('fh_basis_fit', 'basis') %}
    {{ return(fromjson(found) if found else {'inputs': [], 'components': [[]], 'grid': [], 'tau': 0}) }}
{% endmacro %}


{# A number that both engines read as a double, not as a decimal. #}
{% macro double_literal(value) -%}
    {{ '%.17e' | format(value) }}
{%- endmacro %}


{# Adds up `prefix`1..n times their weights, in halves: a flat sum of 1,000 terms nests too deep. #}
{% macro weighted_sum(prefix, weights, first=1) -%}
    {%- set half = weights | length // 2 -%}
    {%- if half -%}
    ({{ fraudhouse.weighted_sum(prefix, weights[:half], first) }} + {{ fraudhouse.weighted_sum(prefix, weights[half:], first + half) }})
    {%- else -%}
    {{ prefix ~ first ~ ' * ' ~ fraudhouse.double_literal(weights[0]) if weights else 0 }}
    {%- endif -%}
{%- endmacro %}
