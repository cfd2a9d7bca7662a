-- One row per change that a later row makes to the amount or the status of a stored transaction.
-- An outcome that was posted to `fraudhouse serve` has no amount.
-- A refund under the payment's own id changes neither: the payment was still approved.
{{ fraudhouse.history() }}
{%- set outcomes = ref('fraudhouse', 'fh_row_outcomes') %}
{%- set transactions = ref('fraudhouse', 'fh_transactions') %}
{%- set changed = fraudhouse.changed_columns() %}
{%- set columns = {
    'transaction_row_id': 'bigint', 'event_second': 'bigint', 'row_id': 'bigint', 'amount': 'decimal(18, 4)', 'status': 'string',
} %}

with earlier as (
    select {{ columns | join(', ') }}
    from {{ fraudhouse.stored('fh_amendments', dict(columns, load_id='integer')) }} as amendments
    where
        transaction_row_id in (select outcomes.stored_row_id from {{ outcomes }} as outcomes where outcomes.was_stored)
        and load_id not in (select withdrawals.load_id from {{ ref('fraudhouse', 'fh_withdrawals') }} as withdrawals)
),

last_heard as (
    select
        transaction_row_id,
        max(row_id) as row_id
    from earlier
    group by transaction_row_id
),

-- Each file's last word on a payment.
sent as (
    select
        outcomes.stored_row_id as transaction_row_id,
        coalesce(outcomes.occurred_second, outcomes.original_second) as event_second,
        lines.row_id,
        lines.amount,
        lines.status,
        lines.load_id,
        lines.fault is not null as is_posted,
        outcomes.was_stored
    from {{ outcomes }} as outcomes
    inner join {{ ref('fraudhouse', 'fh_new_transactions') }} as lines on outcomes.row_id = lines.row_id
    inner join {{ ref('fraudhouse', 'fh_new_loads') }} as loads on lines.load_id = loads.load_id
    left join {{ ref('fraudhouse', 'fh_late_loads') }} as late on lines.load_id = late.load_id and outcomes.was_stored
    left join last_heard on outcomes.stored_row_id = last_heard.transaction_row_id
    where
        outcomes.outcome in ('repeated', 'folded')
        and (
            late.load_id is null
            or outcomes.occurred_second > outcomes.original_second
            or {{ fraudhouse.load_of('coalesce(last_heard.row_id, outcomes.stored_row_id)') }} < late.held_load_id
        )
        and (outcomes.is_sound or lines.fault = 'outcome')
        and lines.status <> 'refund'
        and ({{ tojson('amount' in changed or 'status' in changed) }} or not (loads.is_reread and outcomes.was_stored))
        and outcomes.stored_row_id in (
            select folded.stored_row_id from {{ outcomes }} as folded
            where folded.outcome = 'folded' or {{ 'folded.was_stored' if changed else 'false' }}
            union all
            select earlier.transaction_row_id from earlier
        )
    qualify row_number() over (
        partition by outcomes.stored_row_id, lines.load_id order by outcomes.occurred_second desc, lines.row_id desc
    ) = 1
),

versions as (
    select
        row_id as transaction_row_id,
        -- A refund that came before its payment gives way to it, and a request comes before all else.
        case
            when status = 'refund' or {{ fraudhouse.is_served('load_id') }} then null
            else occurred_second
        end as event_second,
        0 as row_id,
        amount,
        coalesce(status, 'approved') as status
    from {{ transactions }}
    where run_id >= {{ fraudhouse.edition() }} and row_id in (select sent.transaction_row_id from sent)
    union all
    select * from earlier
    union all
    select {{ columns | join(', ') }} from sent
),

steps as (
    select
        row_id,
        lag(amount) over in_order as amount_before,
        lag(status) over in_order as status_before,
        min(row_id) over in_order = 0 as follows_the_attempt
    from versions
    window in_order as (partition by transaction_row_id order by event_second asc nulls first, row_id asc)
)

select
    sent.transaction_row_id,
    sent.event_second,
    sent.row_id,
    sent.amount,
    sent.status,
    sent.load_id,
    sent.is_posted,
    case
        when sent.was_stored then (select max(latest.occurred_second) from {{ transactions }} as latest)
        else sent.event_second
    end as known_second
from sent
inner join steps on sent.row_id = steps.row_id
where
    steps.follows_the_attempt
    and (
        (sent.amount is distinct from steps.amount_before and not sent.is_posted)
        or sent.status <> steps.status_before
    )
