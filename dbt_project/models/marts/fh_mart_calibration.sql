-- One row per model version, kind of score and band of probability, over mature labelled rows.
{{ config(materialized='fh_view') }}

select
    model_version,
    score_kind,
    probability_from,
    probability_to,
    cast(sum(days.transactions) as bigint) as transactions,
    round(sum(days.expected_frauds), 4) as expected_frauds,
    cast(sum(days.frauds) as bigint) as frauds,
    round(sum(days.expected_frauds) / sum(days.transactions), 8) as mean_probability,
    sum(days.frauds) / sum(days.transactions) as fraud_rate
from {{ fraudhouse.published('daily_calibration') }} as days
group by model_version, score_kind, probability_from, probability_to
