-- One row per run, method, protocol, fold and metric.
{{ fraudhouse.history() }}
-- depends_on: {{ ref('fraudhouse', 'fh_audit') }}

{% for source in ['fh_new_metrics', 'fh_evaluation'] %}
select
    method,
    protocol,
    fold,
    metric,
    value,
    ci_low,
    ci_high
from {{ ref('fraudhouse', source) }}
{{ 'union all' if not loop.last }}
{% endfor %}
