-- One row per column, value and kind of score, over the latest 90 mature days.
{{ config(materialized='fh_view') }}
{%- set settings = fraudhouse.settings() %}
{%- set last_second = fraudhouse.last_mature_second() %}
{%- set first_second = last_second - 90 * 86400 %}
{%- set transactions = ref('fraudhouse', 'fh_active_transactions') %}
{%- set most_values, fewest_rows = 20, 10 %}
{%- set bounds = [1, 10, 100, 1000, 10000, 100000, 1000000] %}
{%- set amount_band -%}
    case
        when scored.amount < {{ bounds[0] }} then 'under {{ bounds[0] }}'
        {%- for bound in bounds[1:] %}
        when scored.amount < {{ bound }} then '{{ bounds[loop.index0] }} to {{ bound }}'
        {%- endfor %}
        when scored.amount is not null then '{{ bounds[-1] }} or more'
    end || coalesce(' ' || scored.currency, '')
{%- endset %}
{%- set segments = {} %}
{%- for name in settings.keep %}
    {%- do segments.update({name: 'transactions.keep_' ~ settings.kept_columns[loop.index0]}) %}
{%- endfor %}
{%- for name in settings.categorical %}
    {%- do segments.update({name: 'transactions.cat_' ~ settings.category_columns[loop.index0]}) %}
{%- endfor %}
{%- do segments.update({'amount band': amount_band} if settings.amount else {}) %}
{%- do segments.update({'(all)': "'(all)'"}) %}
{%- set counts = {
    'transactions': '1',
    'frauds': 'is_fraud',
    'flagged': 'is_flagged',
    'flagged_frauds': 'is_flagged and is_fraud',
    'expected_frauds': 'fraud_probability',
    'incumbent_flagged': 'incumbent_flag',
    'incumbent_frauds': 'incumbent_flag * cast(is_fraud as integer)',
} %}

with measured as (
    select
        {%- for value in segments.values() %}
        {{ value }} as segment_{{ loop.index }},
        {%- endfor %}
        scored.score_kind,
        scored.is_fraud,
        scored.is_over_threshold as is_flagged,
        scored.fraud_probability,
        scored.incumbent
    from {{ fraudhouse.published('scored_transactions') }} as scored
    {%- if settings.keep or settings.categorical %}
    inner join {{ transactions }} as transactions
        on scored.transaction_id = transactions.transaction_id and transactions.occurred_second > {{ first_second }}
    {%- endif %}
    where
        {{ fraudhouse.measured_label('scored') }} is not null
        {%- if settings.time %}
        and scored.occurred_at > {{ fraudhouse.timestamp_of(first_second) }}
        and scored.occurred_at <= {{ fraudhouse.timestamp_of(last_second) }}
        {%- endif %}
),

-- The incumbent flags as many rows as the model does, from its highest score down. Rows that tie
-- at the cut share the flags that are left.
levels as (
    select
        score_kind,
        incumbent,
        greatest(0, least(1, (
            sum(count(case when is_flagged then 1 end)) over (partition by score_kind)
            - sum(count(*)) over (partition by score_kind order by incumbent desc nulls last)
        ) / count(*) + 1)) as incumbent_flag
    from measured
    where {{ 'true' if settings.incumbent else 'false' }}
    group by score_kind, incumbent
),

compared as (
    select
        measured.*,
        levels.incumbent_flag
    from measured
    left join levels on measured.score_kind = levels.score_kind and measured.incumbent = levels.incumbent
),

by_value as (
    {%- for name in segments %}
    select
        {{ fraudhouse.text_literal(name) }} as column_name,
        coalesce(segment_{{ loop.index }}, '(missing)') as value,
        {%- for count, term in counts.items() %}
        sum(cast({{ term }} as double)) as {{ count }},
        {%- endfor %}
        score_kind
    from compared
    group by 2, score_kind
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

sizes as (
    select
        column_name,
        value,
        sum(transactions) as size
    from by_value
    group by column_name, value
),

named as (
    select
        column_name,
        value
    from sizes
    qualify
        count(*) over (partition by column_name) <= {{ most_values }}
        or (
            size >= {{ fewest_rows }}
            and row_number() over (partition by column_name order by size desc, value asc) <= {{ most_values }}
        )
),

segments as (
    select
        by_value.column_name,
        coalesce(named.value, '(other)') as value,
        {%- for count in counts %}
        sum(by_value.{{ count }}) as {{ count }},
        {%- endfor %}
        by_value.score_kind
    from by_value
    left join named on by_value.column_name = named.column_name and by_value.value = named.value
    group by 1, 2, by_value.score_kind
)

select
    column_name,
    value,
    score_kind,
    cast(transactions as bigint) as transactions,
    cast(frauds as bigint) as frauds,
    round(expected_frauds, 4) as expected_frauds,
    cast(flagged as bigint) as flagged,
    {%- for prefix, hits in (('', 'flagged_frauds'), ('incumbent_', 'incumbent_frauds')) %}
    round({{ fraudhouse.ratio(hits, prefix ~ 'flagged') }}, 8) as {{ prefix }}precision,
    round({{ fraudhouse.ratio(hits, 'frauds') }}, 8) as {{ prefix }}recall,
    round(
        {{ fraudhouse.ratio(prefix ~ 'flagged - ' ~ hits, 'transactions - frauds') }}, 8
    ) as {{ prefix }}false_alarm_rate,
    {%- endfor %}
    round(incumbent_flagged, 4) as incumbent_flagged
from segments
order by column_name, value, score_kind
