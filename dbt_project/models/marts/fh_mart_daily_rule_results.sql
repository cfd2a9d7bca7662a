-- One row per day, rule and currency: what the rule, as written today, does from its start on.
{{ config(materialized='fh_view') }}

with matched as (
    select
        cast(scored.occurred_at as date) as day,
        rules.rule,
        scored.currency,
        scored.is_alert = (rules.action = 'never') as overrules,
        -- Frauds are reported sooner than genuine rows are cleared, so young rows would flatter.
        case
            when {{ fraudhouse.is_mature('scored.occurred_at') }} then {{ fraudhouse.measured_label('scored') }}
        end as is_fraud,
        {{ fraudhouse.money_at_stake('scored') }} as spend
    from {{ fraudhouse.rule_matches(period=fraudhouse.is_due('occurred_second')) }} as matches
    inner join {{ fraudhouse.due_scored() }} as scored on matches.transaction_id = scored.transaction_id
    inner join {{ fraudhouse.started_rules() }} as rules on matches.number = rules.number
    where coalesce(scored.occurred_at >= rules.starts_at, scored.load_id > rules.last_load_id, true)
)

select
    day,
    rule,
    currency,
    count(overrules) as matches,
    count(is_fraud) as labelled,
    count(case when is_fraud then 1 end) as frauds,
    count(case when overrules then 1 end) as beyond_model,
    count(case when overrules then is_fraud end) as labelled_beyond_model,
    count(case when overrules and is_fraud then 1 end) as frauds_beyond_model,
    sum(case when overrules and is_fraud then spend else 0 * spend end) as money_beyond_model
from matched
group by day, rule, currency
