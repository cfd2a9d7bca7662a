-- One row per flagged transaction that is in no queue, with the cause.
{{ config(materialized='fh_view') }}

with alerts as (
    select * from {{ fraudhouse.due_alerts() }} as alerts
),

covers as (
    select
        {{ fraudhouse.queue_of('alerts') }} as queue,
        subject,
        max_by({{ fraudhouse.alert_id('alerts') }}, run_id) as alert_id
    from alerts
    group by 1, 2
),

reasons as (
    select
        row_id,
        max(case when reason_rank = 1 then reason end) as top_reason,
        max(case when reason_rank = 2 then reason end) as second_reason,
        max(case when reason_rank = 3 then reason end) as third_reason
    from {{ fraudhouse.worded_reasons() }} as worded
    group by row_id
)

select
    flags.transaction_id,
    flags.occurred_at,
    case
        when flags.silenced_by is not null then 'rule'
        when covers.alert_id is not null then 'card'
        else 'budget'
    end as cause,
    flags.silenced_by,
    covers.alert_id as covered_by,
    flags.rule,
    flags.confirmed_fraud_id,
    reasons.top_reason,
    reasons.second_reason,
    reasons.third_reason
from {{ fraudhouse.due(ref('fraudhouse', 'fh_alert_candidates'), 'occurred_at') }} as flags
left join covers on {{ fraudhouse.queue_of('flags') }} = covers.queue and flags.subject = covers.subject
left join reasons on flags.row_id = reasons.row_id
where
    {{ fraudhouse.not_withdrawn('flags.row_id') }}
    and {{ fraudhouse.not_among('flags.row_id', 'select alerts.row_id from alerts') }}
