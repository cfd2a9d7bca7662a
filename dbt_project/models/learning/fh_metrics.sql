-- One row per run, method, protocol, fold and metric.
{{ fraudhouse.history() }}
-- depends_on: {{ ref('fraudhouse', 'fh_audit') }}

select * from {{ ref('fraudhouse', 'fh_new_metrics') }}
