-- One row per thing about training or scores that needs a person, with the next step. `subject` stays the
-- same for as long as the problem lasts.
{{ config(materialized='fh_view') }}
{%- set models = ref('fraudhouse', 'fh_models') %}
{%- set decisions = ref('fraudhouse', 'fh_mart_decisions') %}

with service as (
    select
        run.note,
        run.shortage,
        run.expects_labels,
        champion.model_version as champion_version,
        champion.has_labels,
        latest.has_labels as latest_has_labels,
        case when champion.model_version = run.champion_version then run.unserved end as unserved,
        -- Once a person has chosen a version, the refusal has been seen.
        case
            when latest.run_id > (
                select coalesce(max(promotions.run_id), 0) from {{ ref('fraudhouse', 'fh_promotions') }} as promotions
            )
                then latest.refusal
        end as refusal
    from {{ ref('fraudhouse', 'fh_plan') }} as run
    cross join {{ ref('fraudhouse', 'fh_champion') }} as champion
    cross join {{ models }} as latest
    where latest.model_version = (select max(models.model_version) from {{ models }} as models)
),

-- The server's last day.
comparisons as (
    select
        count(*) as compared,
        count(*) filter (where comparison = 'gap') as gaps
    from {{ decisions }}
    where
        comparison is not null
        and decided_at > (select max(latest.decided_at) - interval 1 day from {{ decisions }} as latest)
)

select
    'anomaly ranking' as kind,
    'labels' as subject,
    'Rows are ranked only by how unusual they are, with no fraud probability. '
    || coalesce(shortage, refusal, 'Run `fraudhouse build --retrain` to learn from the labels.') as problem
from service
where expects_labels and not has_labels
union all
select
    'retraining blocked' as kind,
    cast(champion_version as string) as subject,
    coalesce(note, 'Retraining is blocked. ' || refusal) as problem
from service
where note is not null or (has_labels and not latest_has_labels and refusal is not null)
union all
select
    'model refused' as kind,
    unserved as subject,
    unserved || ' changed, but version ' || cast(champion_version as string) || ' still serves as it was. '
    || refusal || ' Otherwise, undo the change.' as problem
from service
where note is null and has_labels and latest_has_labels and unserved is not null and refusal is not null
union all
select
    'served scores differ' as kind,
    '' as subject,
    cast(gaps as string) || ' of the last ' || cast(compared as string) || ' scores of `fraudhouse serve` differ from'
    || ' those of the build, and no late row explains it. In the table `decisions`, their `comparison` is `gap`.'
    || ' Restart the server, and check that it runs the same release of fraudhouse as the build,'
    || ' in the same folder.' as problem
from comparisons
where gaps >= 3 and gaps > 0.01 * compared
