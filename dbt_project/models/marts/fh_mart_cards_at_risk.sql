-- One row per common merchant and card that paid there in its fortnight and has no known fraud.
{{ config(materialized='fh_view') }}

select
    card_id,
    card_last4,
    merchant_id,
    visits,
    last_visit_at,
    defrauded_share
from {{ ref('fraudhouse', 'fh_exposures') }} as exposures
where not exists (
    select 1 from {{ ref('fraudhouse', 'fh_suspects') }} as suspects
    where suspects.card_id = exposures.card_id and suspects.is_fraud
)
