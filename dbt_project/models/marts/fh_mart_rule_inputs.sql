-- One row per recent payment attempt, with all that a rule can read of it. The table is bounded,
-- because every build publishes it anew. Mature rows have their own share, to measure a rule on.
{{ config(materialized='fh_view') }}
{%- set names = (fraudhouse.settings().rule_inputs or {}) | list %}
{%- set rows = [100000, 2500000 // (names | length or 1)] | min %}
{%- set label = 'case when transactions.is_mature then ' ~ fraudhouse.measured_label('scores') ~ ' end as is_fraud' %}
{%- set inputs = fraudhouse.rule_inputs(names, 'latest', fraudhouse.scored_transactions(), [label]) %}

with latest as (
    {%- for is_mature in ('true', 'false') %}
    {{ 'union all' if not loop.first }}
    (
        select
            *,
            {{ is_mature }} as is_mature
        from {{ ref('fraudhouse', 'fh_active_transactions') }} as transactions
        where status <> 'refund' and {{ fraudhouse.is_mature('transactions.occurred_at') }} = {{ is_mature }}
        order by occurred_second desc, row_id desc
        limit {{ rows }}
    )
    {%- endfor %}
)

select * from {{ inputs if names else 'latest' }} as inputs
