-- One row per target: every feature, as float32. Training and scoring both read this table.
select *
from {{ ref('fraudhouse', 'fh_own_features') }}
inner join {{ ref('fraudhouse', 'fh_activity') }} using (node)
inner join {{ ref('fraudhouse', 'fh_card_pairs') }} using (node)
inner join {{ ref('fraudhouse', 'fh_label_history') }} using (node)
order by node
