-- One row per fit of `hasc_cnn_lstm` and feature that its search could choose.
{{ config(materialized='fh_view') }}

{{ fraudhouse.detail_records('selected_features', {'feature': 'string', 'is_selected': 'boolean'}) }}
