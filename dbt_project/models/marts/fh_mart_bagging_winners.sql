-- One row per fit of `bagging` and bootstrap sample.
{{ config(materialized='fh_view') }}

{{ fraudhouse.detail_records('bagging_winners', {
    'sample_number': 'integer',
    'winner': 'string',
    'validation': 'string',
    'autoencoder_f1': 'double',
    'cnn_f1': 'double',
    'lstm_f1': 'double',
    'gan_f1': 'double',
    'gnn_f1': 'double',
}) }}
