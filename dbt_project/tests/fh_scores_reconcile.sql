-- One row per load of this run whose rows or amounts were lost or doubled on the way from staging
-- to the published table. The sums are checksums, so they may mix currencies.
with staged as (
    select
        load_id,
        count(*) as row_count,
        sum(amount) as amount
    from {{ ref('fraudhouse', 'fh_active_transactions') }}
    where run_id = (select this_run.run_id from {{ ref('fraudhouse', 'fh_settings') }} as this_run)
    group by load_id
),

published as (
    select
        load_id,
        count(*) as row_count,
        sum(amount) as amount
    from {{ ref('fraudhouse', 'fh_mart_scored_transactions') }}
    where load_id >= {{ fraudhouse.least_of_this_run('load_id', 'fh_active_transactions') }}
    group by load_id
)

select
    coalesce(staged.load_id, published.load_id) as load_id,
    staged.row_count as staged_rows,
    published.row_count as published_rows,
    staged.amount as staged_amount,
    published.amount as published_amount
from staged
full outer join published on staged.load_id = published.load_id
where
    staged.row_count is distinct from published.row_count
    or staged.amount is distinct from published.amount
