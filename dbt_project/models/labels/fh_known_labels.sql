-- One row per transaction that has a label by now: the label that stands.
{{ config(materialized='ephemeral') }}

select
    events.transaction_id,
    events.occurred_second,
    {{ fraudhouse.stands_for_fraud('max(' ~ fraudhouse.standing('events') ~ ')') }} as is_fraud
from {{ ref('fraudhouse', 'fh_active_label_events') }} as events
where
    events.known_second <= (select clock.now_second from {{ ref('fraudhouse', 'fh_clock') }} as clock)
    and {{ fraudhouse.is_due('events.occurred_second') }}
group by events.transaction_id, events.occurred_second
