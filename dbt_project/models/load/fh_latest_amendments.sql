-- One row per amended transaction: the amount and the status that stand, and the last outcome that
-- was posted for it.
with ranked as (
    select
        *,
        row_number() over (partition by transaction_row_id order by event_second, row_id) as turn
    from {{ ref('fraudhouse', 'fh_amendments') }}
    where load_id not in (select withdrawals.load_id from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals)
)

select
    transaction_row_id,
    max_by(amount, turn) filter (where amount is not null) as amount,
    max_by(status, turn) as status,
    max_by(known_second, turn) as known_second,
    max_by(status, turn) filter (where is_posted) as posted_status
from ranked
group by transaction_row_id
