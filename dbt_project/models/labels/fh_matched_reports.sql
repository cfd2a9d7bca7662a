-- One row per active report and transaction that fits its key, or per report where none does.
-- It is made anew in each run, so a report that came first finds its transaction, and an unload
-- on either side takes effect.
{%- set all_reports = ref('fraudhouse', 'fh_label_reports') %}
{%- set transactions = ref('fraudhouse', 'fh_active_transactions') %}
{%- set keys_used = 'select distinct key_columns from ' ~ all_reports ~ ' order by 1' %}
{%- set keys = run_query(keys_used).columns[0].values() if fraudhouse.stored_relation('fh_label_reports') else [] %}

with reports as (
    select
        reports.*,
        reports.precedence = 200 as is_verdict,
        {{ fraudhouse.is_fraud('reports') }} as says_fraud,
        {{ fraudhouse.is_waiting('reports') }} as is_waiting
    from {{ all_reports }} as reports
    {{ fraudhouse.join_meanings('reports', 'reports.source') }}
    where {{ fraudhouse.not_withdrawn('reports.row_id') }}
),

-- One equality join for each key that a feed has used.
pairs as (
    select
        cast(null as bigint) as row_id,
        cast(null as string) as transaction_id,
        cast(null as bigint) as occurred_second,
        cast(null as integer) as run_id
    where false
    {%- for key in keys %}
    union all
    select
        reports.row_id,
        transactions.transaction_id,
        transactions.occurred_second,
        transactions.run_id
    from {{ transactions }} as transactions
    inner join reports
        on
            reports.key_columns = '{{ key }}'
            {%- for column in key.split(',') %}
            {%- if column == 'amount' %}
            -- A chargeback is often written with the opposite sign.
            and abs(reports.amount) in (abs(transactions.amount), abs(transactions.attempted_amount))
            {%- elif column == 'occurred_on' %}
            and transactions.occurred_second between reports.occurred_second and reports.occurred_second + 86399
            {%- else %}
            and transactions.{{ column }} = reports.{{ column }}
            {%- endif %}
            {%- endfor %}
            {%- if 'transaction_id' not in key.split(',') %}
            -- A look-alike that happens after the report is not what it reported, nor is a refund.
            and transactions.status <> 'refund'
            and transactions.occurred_second <= coalesce(reports.reported_second, transactions.occurred_second)
            {%- endif %}
    {%- endfor %}
),

matched as (
    select
        reports.row_id,
        reports.load_id,
        reports.source,
        reports.precedence,
        reports.is_verdict,
        reports.is_from_store,
        reports.says_fraud,
        reports.is_waiting,
        reports.outcome_text,
        pairs.transaction_id,
        pairs.occurred_second,
        {{ fraudhouse.known_second('pairs.occurred_second', 'reports.reported_second', 'null') }} as reported_second,
        {{ fraudhouse.known_second(
            'pairs.occurred_second',
            'reports.reported_second',
            'case when reports.run_id > pairs.run_id then reports.arrived_second end'
        ) }} as due_second,
        greatest(reports.arrived_second, pairs.occurred_second) as arrived_second,
        reports.run_id >= pairs.run_id as follows_its_transaction,
        -- A change that keeps the report's date was not known on that date.
        reports.run_id > min(reports.run_id) over (
            partition by coalesce(pairs.transaction_id, reports.row_key), reports.source, reports.reported_second
        ) as is_revision,
        count(pairs.transaction_id) over (partition by reports.row_id) as candidates
    from reports
    left join pairs on reports.row_id = pairs.row_id
),

-- A later load that gives a reported fraud a reason that is ignored takes the report back.
recodings as (
    select
        *,
        coalesce(
            says_fraud is null and outcome_text is not null and not (is_waiting or is_verdict)
            and reported_second >= max(case when says_fraud then reported_second end) over (
                partition by transaction_id, source order by load_id range between unbounded preceding and 1 preceding
            ),
            false
        ) and candidates = 1 as is_recoding
    from matched
),

timed as (
    select
        *,
        case
            when is_verdict and follows_its_transaction and (is_revision or due_second > arrived_second)
                then arrived_second
            when is_revision then greatest(due_second, arrived_second)
            else due_second
        end as known_second
    from recodings
)

select
    row_id,
    load_id,
    source,
    is_verdict,
    is_waiting,
    outcome_text,
    transaction_id,
    occurred_second,
    reported_second,
    candidates,
    case
        when is_recoding then false
        {%- if fraudhouse.store_sources(ever=true) %}
        -- A server's entries have an order, so the last word of a second stands.
        when
            is_from_store and candidates = 1
            and row_id < max(row_id) over (partition by transaction_id, source, known_second)
            then null
        -- "Unsure" on the page takes back the verdicts before it.
        when
            is_verdict and candidates = 1
            and row_id < max(case when is_from_store and is_verdict and says_fraud is null then row_id end)
            over (partition by transaction_id)
            then null
        {%- endif %}
        else says_fraud
    end as is_fraud,
    -- A report that was taken back outranks only silence, so that it overrules no other source.
    case
        when is_recoding then 2
        when load_id < max(case when is_recoding then load_id end) over (partition by transaction_id, source) then 1
        else precedence
    end as precedence,
    known_second
from timed
