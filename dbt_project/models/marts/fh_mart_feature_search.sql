-- One row per fit of `hasc_cnn_lstm` and round of its search.
{{ config(materialized='fh_view') }}

{{ fraudhouse.detail_records('feature_search', {
    'round': 'integer',
    'evaluations': 'integer',
    'best_fitness': 'double',
    'selected_features': 'integer',
}) }}
