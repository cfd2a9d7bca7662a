-- One row per alert.
{{ config(materialized='fh_view') }}
{%- set settings = fraudhouse.settings() %}

with verdicts as (
    select
        transaction_id,
        verdict
    from {{ fraudhouse.published('verdicts') }}
    where is_latest
),

top_reasons as (
    select
        alert_id,
        reason
    from {{ fraudhouse.due(fraudhouse.published('alert_reasons'), 'transaction_date') }}
    where reason_rank = 1
)

select
    {{ fraudhouse.alert_id('alerts') }} as alert_id,
    cast(alerts.occurred_at as date) as alert_date,
    cast(row_number() over (
        partition by {{ fraudhouse.queue_of('alerts') }} order by {{ fraudhouse.queue_order('alerts') }}
    ) as integer) as queue_rank,
    alerts.transaction_id,
    alerts.occurred_at,
    transactions.amount,
    transactions.currency,
    transactions.status,
    {%- for entity in settings.entities %}
    transactions.{{ entity }}_id,
    {%- endfor %}
    {%- if 'card' in settings.entities %}
    transactions.card_last4,
    {%- endif %}
    scored.fraud_probability,
    scored.expected_loss,
    scored.anomaly_score,
    top_reasons.reason as top_reason,
    alerts.rule,
    alerts.confirmed_fraud_id,
    surroundings.ring_id,
    surroundings.common_merchant,
    verdicts.verdict,
    scored.is_fraud,
    scored.score_kind,
    scored.model_version,
    alerts.raised_at,
    {%- for column in settings.kept_columns %}
    transactions.keep_{{ column }},
    {%- endfor %}
    alerts.load_id
from {{ fraudhouse.due_alerts() }} as alerts
inner join {{ fraudhouse.due_transactions() }} as transactions on alerts.row_id = transactions.row_id
inner join {{ fraudhouse.due_scored() }} as scored on alerts.transaction_id = scored.transaction_id
left join top_reasons on {{ fraudhouse.alert_id('alerts') }} = top_reasons.alert_id
left join {{ fraudhouse.alert_surroundings() }} as surroundings on alerts.row_id = surroundings.row_id
left join verdicts on alerts.transaction_id = verdicts.transaction_id
order by alert_date, queue_rank
