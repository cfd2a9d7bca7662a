-- One row per transaction that has not been withdrawn, with its latest amount and status. Features
-- read `attempted_amount` and `attempted_status`, which no later row changes. An outcome that is
-- posted to the server tells how the attempt itself ended.
{{ config(materialized='fh_view') }}
{%- set edition = fraudhouse.edition() %}

select
    transactions.transaction_id,
    transactions.occurred_second,
    transactions.occurred_at,
    coalesce(amended.amount, transactions.amount) as amount,
    coalesce(amended.status, transactions.status, 'approved') as status,
    transactions.amount as attempted_amount,
    coalesce(amended.posted_status, transactions.status, 'approved') as attempted_status,
    amended.known_second as amended_second,
    {%- for column in fraudhouse.settings().stored_columns if column not in ('amount', 'status') %}
    transactions.{{ column }},
    {%- endfor %}
    transactions.row_hash,
    transactions.row_id,
    transactions.load_id,
    transactions.{{ 'loaded_run_id as run_id' if edition else 'run_id' }}
from {{ ref('fraudhouse', 'fh_transactions') }} as transactions
left join {{ ref('fraudhouse', 'fh_latest_amendments') }} as amended on transactions.row_id = amended.transaction_row_id
where transactions.run_id >= {{ edition }} and {{ fraudhouse.not_withdrawn('transactions.row_id') }}
