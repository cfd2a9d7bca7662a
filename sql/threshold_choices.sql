-- What would other thresholds have flagged? The champion's labelled rows of mature days.
with bands as (
    select * from calibration
    where model_version = (
        select versions.model_version from model_versions as versions
        where versions.is_champion
    )
)

select
    score_kind,
    probability_from as threshold,
    sum(transactions) over above as flagged,
    sum(frauds) over above / sum(transactions) over above as precision,
    sum(frauds) over above / nullif(sum(frauds) over (partition by score_kind), 0) as recall
from bands
window above as (partition by score_kind order by probability_from desc)
order by score_kind desc, threshold desc;
