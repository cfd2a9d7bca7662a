-- No transaction of this run shares its id with another active one.
{%- set transactions = ref('fraudhouse', 'fh_active_transactions') %}

select transaction_id
from {{ transactions }}
where transaction_id in (
    select new_rows.transaction_id
    from {{ transactions }} as new_rows
    where new_rows.run_id = (select this_run.run_id from {{ ref('fraudhouse', 'fh_settings') }} as this_run)
)
group by transaction_id
having count(*) > 1
