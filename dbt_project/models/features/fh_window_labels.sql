-- One row per change in what is known about a transaction of the window.
with events as (
    select
        transactions.node,
        events.known_second,
        {{ fraudhouse.standing('events') }} as standing
    from {{ ref('fraudhouse', 'fh_active_label_events') }} as events
    inner join {{ ref('fraudhouse', 'fh_window') }} as transactions
        on events.transaction_id = transactions.transaction_id
    where events.occurred_second >= (select min(occurred_second) from {{ ref('fraudhouse', 'fh_window') }})
),

verdicts as (
    select
        node,
        known_second,
        {{ fraudhouse.stands_for_fraud(
            'max(max(standing)) over (partition by node order by known_second)'
        ) }} as is_fraud
    from events
    group by node, known_second
),

changes as (
    select
        node,
        known_second,
        is_fraud,
        lag(is_fraud) over (partition by node order by known_second) as was_fraud
    from verdicts
)

select
    node,
    known_second,
    lead(known_second) over (partition by node order by known_second) as superseded_second,
    is_fraud,
    was_fraud
from changes
where is_fraud is distinct from was_fraud
