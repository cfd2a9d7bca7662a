-- One row per answer of `fraudhouse serve`.
{{ config(materialized='fh_view') }}

select
    transaction_id,
    decided_at,
    occurred_at,
    amount,
    currency,
    decision,
    is_shadow,
    fraud_probability,
    model_version,
    rules,
    reasons,
    caller,
    build_score,
    comparison,
    load_id
from {{ ref('fraudhouse', 'fh_decisions') }} as decisions
where {{ fraudhouse.not_among(
    'decisions.load_id', 'select withdrawals.load_id from ' ~ ref('fraudhouse', 'fh_withdrawals') ~ ' as withdrawals'
) }}
