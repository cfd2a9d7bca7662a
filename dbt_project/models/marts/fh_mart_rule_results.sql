-- One row per rule and currency: what the rule, as written today, does from its start on.
{{ config(materialized='fh_view') }}

with totals as (
    select
        rule,
        currency,
        {%- for count in ('matches', 'labelled', 'frauds') %}
        {%- set beyond = 'beyond_model' if loop.first else count ~ '_beyond_model' %}
        cast(sum({{ count }}) as bigint) as {{ count }},
        cast(sum({{ beyond }}) as bigint) as {{ beyond }},
        {%- endfor %}
        sum(money_beyond_model) as money_beyond_model
    from {{ fraudhouse.published('daily_rule_results') }}
    group by rule, currency
)

select
    rules.rule,
    action,
    is_trial,
    condition,
    case when is_trial then 'backtest' when since is null then 'since it was added' else 'since its date' end as basis,
    {{ 'coalesce(since, cast(starts_at as date))' if fraudhouse.settings().time else 'since' }} as measured_from,
    currency,
    coalesce(matches, 0) as matches,
    coalesce(frauds, 0) as frauds,
    {{ fraudhouse.ratio('totals.frauds', 'labelled') }} as precision,
    coalesce(beyond_model, 0) as beyond_model,
    coalesce(frauds_beyond_model, 0) as frauds_beyond_model,
    {{ fraudhouse.ratio('totals.frauds_beyond_model', 'labelled_beyond_model') }} as precision_beyond_model,
    money_beyond_model
from {{ fraudhouse.started_rules() }} as rules
left join totals on rules.rule = totals.rule
order by number, currency
