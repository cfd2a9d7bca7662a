-- One row per trained model, promoted or not.
{{ fraudhouse.history() }}

select
    candidate.model_version,
    candidate.method,
    candidate.has_labels,
    candidate.trained_from_second,
    candidate.trained_through_second,
    candidate.trained_as_of_second,
    run.started_at as trained_at,
    candidate.training_rows,
    candidate.training_frauds,
    candidate.threshold,
    candidate.is_promoted,
    candidate.reason,
    candidate.refusal,
    candidate.tried_frauds,
    candidate.feature_settings,
    candidate.settings,
    candidate.key_parts,
    candidate.found_keys,
    candidate.details,
    candidate.model,
    candidate.held_out
from {{ ref('fraudhouse', 'fh_candidate') }} as candidate
cross join {{ ref('fraudhouse', 'fh_settings') }} as run
