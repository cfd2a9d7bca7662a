-- One row per new file of transactions and measure of how unlike recent history it is. Each measure
-- is of something that fraud cannot cause. fraudhouse.audit.files has their limits and their words.
{%- set settings = fraudhouse.settings() %}
{%- set changed = fraudhouse.changed_columns() %}
{%- set loads = ref('fraudhouse', 'fh_new_loads') %}
{%- set stored_loads = fraudhouse.stored('fh_loads', {
    'load_id': 'integer', 'is_accepted': 'boolean', 'currency_sign': 'string', 'held_reason': 'string',
    'is_really_utf8': 'boolean', 'source': 'string',
}) %}
{%- set compared = {'occurred_second': 'bigint', 'amount': 'decimal(18, 4)', 'currency': 'string'} %}
{%- set roles = {} %}
{%- for column in settings.modelled_columns if column not in changed and column not in ('occurred_second', 'amount') %}
    {%- do roles.update({column: settings.stored_columns[column]}) %}
{%- endfor %}
{%- set stored = fraudhouse.stored_transactions(dict(roles, load_id='integer', transaction_id='string', **compared)) %}
{%- set span = 'select min(occurred_second), max(occurred_second) from ' ~ stored ~ ' as stored' %}
{%- set first, now = run_query(span)[0] if execute and fraudhouse.last_commit().run else (none, none) %}
{%- set recent_from = 'null' if now is none else now | int - 28 * 86400 %}
{%- set first, now = ('null', 'null') if now is none else (first | int, now | int) %}
{%- set is_clock = settings.time and settings.time_unit != 'order' %}

with checked_loads as (
    select * from {{ loads }}
    where source = 'transactions' and copy_of is null and held_reason is null and not (is_accepted or is_reread)
),

all_lines as (
    select
        row_id,
        load_id,
        stored_id,
        stored_second,
        fault,
        problem,
        {{ dict(roles, currency='', amount='') | join(', ') }}
    from {{ ref('fraudhouse', 'fh_keyed_transactions') }}
    where load_id in (select checked_loads.load_id from checked_loads)
),

-- With no history there is nothing to compare with.
lines as (
    select * from all_lines
    where fault is null and {{ now }} is not null
),

recent as (
    select * from {{ stored }} as stored
    where occurred_second >= {{ recent_from }}
),

-- A file that was accepted shows a second way in which the amounts may rightly be written.
amounts as (
    {%- set is_accepted = 'load_id in (select load_id from ' ~ stored_loads ~ ' as loads where is_accepted)' %}
    {%- for name, part in (('lines', 'load_id'), ('recent', 'case when ' ~ is_accepted ~ ' then load_id end')) %}
    select
        {{ 'true' if loop.first else 'false' }} as is_new,
        part as load_id,
        coalesce(currency, '') as currency,
        count(*) as row_count,
        avg(case when amount % 1 = 0 then 1 else 0 end) as whole_share,
        avg(case when amount * 100 % 1 = 0 then 0 else 1 end) as finer_share,
        {{ fraudhouse.quantile('abs(cast(amount as double))', 0.2) }} as low,
        {{ fraudhouse.quantile('abs(cast(amount as double))', 0.5) }} as middle,
        {{ fraudhouse.quantile('abs(cast(amount as double))', 0.8) }} as high
    from (select {{ part }} as part, currency, amount from {{ name }}) as sized
    where amount <> 0 and {{ 'false' if 'amount' in changed else 'true' }}
    group by part, coalesce(currency, '')
    {{ 'union all' if loop.first }}
    {%- endfor %}
),

-- An attack moves the amounts too, but leaves them written with the same decimals, and leaves the
-- ordinary payments as they were.
units as (
    select
        arrived.load_id,
        arrived.currency,
        min(case
            when arrived.row_count < 30 and arrived.whole_share < 1 then 1
            when arrived.whole_share = 1 and usual.whole_share < 0.5 then arrived.middle / usual.middle
            else least(arrived.low / usual.low, arrived.middle / usual.middle, arrived.high / usual.high)
        end) as growth,
        min(case
            when arrived.finer_share - usual.finer_share > 0.5 or (usual.whole_share = 1 and arrived.whole_share < 1)
                then usual.middle / arrived.middle
            else 1
        end) as shrinkage
    from amounts as arrived
    inner join amounts as usual on arrived.currency = usual.currency
    where arrived.is_new and not usual.is_new and arrived.row_count >= 5 and usual.row_count >= 5
    group by arrived.load_id, arrived.currency
),

signs as (
    select currency_sign from {{ stored_loads }} as loads
    where held_reason is null and currency_sign is not null
),

times as (
    select
        load_id,
        count(*) as row_count,
        max(stored_second) as last_second,
        {{ fraudhouse.quantile('stored_second', 0.5) }} as middle_second
    from lines
    group by load_id
),

file_days as (
    select
        load_id,
        {{ fraudhouse.day_of('stored_second') }} as day_number,
        cast({{ fraudhouse.timestamp_of('min(stored_second)') }} as date) as day,
        count(*) as row_count
    from lines
    where {{ 'true' if settings.time_format else 'false' }}
    group by 1, 2
),

-- Read the other way round, such a day is the one that was due. A backfill fills days that were empty.
swapped as (
    select
        load_id,
        avg(case
            when
                day(day) <= 12
                and abs(day_number - {{ now }} / 86400) > 8
                and (day_number > {{ now }} / 86400 or day_number >= floor({{ first }} / 86400))
                and make_date(year(day), least(day(day), 12), month(day))
                between cast({{ fraudhouse.timestamp_of(now ~ ' - 86400') }} as date)
                and cast({{ fraudhouse.timestamp_of(now ~ ' + 14 * 86400') }} as date)
                then 1
            else 0
        end) as share
    from file_days
    group by load_id
),

fills as (
    {%- for name in ('lines', 'recent') %}
    select
        {{ 'true' if loop.first else 'false' }} as is_new,
        load_id,
        {%- for column in roles %}
        count({{ column }}) as {{ column }},
        {%- endfor %}
        count(*) as row_count
    from {{ name }}
    -- A request may have what no file has.
    where not {{ fraudhouse.is_served('load_id') }}
    group by load_id
    {{ 'union all' if loop.first }}
    {%- endfor %}
),

by_role as (
    select
        is_new,
        load_id,
        row_count,
        {{ fraudhouse.each_of_columns(roles) }} as role
    from fills
),

role_fills as (
    select
        is_new,
        load_id,
        row_count,
        role.name as role_name,
        role.value as filled
    from by_role
),

usual_fills as (
    select
        role_name,
        sum(filled) / sum(row_count) as share
    from role_fills
    where not is_new
    group by role_name
    -- Where some files have always lacked it, one more is no surprise.
    having count(*) filter (where filled = 0 and row_count >= 5) = 0
),

-- Payments on the stored days, which are either stored under this id, late, or twins.
twins as (
    select
        lines.load_id,
        lines.row_id,
        bool_or(stored.transaction_id = lines.stored_id) as is_stored,
        count(stored.transaction_id) > 0 as has_twin
    from lines
    left join {{ stored }} as stored
        on
            lines.stored_second = stored.occurred_second
            and lines.amount = stored.amount
            {%- if 'card_id' in roles %}
            and lines.card_id is not distinct from stored.card_id
            {%- endif %}
    where lines.stored_second <= {{ now }} and {{ 'true' if settings.time else 'false' }}
    group by lines.load_id, lines.row_id
),

-- A line with no amount is an item of a payment, if another line has that payment.
incomplete as (
    select
        load_id,
        stored_id,
        problem
    from all_lines
    where fault = 'incomplete'
),

parents as (
    select stored_id from {{ ref('fraudhouse', 'fh_keyed_transactions') }}
    where fault is null and stored_id in (select incomplete.stored_id from incomplete)
    union all
    select transaction_id from {{ stored }} as stored
    where transaction_id in (select incomplete.stored_id from incomplete)
),

orphans as (
    select
        load_id,
        count(*) as row_count,
        min(problem) as problem
    from incomplete
    where stored_id not in (select parents.stored_id from parents)
    group by load_id
)

select
    load_id,
    'amount_growth' as measure,
    currency as subject,
    cast(growth as double) as value
from units
union all
select
    load_id,
    'amount_shrinkage' as measure,
    currency as subject,
    shrinkage as value
from units
union all
select
    load_id,
    'new_currency_sign' as measure,
    currency_sign as subject,
    case
        when exists (select 1 from signs)
            then cast(currency_sign not in (select signs.currency_sign from signs) as integer)
        else cast(currency_sign <> (
            select min_by(earliest.currency_sign, earliest.load_id) from checked_loads as earliest
            where earliest.currency_sign is not null
        ) as integer)
    end as value
from checked_loads
where currency_sign is not null
union all
select
    load_id,
    'swapped_days' as measure,
    '' as subject,
    share as value
from swapped
union all
select
    load_id,
    'other_time_unit' as measure,
    '' as subject,
    cast(
        middle_second < {{ first }} - 10 * 365 * 86400
        or ({{ now }} > 86400 and middle_second > 100 * cast({{ now }} as double))
        or ({{ now }} > 86400 and last_second * 100 < {{ now }} and last_second >= {{ first }} and row_count >= 30)
        as integer
    ) as value
from times
where {{ 'true' if is_clock else 'false' }}
union all
select
    load_id,
    'other_encoding' as measure,
    '' as subject,
    cast(is_really_utf8 as integer) as value
from checked_loads
where not (
    select bool_or(loads.is_really_utf8) from {{ stored_loads }} as loads
    where loads.held_reason is null and loads.source = 'transactions'
)
union all
select
    role_fills.load_id,
    'empty_role' as measure,
    usual_fills.role_name as subject,
    -- How many values were due. Five will do for a column that was always filled.
    role_fills.row_count * usual_fills.share * case when usual_fills.share > 0.99 then 4 else 1 end as value
from role_fills
inner join usual_fills on role_fills.role_name = usual_fills.role_name
inner join times on role_fills.load_id = times.load_id
where role_fills.is_new and role_fills.filled = 0 and times.last_second >= {{ recent_from }}
union all
select
    load_id,
    'twins' as measure,
    '' as subject,
    avg(cast(has_twin as integer)) as value
from twins
where is_stored is not true
group by load_id
having count(*) filter (where has_twin) >= 5
union all
select
    orphans.load_id,
    'incomplete_rows' as measure,
    orphans.problem as subject,
    orphans.row_count / (select count(*) from all_lines where all_lines.load_id = orphans.load_id) as value
from orphans
where orphans.row_count > 1
