-- One row per new transaction: its scores, waiting for the audit.
{{ config(materialized='fh_view') }}
{%- set settings = fraudhouse.settings() %}
{%- set committed = fraudhouse.last_commit().run %}
{%- set active = ref('fraudhouse', 'fh_active_transactions') %}

with scored as (
    select
        transactions.transaction_id,
        transactions.load_id,
        transactions.occurred_second,
        -- A refund is only history: it is never fraud.
        scores.fraud_probability * cast(transactions.status <> 'refund' as integer) as fraud_probability,
        scores.risk,
        scores.is_alert and transactions.status <> 'refund' as is_over_threshold,
        scores.anomaly_score,
        scores.graph_score,
        case
            {%- if settings.time %}
            when transactions.occurred_second > champion.trained_as_of_second then 'live'
            {%- else %}
            when champion.run_id < run.run_id then 'live'
            {%- endif %}
            else 'backfill'
        end as score_kind,
        champion.model_version,
        run.started_at as scored_at
    from {{ ref('fraudhouse', 'fh_node_scores') }} as scores
    inner join {{ ref('fraudhouse', 'fh_window') }} as transactions on scores.node = transactions.node
    cross join {{ ref('fraudhouse', 'fh_champion') }} as champion
    cross join {{ ref('fraudhouse', 'fh_settings') }} as run
),

stored as (
    select max(occurred_second) as last_second
    from {{ active }}
    where run_id <= {{ committed }}
),

after_verdicts as (
    select
        scored.transaction_id,
        confirmed.transaction_id as confirmed_fraud_id,
        confirmed.occurred_at as confirmed_fraud_at
    from {{ ref('fraudhouse', 'fh_confirmed_frauds') }} as confirmed
    inner join {{ active }} as transactions
        on confirmed.card_id = {{ fraudhouse.entity_column('transactions', 'card') }}
    inner join scored on transactions.transaction_id = scored.transaction_id
    cross join stored
    where
        {{ 'true' if fraudhouse.has_verdicts() and settings.verdict_alert_days and settings.time else 'false' }}
        and transactions.run_id > {{ committed }}
        and transactions.attempted_status <> 'refund'
        and scored.occurred_second > confirmed.occurred_second
        and scored.occurred_second <= confirmed.known_second + {{ (settings.verdict_alert_days or 0) * 86400 }}
        -- History that is filled in afterwards must not gain from what was learnt since. A build
        -- that trains calls the newest rows backfill too, and those do alert.
        and case
            when confirmed.run_id <= {{ committed }}
                then scored.score_kind = 'live' or scored.occurred_second > stored.last_second
            else scored.score_kind = 'live' and scored.occurred_second > confirmed.known_second
        end
    qualify row_number() over (
        partition by scored.transaction_id order by confirmed.occurred_second desc, confirmed.transaction_id asc
    ) = 1
)

select
    scored.*,
    scored.is_over_threshold or after_verdicts.transaction_id is not null as is_alert,
    after_verdicts.confirmed_fraud_id,
    after_verdicts.confirmed_fraud_at
from scored
left join after_verdicts on scored.transaction_id = after_verdicts.transaction_id
