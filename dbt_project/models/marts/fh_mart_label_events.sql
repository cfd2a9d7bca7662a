-- One row per label of a transaction.
{{ config(materialized='fh_view') }}

select
    transaction_id,
    is_fraud,
    {{ fraudhouse.timestamp_of('known_second' if fraudhouse.settings().time else 'null') }} as known_at,
    source,
    precedence,
    load_id
from {{ ref('fraudhouse', 'fh_active_label_events') }}
