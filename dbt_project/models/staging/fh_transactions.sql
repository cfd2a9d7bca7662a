-- One row per transaction that was ever loaded. They go in by time, so that a slice is cheap.
{{ fraudhouse.history() }}

{%- set settings = fraudhouse.settings() %}

select
    row_key as transaction_id,
    occurred_second,
    {{ fraudhouse.timestamp_of('occurred_second') if settings.time else 'cast(null as timestamp)' }} as occurred_at,
    amount,
    currency,
    row_hash,
    incumbent,
    {%- for column in fraudhouse.named_columns() + (['card_last4'] if 'card' in settings.entities else []) %}
    {{ column }},
    {%- endfor %}
    {%- for column in fraudhouse.slugs(settings.numeric) %}
    num_{{ column }},
    {%- endfor %}
    {%- for column in fraudhouse.slugs(settings.categorical) %}
    cat_{{ column }},
    {%- endfor %}
    roles_hash,
    row_id,
    load_id
from {{ ref('fraudhouse', 'fh_typed') }}
where
    not is_report
    and row_id not in (
        select judged.row_id from {{ ref('fraudhouse', 'fh_judged') }} as judged
        where judged.outcome <> 'new'
    )
order by occurred_second, row_id
