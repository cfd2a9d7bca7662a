-- One row per alert and earlier transaction that it is linked to.
{{ config(materialized='fh_view') }}

select
    {{ fraudhouse.alert_id('alerts') }} as alert_id,
    alerts.transaction_id,
    links.link_rank,
    links.linked_id as linked_transaction_id,
    links.relation,
    links.attention,
    linked.occurred_at as linked_occurred_at,
    linked.amount as linked_amount,
    linked.currency as linked_currency,
    links.was_fraud,
    linked.is_fraud
from {{ ref('fraudhouse', 'fh_alerts') }} as alerts
inner join {{ ref('fraudhouse', 'fh_links') }} as links on alerts.row_id = links.row_id
inner join {{ fraudhouse.due_scored() }} as linked
    on links.linked_id = linked.transaction_id and links.linked_load_id = linked.load_id
where {{ fraudhouse.not_withdrawn('alerts.row_id') }}
