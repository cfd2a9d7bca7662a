-- One row per report of a label feed, whether or not its transaction has come.
{{ fraudhouse.history() }}

select
    loads.source,
    loads.key_columns,
    reports.transaction_id,
    {{ 'reports.occurred_second' if fraudhouse.settings().time else 'cast(0 as bigint)' }} as occurred_second,
    reports.amount,
    {%- for column in fraudhouse.settings().named_columns %}
    reports.{{ column }},
    {%- endfor %}
    reports.is_fraud,
    reports.outcome_text,
    -- An analyst who is unsure has given no label, and nothing waits to be mapped.
    reports.is_unknown and not (loads.precedence = 200 and reports.outcome_text = 'unsure') as is_unknown,
    reports.reviewer,
    reports.note,
    reports.reported_second,
    clock.now_second as arrived_second,
    loads.precedence,
    loads.store_position is not null as is_from_store,
    reports.row_key,
    reports.row_id,
    reports.load_id
from {{ ref('fraudhouse', 'fh_new_reports') }} as reports
inner join {{ ref('fraudhouse', 'fh_new_loads') }} as loads on reports.load_id = loads.load_id
cross join {{ ref('fraudhouse', 'fh_clock') }} as clock
where
    reports.row_id in (
        select outcomes.row_id from {{ ref('fraudhouse', 'fh_row_outcomes') }} as outcomes
        where outcomes.is_report and outcomes.outcome = 'new'
    )
