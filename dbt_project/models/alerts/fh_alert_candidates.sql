-- One row per transaction that the model, a verdict or a rule flags. Of each run and day, the best
-- of each card may join the queue within the budget, now or in a later run. The rest are passed over.
{{ fraudhouse.history() }}
{%- set settings = fraudhouse.settings() %}
{%- set committed = fraudhouse.last_commit().run %}

with ruled as (
    select
        matches.transaction_id,
        min_by(rules.rule, case when rules.action <> 'never' then rules.number end) as rule,
        min_by(rules.rule, case when rules.action = 'never' then rules.number end) as silenced_by
    from {{ fraudhouse.rule_matches(committed) }} as matches
    inner join {{ fraudhouse.rules() }} as rules on matches.number = rules.number
    where not rules.is_trial
    group by matches.transaction_id
),

-- Losses in different currencies are compared as multiples of each one's typical amount.
currencies as (
    select
        currency,
        median(cast(spend as double)) as typical_amount
    from {{ ref('fraudhouse', 'fh_window') }}
    where spend > 0 and {{ 'true' if settings.currency else 'false' }}
    group by currency
),

flagged as (
    select
        transactions.transaction_id,
        transactions.row_id,
        transactions.load_id,
        transactions.occurred_at,
        {{ fraudhouse.subject_of('transactions') }} as subject,
        ruled.rule,
        ruled.silenced_by,
        scores.confirmed_fraud_id,
        scores.confirmed_fraud_at,
        scores.risk,
        scores.fraud_probability
        * {{ 'cast(' ~ fraudhouse.money_at_stake('transactions') ~ ' as double)' if settings.amount else 1 }}
        / coalesce(currencies.typical_amount, 1) as priority
    from {{ ref('fraudhouse', 'fh_scores') }} as scores
    left join ruled on scores.transaction_id = ruled.transaction_id
    inner join {{ ref('fraudhouse', 'fh_active_transactions') }} as transactions
        on scores.transaction_id = transactions.transaction_id
    left join currencies on transactions.currency is not distinct from currencies.currency
    where
        scores.run_id > {{ committed }}
        and transactions.run_id > {{ committed }}
        and transactions.status <> 'refund'
        and {{ '(scores.is_alert or ruled.rule is not null)' if settings.rules else 'scores.is_alert' }}
),

contenders as (
    select
        *,
        silenced_by is null and row_number() over (
            partition by {{ fraudhouse.queue_of('flagged') }}, subject
            order by silenced_by is null desc, {{ fraudhouse.queue_order('flagged') }}
        ) = 1 as leads_its_card
    from flagged
),

placed as (
    select
        *,
        leads_its_card and row_number() over (
            partition by {{ fraudhouse.queue_of('contenders') }}
            order by leads_its_card desc, {{ fraudhouse.queue_order('contenders') }}
        ) <= {{ settings.daily_alert_budget }} as is_within_budget
    from contenders
)

select
    *,
    not leads_its_card or (not is_within_budget and not {{ fraudhouse.is_compulsory('placed') }}) as is_passed_over
from placed
