{# A subquery with one row per rule in the settings. #}
{% macro rules() -%}
    (
        select
            0 as number,
            cast(null as string) as rule,
            cast(null as string) as action,
            false as is_trial,
            cast(null as string) as condition
        where false
        {%- for rule in fraudhouse.settings().rules %}
        union all
        select
            {{ loop.index }},
            {{ fraudhouse.text_literal(rule.name | string) }},
            {{ fraudhouse.text_literal(rule.get('action', 'always')) }},
            {{ 'true' if rule.get('trial') else 'false' }},
            {{ fraudhouse.text_literal(rule.when | string) }}
        {%- endfor %}
    )
{%- endmacro %}


{# What a rule may read, by name. Python's `readable_columns` is its twin. #}
{% macro rule_columns() %}
    {% set settings = fraudhouse.settings() %}
    {% set columns = {} %}
    {% for prefix, own in (('keep_', settings.keep), ('cat_', settings.categorical), ('num_', settings.numeric)) %}
        {% for column in own %}
            {% do columns.update({column | string | lower: 'transactions.' ~ prefix ~ fraudhouse.slug(column)}) %}
        {% endfor %}
    {% endfor %}
    {% for entity in settings.entities %}
        {% do columns.update({entity ~ '_id': 'transactions.' ~ entity ~ '_id'}) %}
    {% endfor %}
    {% for column in ['transaction_id', 'occurred_at', 'amount', 'currency'] + (['card_last4'] if 'card' in settings.entities else []) %}
        {% do columns.update({column: 'transactions.' ~ column}) %}
    {% endfor %}
    {% for column in ('fraud_probability', 'is_alert', 'anomaly_score', 'graph_score') %}
        {% do columns.update({column: 'scores.' ~ column}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A subquery with one row per rule and transaction that meets it, among those after a run. #}
{% macro rule_matches(after_run=0) -%}
    {%- set transactions = ref('fraudhouse', 'fh_active_transactions') -%}
    {%- set scores = ref('fraudhouse', 'fh_scores') -%}
    (
        select
            0 as number,
            cast(null as string) as transaction_id
        where false
        {%- for rule in fraudhouse.settings().rules %}
        union all
        select {{ loop.index }}, transaction_id
        from (
            select
                {%- for name, column in fraudhouse.rule_columns().items() %}
                {{ column }} as {{ fraudhouse.users_sql('"' ~ name | replace('"', '""') ~ '"') }}{{ ',' if not loop.last }}
                {%- endfor %}
            from {{ transactions }} as transactions
            inner join {{ scores }} as scores
                on transactions.transaction_id = scores.transaction_id and transactions.load_id = scores.load_id
            where transactions.run_id > {{ after_run }} and scores.run_id > {{ after_run }}
        ) as readable
        where (
            {{ fraudhouse.users_sql(rule.when) }}
        )
        {%- endfor %}
    )
{%- endmacro %}
