-- One row per label of a transaction.
{{ config(materialized='fh_view') }}
{%- set has_time = fraudhouse.settings().time %}

select
    transaction_id,
    is_fraud,
    {{ fraudhouse.timestamp_of('known_second' if has_time else 'null') }} as known_at,
    source,
    precedence,
    load_id,
    cast({{ fraudhouse.timestamp_of('occurred_second' if has_time else 'null') }} as date) as transaction_date
from {{ fraudhouse.due(ref('fraudhouse', 'fh_active_label_events')) }} as events
