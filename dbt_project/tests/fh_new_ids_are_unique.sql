-- No transaction of this run shares its id with another active one.
{%- set transactions = ref('fraudhouse', 'fh_active_transactions') %}

select transaction_id
from {{ transactions }}
where transaction_id in (
    select new_rows.transaction_id
    from {{ transactions }} as new_rows
    where new_rows.run_id = {{ fraudhouse.least_of_this_run('run_id', 'fh_active_transactions') }}
)
group by transaction_id
having count(*) > 1
