-- What differs most from training on the latest whole day? The score and own columns come first.
select
    day,
    description,
    feature_kind,
    psi,
    is_drifted,
    model_version,
    score_kind
from drift
where is_whole_day
qualify day = max(day) over ()
order by is_drifted desc, feature_kind = 'history' asc, psi desc
limit 25;
