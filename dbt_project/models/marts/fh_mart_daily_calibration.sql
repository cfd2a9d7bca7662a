-- One row per day, model version, kind of score and band of probability, over mature labelled rows.
{{ config(materialized='fh_view') }}
{%- set bounds = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1] %}

with banded as (
    select
        cast(scores.occurred_at as date) as day,
        scores.model_version,
        scores.score_kind,
        scores.fraud_probability,
        scores.is_fraud,
        {%- for name, offset in (('probability_from', 0), ('probability_to', 1)) %}
        cast(case
            {%- for bound in bounds[1:-1] %}
            when scores.fraud_probability < {{ bound }} then {{ bounds[loop.index0 + offset] }}
            {%- endfor %}
            else {{ bounds[offset - 2] }}
        end as double) as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ fraudhouse.due_scored() }} as scores
    where
        scores.fraud_probability is not null
        and {{ fraudhouse.measured_label('scores') }} is not null
        and {{ fraudhouse.is_mature('scores.occurred_at') }}
)

select
    day,
    model_version,
    score_kind,
    probability_from,
    probability_to,
    count(*) as transactions,
    -- A sum of doubles would depend on the order of the rows.
    cast(sum(cast(fraud_probability as decimal(18, 15))) as double) as expected_frauds,
    count(case when is_fraud then 1 end) as frauds
from banded
group by day, model_version, score_kind, probability_from, probability_to
