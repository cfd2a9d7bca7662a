-- One row per target: every feature. Training and scoring both read this table.
-- The features are declared in fraudhouse/features/built_in.yml, and in the `features` setting.
{%- set plan = fraudhouse.feature_plan_with_keys() %}
{%- set window = ref('fraudhouse', 'fh_window') %}
{%- set span = fraudhouse.target_span() %}
{%- set changes = ref('fraudhouse', 'fh_label_changes') %}

with
{%- for pass in plan.passes %}
{{ pass.name }}_events as (
    {{ fraudhouse.events_of(pass, window, changes, span) }}
),

{{ pass.name }} as (
    {{ fraudhouse.by_day(pass) if pass.whole_days else fraudhouse.by_second(pass, span) }}
),
{% endfor %}
targets as (
    select * from {{ window }}
    where is_target
)

select
    {%- for output in plan.outputs %}
    {{ fraudhouse.output_column(output) }},
    {%- endfor %}
    node
from targets
{%- for pass in plan.passes | rejectattr('whole_days') %}
left join {{ pass.name }} using (node)
{%- endfor %}
{%- for pass in plan.passes | selectattr('whole_days') %}
left join {{ pass.name }}
    on
        {{ fraudhouse.day_of('targets.occurred_second') }} = {{ pass.name }}.shared_day
        {%- for key in pass.keys_shared %}
        and targets.{{ key }} = {{ pass.name }}.shared_{{ key }}
        {%- endfor %}
        {%- if pass.measures[0].in_same_currency %}
        and targets.currency is not distinct from {{ pass.name }}.shared_currency
        {%- endif %}
{%- endfor %}
order by node
