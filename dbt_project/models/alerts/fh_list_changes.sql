-- One row per entry that a run found added to a list (step 1) or gone from it (step -1), and one
-- per new snapshot of a list (step 0). A list whose snapshot is the stored one is not read.
{{ fraudhouse.history() }}
{%- set snapshots = fraudhouse.settings().list_snapshots or [] %}
{%- set run_id = fraudhouse.last_commit().run + 1 %}
{%- set columns = {
    'list_name': 'string', 'entity': 'string', 'origin': 'string', 'snapshot': 'string', 'value': 'string',
    'starts_second': 'bigint', 'ends_second': 'bigint', 'step': 'integer', 'from_run_id': 'integer',
    'entries': 'bigint', 'read_at': 'timestamp',
} %}
{%- set this_run = ref('fraudhouse', 'fh_settings') %}
{%- set latest = {} %}
{%- if snapshots %}
    {%- set stored = fraudhouse.stored('fh_list_changes', dict(columns, run_id='integer')) %}
    {%- set sql = 'select list_name, entity, origin, max_by(snapshot, run_id) from ' ~ stored ~ ' as stored where step = 0 group by 1, 2, 3' %}
    {%- for row in run_query(sql) %}{% do latest.update({row[0] ~ ' ' ~ row[1] ~ ' ' ~ row[2]: row[3]}) %}{% endfor %}
{%- endif %}

select
    {%- for column, type in columns.items() %}
    cast(null as {{ type }}) as {{ column }}{{ ',' if not loop.last }}
    {%- endfor %}
where false
{%- for list in snapshots %}
{%- set before = latest.get(list.list_name ~ ' ' ~ list.entity ~ ' ' ~ list.origin) %}
{%- if before != list.snapshot %}
{%- set names = "'%s', '%s', '%s'" | format(list.list_name, list.entity, list.origin) %}
{%- set entries = fraudhouse.parquet_file(list.path) %}
union all
select
    {{ names }}, '{{ list.snapshot }}', null, null, null, 0, null,
    (select count(*) from {{ entries }}), started_at
from {{ this_run }}
union all
select
    {{ names }}, null, value, starts_second, ends_second, cast(sum(step) as integer),
    -- What is added with hindsight must not count for the payments that prompted it. A list's
    -- first version counts for all history, as does an entry whose file says when it began.
    {%- if list.origin == 'files' %}
    case when sum(step) > 0 and {{ 'starts_second is not null' if before else 'true' }} then 0 else {{ run_id }} end,
    {%- else %}
    {{ run_id }},
    {%- endif %}
    null, null
from (
    select value, starts_second, ends_second, 1 as step from {{ entries }}
    union all
    select value, starts_second, ends_second, -step from {{ stored }} as stored
    where list_name = '{{ list.list_name }}' and entity = '{{ list.entity }}' and origin = '{{ list.origin }}' and step <> 0
) as compared
group by value, starts_second, ends_second
having sum(step) <> 0
{%- endif %}
{%- endfor %}
