-- One row per trained model.
{{ config(materialized='fh_view') }}

select
    models.model_version,
    models.method,
    models.run_id,
    models.trained_at,
    {%- for moment in ('trained_from', 'trained_through', 'trained_as_of') %}
    {%- set second = 'models.' ~ moment ~ '_second' if fraudhouse.settings().time else 'null' %}
    {{ fraudhouse.timestamp_of(second) }} as {{ moment }},
    {%- endfor %}
    models.training_rows,
    models.training_frauds,
    models.threshold,
    models.model_version = champion.model_version as is_champion,
    models.is_promoted,
    models.reason,
    models.found_keys,
    models.settings,
    models.feature_settings,
    models.details
from {{ ref('fraudhouse', 'fh_models') }} as models
cross join {{ ref('fraudhouse', 'fh_champion') }} as champion
