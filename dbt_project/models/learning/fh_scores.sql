-- One row per transaction and load: its score, written once. A served payment keeps the one that it
-- was answered with.
{{ fraudhouse.history() }}
-- depends_on: {{ ref('fraudhouse', 'fh_audit') }}
-- depends_on: {{ ref('fraudhouse', 'fh_decisions') }}
-- depends_on: {{ ref('fraudhouse', 'fh_models') }}
{%- set new_scores = ref('fraudhouse', 'fh_new_scores') %}
{%- set committed = fraudhouse.last_commit().run %}

{% if 'served' in fraudhouse.store_sources() -%}
with served as (
    select
        *,
        'live' as score_kind,
        decided_at as scored_at
    from {{ ref('fraudhouse', 'fh_decisions') }}
    where
        run_id > {{ committed }}
        and risk is not null
        -- A warehouse that was started anew does not have the model that answered.
        and model_version in (
            select models.model_version from {{ ref('fraudhouse', 'fh_models') }} as models
            where models.run_id <= {{ committed }}
        )
)

select
    scores.transaction_id,
    scores.load_id,
    scores.occurred_second,
    {%- for column in (
        'fraud_probability', 'risk', 'is_over_threshold', 'anomaly_score', 'graph_score', 'score_kind', 'model_version', 'scored_at',
    ) %}
    case when served.load_id is null then scores.{{ column }} else served.{{ column }} end as {{ column }},
    {%- endfor %}
    coalesce(served.is_over_threshold, scores.is_over_threshold) or scores.confirmed_fraud_id is not null as is_alert,
    scores.confirmed_fraud_id,
    scores.confirmed_fraud_at
from {{ new_scores }} as scores
left join served on scores.transaction_id = served.transaction_id and scores.load_id = served.load_id
{%- else -%}
select * from {{ new_scores }}
{%- endif %}
order by occurred_second
