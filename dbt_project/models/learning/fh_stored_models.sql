-- One row per model that an earlier run committed.
{{ config(materialized='fh_view') }}
-- depends_on: {{ ref('fraudhouse', 'fh_settings') }}

select *
from {{ fraudhouse.stored('fh_models', {
    'model_version': 'integer', 'has_labels': 'boolean', 'is_promoted': 'boolean',
    'trained_as_of_second': 'bigint', 'feature_settings': 'string', 'settings': 'string',
    'run_id': 'integer', 'tried_frauds': 'bigint', 'held_out': 'binary', 'key_parts': 'string',
    'model': 'binary',
}) }} as stored
