-- One row per line of transactions that this run read, with what becomes of it. A line whose id has
-- come before repeats that original, is folded into it as another row of the payment, or conflicts.
{{ config(materialized='ephemeral') }}
{%- set settings = fraudhouse.settings() %}
{%- set keyed = ref('fraudhouse', 'fh_keyed_transactions') %}
{%- set changed = fraudhouse.changed_columns() %}
{%- set narrow = {'row_hash': 'bigint', 'load_id': 'integer', 'occurred_second': 'bigint', 'status': 'string'} %}
{%- set compared = {} %}
{%- for column in settings.modelled_columns if column not in changed and column in settings.stored_columns %}
    {%- do compared.update({column: settings.stored_columns[column]}) %}
{%- endfor %}
{#- Lifecycle events come at other times, and settle in other currencies. #}
{%- set has_events = 'true' if settings.status else 'false' %}

with lines as (
    select
        lines.row_id,
        lines.load_id,
        lines.stored_id as row_key,
        lines.row_hash,
        lines.stored_second as occurred_second,
        lines.status,
        lines.problem,
        lines.entry is not null as is_served,
        case
            when lines.fault is not null then lines.fault
            when lines.stored_second >= limits.future_second then 'future'
            when lines.stored_second >= limits.far_second then 'far'
            when lines.stored_second < limits.ancient_second then 'ancient'
        end as fault
    from {{ keyed }} as lines
    cross join {{ ref('fraudhouse', 'fh_time_limits') }} as limits
    where {{ fraudhouse.not_held('lines.load_id') }}
),

-- Most ids come once, so only those that may come twice are sorted.
doubled as (
    select {{ fraudhouse.join_key('row_key') }} as key_hash
    from lines
    group by key_hash
    having count(*) > 1
),

originals as (
    select *
    from (
        select
            transaction_id as row_key,
            row_id,
            true as is_stored,
            {{ fraudhouse.is_served('stored.load_id') }} as is_served,
            {{ narrow | join(', ') }}
        from {{ fraudhouse.stored_transactions(dict(narrow, transaction_id='string')) }} as stored
        where transaction_id in (select lines.row_key from lines)
        union all
        select row_key, row_id, false as is_stored, is_served, {{ narrow | join(', ') }}
        from lines
        where fault is null and {{ fraudhouse.join_key('row_key') }} in (select doubled.key_hash from doubled)
    ) as rivals
    qualify row_number() over (
        partition by row_key
        order by
            is_stored desc, is_served desc, status = 'refund' asc,
            case when {{ has_events }} then occurred_second end asc, row_id asc
    ) = 1
),

differing as (
    select
        lines.row_id,
        originals.row_id as original_row_id,
        lines.load_id = originals.load_id as is_same_file,
        lines.occurred_second <> originals.occurred_second as has_other_time,
        {{ tojson('status' not in changed) }}
        and lines.status <> coalesce(originals.status, 'approved') as has_other_status
    from lines
    inner join originals on lines.row_key = originals.row_key
    where
        lines.fault is null
        and (lines.row_hash <> originals.row_hash or lines.status <> coalesce(originals.status, 'approved'))
),

original_values as (
    select {{ (['row_id'] + compared | list) | join(', ') }}
    from {{ fraudhouse.stored_transactions(compared) }} as stored
    union all
    select {{ (['row_id'] + compared | list) | join(', ') }}
    from {{ keyed }}
),

-- An empty value differs from nothing: a later row may lack what the first one had.
differences as (
    select
        differing.*,
        {%- for name, pattern in (
            ('entity', '(?!num_|cat_).*_id'), ('currency', 'currency'), ('amount', 'amount'), ('details', '(num|cat)_.*'),
        ) %}
        greatest(
            false
            {%- for column in compared if modules.re.fullmatch(pattern, column) %},
            again.{{ column }} <> original.{{ column }}
            {%- endfor %},
            false
        ) as has_other_{{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from differing
    inner join {{ keyed }} as again on differing.row_id = again.row_id
    inner join original_values as original on differing.original_row_id = original.row_id
)

select
    lines.row_id,
    lines.load_id,
    lines.row_key,
    lines.occurred_second,
    lines.problem,
    lines.fault is null and not lines.is_served and differences.has_other_currency is not true as is_sound,
    coalesce(originals.row_id, case when lines.fault is null then lines.row_id end) as stored_row_id,
    coalesce(originals.occurred_second, lines.occurred_second) as original_second,
    coalesce(originals.is_stored, false) as was_stored,
    case
        when lines.fault = 'incomplete' then case when originals.row_id is null then 'broken' else 'folded' end
        when lines.fault = 'outcome' then case when originals.row_id is null then 'skipped' else 'folded' end
        when lines.fault is not null then lines.fault
        when coalesce(originals.row_id, lines.row_id) = lines.row_id then 'new'
        when differences.has_other_entity then 'conflict'
        -- A request knows less of a payment than the file that came before it.
        when lines.is_served then 'repeated'
        -- A checkout and an export seldom agree on the second.
        when differences.has_other_time or differences.has_other_currency
            then case when {{ has_events }} or originals.is_served then 'folded' else 'conflict' end
        -- Two amounts in one file, with no status to order them, may be two payments or two items.
        when differences.has_other_amount and differences.is_same_file and not {{ has_events }} then 'conflict'
        when differences.has_other_amount or differences.has_other_status then 'folded'
        when differences.has_other_details
            then case
                when {{ has_events }} or differences.is_same_file or originals.is_served then 'folded'
                else 'conflict'
            end
        else 'repeated'
    end as outcome
from lines
left join originals on lines.row_key = originals.row_key
left join differences on lines.row_id = differences.row_id
