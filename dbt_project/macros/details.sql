{#
    The records that detectors reported under `name`, one row each, from stored models and from
    evaluations alike. `fields` maps the keys of a record to their types.
#}
{% macro detail_records(name, fields) -%}
with fits as (
    select
        run_id,
        model_version,
        cast(null as string) as protocol,
        cast(null as string) as fold,
        details
    from {{ ref('fraudhouse', 'fh_models') }}
    union all
    select
        run_id,
        cast(null as integer) as model_version,
        protocol,
        fold,
        details
    from {{ ref('fraudhouse', 'fh_evaluation_details') }}
),

records as (
    select
        run_id,
        model_version,
        protocol,
        fold,
        {{ fraudhouse.each_json_record('details', name, fields) }} as record
    from fits
)

select
    run_id,
    model_version,
    protocol,
    fold,
    {%- for field in fields %}
    record.{{ field }}{{ ',' if not loop.last }}
    {%- endfor %}
from records
{%- endmacro %}
