-- One row per day, model version, kind of score and feature.
{{ config(materialized='fh_view') }}
{%- set grain = 'day, model_version, score_kind, feature' %}

with bins as (
    select * from {{ ref('fraudhouse', 'fh_drift_bins') }}
    where
        {{ fraudhouse.is_due('day') }}
        and load_id not in (select withdrawals.load_id from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals)
),

totals as (
    select
        {{ grain }},
        max(feature_kind) as feature_kind,
        max(description) as description,
        sum(sampled_rows) as sampled_rows,
        sum(transactions) as transactions
    from bins
    group by {{ grain }}
),

counts as (
    select
        {{ grain }},
        max(training_share) as training_share,
        sum(transactions) as transactions
    from bins
    group by {{ grain }}, bin
),

-- One more row, spread as in training, keeps the logarithm of an empty bin finite.
shares as (
    select
        totals.*,
        counts.training_share,
        (counts.transactions / totals.transactions * totals.sampled_rows + counts.training_share)
        / (totals.sampled_rows + 1) as share
    from counts
    inner join totals using ({{ grain }})
),

indexes as (
    select
        {{ grain }},
        feature_kind,
        description,
        cast(sampled_rows as bigint) as sampled_rows,
        round(sum((share - training_share) * ln(share / training_share)), 6) as psi
    from shares
    group by {{ grain }}, feature_kind, description, sampled_rows
)

select
    indexes.*,
    -- With no drift, rows times PSI is about chi-squared, which ten bins rarely take past 30.
    indexes.psi >= 0.25 + 30 / indexes.sampled_rows as is_drifted,
    coalesce(
        indexes.day < cast({{ fraudhouse.timestamp_of('clock.now_second + 3 * 3600') }} as date), true
    )
    and count(*) over (partition by indexes.day, indexes.feature) = 1 as is_whole_day
from indexes
cross join {{ ref('fraudhouse', 'fh_clock') }} as clock
order by indexes.day, indexes.feature
