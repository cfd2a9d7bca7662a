-- One row per change of label that features may use, as steps in the running counts.
-- At delay 0 a label would be known the second after its transaction, so none is used.
{{ config(materialized='fh_view') }}

select
    transactions.*,
    labels.known_second,
    labels.is_fraud,
    cast(labels.is_fraud as integer) - cast(coalesce(labels.was_fraud, false) as integer) as fraud_step,
    cast(labels.was_fraud is null as integer) as label_step
from {{ ref('fraudhouse', 'fh_feature_labels') }} as labels
inner join {{ ref('fraudhouse', 'fh_window') }} as transactions on labels.node = transactions.node
where
    {{ 'true' if fraudhouse.settings().uses_labels else 'false' }}
    and labels.known_second < (select run.window_to_second from {{ ref('fraudhouse', 'fh_plan') }} as run)
