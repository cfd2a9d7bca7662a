{# The user's settings, as written. Read whole, so that dbt neither merges nor renders them. #}
{% macro given_settings() %}
    {{ return(var('fraudhouse', fraudhouse.checkout_settings() if project_name == 'fraudhouse' else {})) }}
{% endmacro %}


{#
    What this one invocation is asked for, such as `{retrain: true}`. The command line hands it
    over in the environment, because any change of --vars makes dbt parse the whole project again.
#}
{% macro request() %}
    {{ return(var('fraudhouse_request', fromjson(env_var('FRAUDHOUSE_REQUEST', '{}')) if execute else {})) }}
{% endmacro %}


{# The defaults that SQL needs. A test holds them equal to those in fraudhouse.settings. #}
{% macro default_settings() %}
    {{ return({
        'id': none,
        'time': [],
        'amount': none,
        'currency': none,
        'label': none,
        'entities': {},
        'numeric': [],
        'categorical': [],
        'keep': [],
        'incumbent': none,
        'labels': [],
        'label_delay_days': 30,
        'lookback_days': 60,
        'daily_alert_budget': 100,
        'rules': [],
        'ring_identifier_cards': 25,
        'graph': {
            'time_window_seconds': 60,
            'time_neighbours': 2,
            'entity_neighbours': 4,
            'pca_neighbours': 2,
            'pca_candidates': 8,
        },
    }) }}
{% endmacro %}


{#
    The settings over their defaults. Python checks them before any model that uses them is
    compiled; while dbt only parses, the defaults stand in, so a bad value cannot garble its error.
#}
{% macro settings() %}
    {% set merged = fraudhouse.default_settings() %}
    {% for name, value in (fraudhouse.given_settings() if execute else {}).items() %}
        {% if merged.get(name) is mapping and value is mapping %}
            {% do merged[name].update(value) %}
        {% elif value is not none %}
            {% do merged.update({name: value}) %}
        {% endif %}
    {% endfor %}
    {{ return(merged) }}
{% endmacro %}


{# A user's column name as part of a stored column's name. Python's `slug` is its twin. #}
{% macro slug(column) %}
    {% set lowered = column | string | lower %}
    {% set plain = modules.re.sub('[^a-z0-9_]', '_', lowered) %}
    {{ return(plain if plain == lowered else plain ~ '_' ~ local_md5(lowered)[:6]) }}
{% endmacro %}


{% macro slugs(columns) %}
    {% set result = [] %}
    {% for column in columns %}
        {% do result.append(fraudhouse.slug(column)) %}
    {% endfor %}
    {{ return(result) }}
{% endmacro %}
