-- One row per transaction that this run needs: its targets (the new rows, and the training
-- period when training is due), and the earlier rows that their features and edges look at.
{%- set settings = fraudhouse.settings() %}
{%- set transactions = ref('fraudhouse', 'fh_active_transactions') %}
{%- set plan = ref('fraudhouse', 'fh_plan') %}
{%- set is_recent = fraudhouse.not_before_window('occurred_second') %}
{%- set stale = ref('fraudhouse', 'fh_stale_features') %}
{%- set values = ['needed.occurred_second', 'needed.attempted_amount'] %}
{%- for column in settings.numeric_columns %}{% do values.append('needed.num_' ~ column) %}{% endfor %}
{%- for column in settings.category_columns %}{% do values.append('needed.cat_' ~ column) %}{% endfor %}

with late_labelled as (
    -- A report can come so late that its transaction lies before the window.
    select transaction_id
    from {{ ref('fraudhouse', 'fh_active_label_events') }}
    where
        {{ is_recent }}
        and occurred_second >= (select late_from_second from {{ plan }})
        and occurred_second < (select window_from_second from {{ plan }})
        and known_second >= (select labels_from_second from {{ plan }})
),

needed as (
    select *
    from {{ transactions }}
    where
        {{ is_recent }}
        and occurred_second >= (select late_from_second from {{ plan }})
        and occurred_second <= (select window_to_second from {{ plan }})
        and (
            occurred_second >= (select window_from_second from {{ plan }})
            or transaction_id in (select late_labelled.transaction_id from late_labelled)
        )
)

select
    -- Ties are broken by id, so that neither batching nor a file's order moves a row.
    cast({{ fraudhouse.place_in_time('needed') }} as integer) as node,
    needed.transaction_id,
    needed.load_id,
    needed.occurred_second,
    needed.run_id = run.run_id as is_new,
    needed.run_id = run.run_id
    {%- if fraudhouse.feature_plan().own %}
    or (select count(*) > 0 from {{ stale }})
    {%- endif %}
    or coalesce(needed.occurred_second >= run.training_from_second, false) as is_target,
    needed.attempted_amount as amount,
    needed.attempted_status as status,
    -- A negative amount does not cancel spending.
    greatest(coalesce(needed.attempted_amount, 0), 0) as spend,
    needed.currency,
    {%- if settings.currency %}
    {{ fraudhouse.stable_code('needed.currency') }} as currency_code,
    {%- endif %}
    {%- for column in fraudhouse.feature_plan().raw_columns %}
    needed.{{ column }} as raw_{{ column }},
    {%- endfor %}
    needed.incumbent,
    {%- for entity in settings.entity_names %}
    {{ fraudhouse.join_key('needed.' ~ entity ~ '_id') }} as {{ entity }}_key,
    {%- endfor %}
    {%- for column in settings.numeric_columns %}
    needed.num_{{ column }},
    {%- endfor %}
    {%- for column in settings.category_columns %}
    {{ fraudhouse.stable_code('needed.cat_' ~ column) }} as cat_{{ column }},
    {%- endfor %}
    -- Samples and splits are drawn by this. It leaves out the card, whose hash depends on the key.
    {{ fraudhouse.row_hash(values) }} as row_hash
from needed
cross join {{ plan }} as run
order by node
