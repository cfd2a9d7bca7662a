-- One row per alert and reason. A verdict or a rule that raised the alert comes first.
{{ config(materialized='fh_view') }}

with alerts as (
    select
        *,
        cast(confirmed_fraud_id is not null as integer) as verdict_reasons
    from {{ fraudhouse.due_alerts() }} as alerts
)

select
    {{ fraudhouse.alert_id('alerts') }} as alert_id,
    alerts.transaction_id,
    reasons.reason_rank + alerts.verdict_reasons + cast(alerts.rule is not null as integer) as reason_rank,
    reasons.reason,
    reasons.topic,
    reasons.contribution,
    reasons.basis,
    reasons.feature,
    reasons.feature_value,
    cast(alerts.occurred_at as date) as transaction_date
from alerts
inner join {{ fraudhouse.worded_reasons() }} as reasons on alerts.row_id = reasons.row_id
union all
select
    {{ fraudhouse.alert_id('alerts') }} as alert_id,
    alerts.transaction_id,
    1 + alerts.verdict_reasons as reason_rank,
    'Meets the rule "' || alerts.rule || '"' as reason,
    'rule' as topic,
    null as contribution,
    'rule' as basis,
    null as feature,
    null as feature_value,
    cast(alerts.occurred_at as date) as transaction_date
from alerts
where alerts.rule is not null
union all
select
    {{ fraudhouse.alert_id('alerts') }} as alert_id,
    alerts.transaction_id,
    1 as reason_rank,
    'A verdict confirmed fraud on this card, in its earlier payment ' || alerts.confirmed_fraud_id as reason,
    'verdict' as topic,
    null as contribution,
    'verdict' as basis,
    null as feature,
    null as feature_value,
    cast(alerts.occurred_at as date) as transaction_date
from alerts
where alerts.confirmed_fraud_id is not null
