-- One row per recent payment attempt, with all that a rule can read of it. The table is bounded,
-- so that trying a rule stays quick. Mature rows have their own share, to measure a rule on.
{{ config(materialized='fh_view') }}
{%- set names = (fraudhouse.settings().rule_inputs or {}) | list %}
{%- set label = 'case when transactions.is_mature then ' ~ fraudhouse.measured_label('scores') ~ ' end as is_fraud' %}
{%- set inputs = fraudhouse.rule_inputs(names, 'latest', fraudhouse.due_scored(), [label]) %}

with latest as (
    select * from {{ fraudhouse.rule_input_payments() }} as payments
)

select * from {{ inputs if names else 'latest' }} as inputs
