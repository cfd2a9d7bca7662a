-- One row per committed run. This is the commit: the run's history rows count from here on.
-- It refuses a bad run by itself, because `dbt run` and --select go round the tests.
{{ fraudhouse.history() }}
{{ config(post_hook="{{ fraudhouse.drop_format_1_tables() }}") }}

-- Every history table and every tested model comes first, here or further up.
-- depends_on: {{ ref('fraudhouse', 'fh_loads') }}
-- depends_on: {{ ref('fraudhouse', 'fh_rejected_rows') }}
-- depends_on: {{ ref('fraudhouse', 'fh_repeats') }}
-- depends_on: {{ ref('fraudhouse', 'fh_erasures') }}
-- depends_on: {{ ref('fraudhouse', 'fh_expired_pace') }}
-- depends_on: {{ ref('fraudhouse', 'fh_basis') }}
-- depends_on: {{ ref('fraudhouse', 'fh_edges') }}
-- depends_on: {{ ref('fraudhouse', 'fh_mart_scored_transactions') }}
-- depends_on: {{ ref('fraudhouse', 'fh_metrics') }}
-- depends_on: {{ ref('fraudhouse', 'fh_model_features') }}
-- depends_on: {{ ref('fraudhouse', 'fh_alerts') }}
-- depends_on: {{ ref('fraudhouse', 'fh_rule_starts') }}
-- depends_on: {{ ref('fraudhouse', 'fh_reasons') }}
-- depends_on: {{ ref('fraudhouse', 'fh_links') }}
-- depends_on: {{ ref('fraudhouse', 'fh_drift_bins') }}
-- depends_on: {{ ref('fraudhouse', 'fh_validations') }}
-- depends_on: {{ ref('fraudhouse', 'fh_evaluation_details') }}

{%- set histories = fraudhouse.history_models() | reject('equalto', 'fh_runs') | list %}
{%- set committed = fraudhouse.last_commit().run %}
{%- set audit = ref('fraudhouse', 'fh_audit') %}
{%- set this_run = ref('fraudhouse', 'fh_settings') %}

with appended as (
    select
        count(distinct model_name) as models,
        sum(row_count) as row_count
    from {{ fraudhouse.append_log() }}
),

unscored as (
    select count(*) as transactions
    from {{ ref('fraudhouse', 'fh_active_transactions') }} as transactions
    left join {{ ref('fraudhouse', 'fh_scores') }} as scores
        on transactions.transaction_id = scores.transaction_id and scores.run_id > {{ committed }}
    where transactions.run_id > {{ committed }} and scores.transaction_id is null
),

checked as (
    select
        count(*) as expectations,
        count(*) filter (where not success) as failures
    from {{ audit }}
    where invocation_id = (select this_run.invocation_id from {{ this_run }} as this_run)
)

select
    this_run.invocation_id,
    this_run.started_at,
    {{ fraudhouse.format_version() }} as format_version,
    appended.row_count > 0 as added_rows
from {{ this_run }} as this_run
cross join appended
cross join unscored
cross join checked
where
    case
        when checked.failures > 0
            then {{ fraudhouse.refuse('An expectation failed. `fraudhouse status` names it.') }}
        when checked.expectations = 0
            then {{ fraudhouse.refuse('This run has not been audited. Build without --select.') }}
        when appended.models < {{ histories | length }}
            then {{ fraudhouse.refuse('This run left out a model that keeps history. Build without --select.') }}
        when unscored.transactions > 0
            then {{ fraudhouse.refuse('Some new transactions have no score. Build without --select.') }}
        else true
    end
