{# A subquery with one row per rule in the settings. #}
{% macro rules() -%}
    (
        select
            0 as number,
            cast(null as string) as rule,
            cast(null as string) as action,
            false as is_trial,
            cast(null as date) as since,
            cast(null as string) as condition
        where false
        {%- for rule in fraudhouse.settings().rules %}
        union all
        select
            {{ loop.index }},
            {{ fraudhouse.text_literal(rule.name) }},
            {{ fraudhouse.text_literal(rule.action) }},
            {{ 'true' if rule.trial else 'false' }},
            cast({{ fraudhouse.text_literal(rule.since) if rule.since else 'null' }} as date),
            {{ fraudhouse.text_literal(rule.when) }}
        {%- endfor %}
    )
{%- endmacro %}


{# The same for as long as a rule does the same, whatever its name. #}
{% macro rule_digest(rules) -%}
    md5({{ rules }}.action || ' ' || {{ rules }}.condition)
{%- endmacro %}


{#
    A subquery with one row per rule and transaction that meets it, among those after a run.
    fraudhouse.alerts.rule_book does the same at checkout.
#}
{% macro rule_matches(after_run=0, period='true') -%}
    {%- set settings = fraudhouse.settings() -%}
    {%- set payments -%}
        (select * from {{ ref('fraudhouse', 'fh_active_transactions') }} where run_id > {{ after_run }} and status <> 'refund' and {{ period }})
    {%- endset -%}
    {%- set scores = '(select * from ' ~ ref('fraudhouse', 'fh_scores') ~ ' where run_id > ' ~ after_run ~ ' and ' ~ period ~ ')' -%}
    {%- set names = (['transaction_id', 'occurred_at'] + settings.read_by_rules) | unique | list if settings.read_by_rules is defined else [] -%}
    {%- set inputs = fraudhouse.rule_inputs(names, payments, scores) -%}
    (
        {%- if settings.rules %}
        with readable as {{ inputs }}
        {%- endif %}
        select
            0 as number,
            cast(null as string) as transaction_id
        where false
        {%- for rule in settings.rules %}
        union all
        select {{ loop.index }}, transaction_id
        from readable
        where
            {%- if rule.since %}
            cast(occurred_at as date) >= date '{{ rule.since }}' and
            {%- endif %}
            {{ fraudhouse.null_on_error('\n' ~ fraudhouse.users_sql(rule.when) ~ '\n') }}
        {%- endfor %}
    )
{%- endmacro %}


{# A subquery with one row per payment, and what rules read of it under these names. #}
{% macro rule_inputs(names, payments, scores, more_columns=[]) -%}
    {%- set inputs = fraudhouse.settings().rule_inputs -%}
    {%- set features, frauds = fraudhouse.own_feature_values(), fraudhouse.published('known_frauds') -%}
    {%- set changes, clock = ref('fraudhouse', 'fh_list_changes'), ref('fraudhouse', 'fh_clock') -%}
    {%- set origins = [] -%}
    {%- for name in names %}{% do origins.append(inputs[name].origin) %}{% endfor -%}
    (
        {%- if 'frauds' in origins %}
        with frauds as (select * from {{ frauds }})
        {%- endif %}
        select
            {%- for column in more_columns %}
            {{ column }},
            {%- endfor %}
            {%- for name in names %}
            {%- set origin, column = inputs[name].origin, inputs[name].column %}
            {% if origin == 'lists' -%}
                found_{{ loop.index }}.transaction_id is not null
            {%- elif origin == 'frauds' -%}
                case when transactions.{{ column }} is not null then coalesce(found_{{ loop.index }}.frauds, 0) end
            {%- else -%}
                {{ origin }}.{{ column }}
            {%- endif %} as {{ fraudhouse.users_sql('"' ~ name | replace('"', '""') ~ '"') }}{{ ',' if not loop.last }}
            {%- endfor %}
        from {{ payments }} as transactions
        inner join {{ scores }} as scores
            on transactions.transaction_id = scores.transaction_id and transactions.load_id = scores.load_id
        {%- if 'features' in origins %}
        left join {{ features }} as features
            on transactions.transaction_id = features.transaction_id and transactions.load_id = features.load_id
        {%- endif %}
        {%- for name in names %}
        {%- set origin, column = inputs[name].origin, inputs[name].column %}
        {%- if origin in ('lists', 'frauds') %}
        left join {{
            fraudhouse.on_list(payments, column, name, changes, clock) if origin == 'lists'
            else fraudhouse.frauds_known_before(payments, column, 'frauds')
        }} as found_{{ loop.index }}
            on transactions.transaction_id = found_{{ loop.index }}.transaction_id
        {%- endif %}
        {%- endfor %}
    )
{%- endmacro %}


{# A subquery of the payments that were on a list, by the changes that count for each. #}
{% macro on_list(payments, column, name, changes, clock) -%}
    (
        select payments.transaction_id
        from {{ payments }} as payments
        inner join {{ changes }} as changes on payments.{{ column }} = changes.value
        cross join {{ clock }} as clock
        where
            changes.list_name = '{{ name }}'
            and changes.entity = '{{ fraudhouse.settings().lists[name].entity }}'
            and payments.run_id >= changes.from_run_id
            and coalesce(payments.occurred_second < changes.ends_second, true)
            and (
                coalesce(payments.occurred_second >= changes.starts_second, true)
                or (changes.origin = 'analysts' and changes.starts_second > clock.now_second + {{ fraudhouse.settings().replay_seconds }})
            )
        group by payments.transaction_id
        having sum(changes.step) > 0
    )
{%- endmacro %}


{#
    A subquery of the payments of every entity that ever had a fraud, each with the number that
    stood before its second. A running sum keeps a busy merchant's work linear.
#}
{% macro frauds_known_before(payments, column, frauds) -%}
    (
        select transaction_id, frauds
        from (
            select transaction_id, cast(sum(step) over (partition by value order by moment, abs(step)) as bigint) as frauds
            from (
                select transaction_id, {{ column }} as value, occurred_at as moment, 0 as step
                from {{ payments }} as payments
                where {{ column }} in (select known.{{ column }} from {{ frauds }} as known)
                union all
                select null, {{ column }}, known_at, 1 from {{ frauds }}
                union all
                select null, {{ column }}, withdrawn_at, -1 from {{ frauds }} where withdrawn_at is not null
            ) as steps
        ) as counted
        where transaction_id is not null
    )
{%- endmacro %}


{% macro parquet_file(path) %}
    {{- return(adapter.dispatch('parquet_file', 'fraudhouse')(path)) -}}
{% endmacro %}

{# Both engines read a path as a pattern, and a folder may have brackets in its name. #}
{% macro default__parquet_file(path) -%}
    read_parquet({{ fraudhouse.text_literal(modules.re.sub('([\\[*?])', '[\\1]', path)) }}, hive_partitioning = false)
{%- endmacro %}

{% macro spark__parquet_file(path) -%}
    parquet.`{{ modules.re.sub('([\\[\\]{}*?])', '\\\\\\1', path) | replace('`', '``') }}`
{%- endmacro %}
