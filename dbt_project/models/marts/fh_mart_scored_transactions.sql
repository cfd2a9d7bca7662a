-- One row per transaction.
{#- Several marts read this. On DuckDB they read the published copy, and on Spark this table. #}
{{ config(materialized='table' if target.type == 'spark' else 'fh_view') }}
{%- set settings = fraudhouse.settings() %}
{%- set own_features = fraudhouse.feature_plan().own %}
-- depends_on: {{ ref('fraudhouse', 'fh_feature_values') }}

select
    transactions.transaction_id,
    transactions.occurred_at,
    transactions.amount,
    transactions.currency,
    transactions.status,
    {%- for entity in settings.entities %}
    transactions.{{ entity }}_id,
    {%- endfor %}
    {%- if 'card' in settings.entities %}
    transactions.card_last4,
    {%- endif %}
    scores.fraud_probability,
    scores.is_alert,
    coalesce(scores.is_over_threshold, scores.is_alert) as is_over_threshold,
    scores.fraud_probability * cast({{ fraudhouse.money_at_stake('transactions') }} as double) as expected_loss,
    scores.anomaly_score,
    scores.graph_score,
    transactions.incumbent,
    labels.is_fraud,
    scores.score_kind,
    scores.model_version,
    scores.scored_at,
    {%- for column in settings.kept_columns %}
    transactions.keep_{{ column }},
    {%- endfor %}
    {%- for name in own_features %}
    features.feature_{{ name }},
    {%- endfor %}
    transactions.load_id
from {{ fraudhouse.due_transactions() }} as transactions
inner join {{ fraudhouse.due(ref('fraudhouse', 'fh_scores')) }} as scores
    on transactions.transaction_id = scores.transaction_id and transactions.load_id = scores.load_id
left join {{ ref('fraudhouse', 'fh_known_labels') }} as labels
    on transactions.transaction_id = labels.transaction_id and transactions.occurred_second = labels.occurred_second
{%- if own_features %}
left join {{ fraudhouse.own_feature_values() }} as features
    on transactions.transaction_id = features.transaction_id and transactions.load_id = features.load_id
{%- endif %}
