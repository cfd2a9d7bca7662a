-- One row per day, model version, kind of score and currency.
{{ config(materialized='fh_view') }}

with alerts as (
    select * from {{ fraudhouse.due_alerts() }} as alerts
),

-- A review can stop a card from its first alert of the day on, and saves nothing before it.
covers as (
    select
        {{ fraudhouse.queue_of('alerts') }} as queue,
        subject,
        min(occurred_at) as first_at
    from alerts
    group by 1, 2
),

outcomes as (
    select
        scored.occurred_at,
        scored.model_version,
        scored.score_kind,
        scored.currency,
        scored.status,
        {{ fraudhouse.measured_label('scored') }} as is_fraud,
        scored.is_alert as is_flagged,
        {{ fraudhouse.money_at_stake('scored') }} as spend,
        case
            when alerts.transaction_id is not null then 'alerted'
            when scored.occurred_at > covers.first_at then 'later'
            when covers.subject is not null then 'earlier'
            else 'unseen'
        end as place
    from {{ fraudhouse.due_scored() }} as scored
    left join alerts on scored.transaction_id = alerts.transaction_id
    left join covers
        on {{ fraudhouse.subject_of('scored') }} = covers.subject and {{ fraudhouse.queue_of('scored') }} = covers.queue
),

days as (
    select
        cast(occurred_at as date) as day,
        model_version,
        score_kind,
        currency,
        max(occurred_at) as last_at,
        count(*) as transactions,
        count(case when status = 'approved' then 1 end) as approved,
        count(is_fraud) as labelled,
        count(case when is_fraud then 1 end) as frauds,
        count(case when place = 'alerted' then 1 end) as alerts,
        count(case when place = 'alerted' then is_fraud end) as labelled_alerts,
        count(case when place = 'alerted' and is_fraud then 1 end) as true_alerts,
        count(case when place in ('alerted', 'later') and is_fraud then 1 end) as frauds_caught,
        {%- for place in ('alerted', 'later', 'earlier', 'unseen') %}
        sum(case when place = '{{ place }}' and is_fraud then spend else 0 * spend end) as money_{{ place }},
        {%- endfor %}
        count(case when is_flagged then 1 end) as flagged,
        count(case when is_flagged and is_fraud then 1 end) as flagged_frauds
    from outcomes
    group by 1, 2, 3, 4
)

select
    day,
    model_version,
    score_kind,
    currency,
    {{ fraudhouse.is_mature('max(days.last_at) over (partition by days.day)') }} as is_mature,
    transactions,
    approved,
    labelled,
    frauds,
    alerts,
    labelled_alerts,
    true_alerts,
    frauds_caught,
    {{ fraudhouse.ratio('true_alerts', 'labelled_alerts') }} as precision,
    {{ fraudhouse.ratio('frauds_caught', 'frauds') }} as recall,
    money_alerted,
    money_later,
    money_earlier,
    money_unseen,
    money_alerted + money_later as money_caught,
    money_earlier + money_unseen as money_missed,
    flagged,
    flagged_frauds
from days
{{ fraudhouse.expired_days() }}
order by day, model_version
