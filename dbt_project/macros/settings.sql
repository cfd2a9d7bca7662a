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


{#
    The settings as Python has checked and completed them, in `fh_checked_settings`. Every default
    and every derived name is therefore defined once, in fraudhouse.run.checked_settings.
    While dbt only parses, or compiles a project that was never built, empty settings stand in.
#}
{% macro settings() %}
    {% set key = 'fh_settings_' ~ invocation_id %}
    {% set relation = ref('fraudhouse', 'fh_checked_settings') %}
    {% if execute and key not in graph %}
        {% set found = fraudhouse.built_value('fh_checked_settings', 'settings') %}
        {% if found %}
            {% do graph.update({key: fromjson(found)}) %}
        {% elif flags.WHICH in ('build', 'run') %}
            {{ exceptions.raise_compiler_error("FraudhouseError: The settings have not been read yet. Build without --select.") }}
        {% endif %}
    {% endif %}
    {{ return(graph[key] if execute and key in graph else {
        'entities': {}, 'entity_names': [], 'category_columns': [], 'graph': {}, 'lookback_days': 0, 'lookback_seconds': 0,
    }) }}
{% endmacro %}


{#
    The given settings as JSON. dbt writes compiled SQL to `target/` and to its log, so SQL of the
    user's that may hold a card number is left out, and Python reads it from dbt_project.yml.
#}
{% macro given_settings_json() %}
    {% set given = fraudhouse.dates_as_text(fraudhouse.given_settings()) %}
    {% set withheld = {} %}
    {% for name in ('rules', 'where', 'expressions', 'features') if given is mapping %}
        {% if modules.re.search('[0-9]([ .-]?[0-9]){11}', given.get(name) | string) %}
            {% do withheld.update({name: '<in dbt_project.yml>'}) %}
        {% endif %}
    {% endfor %}
    {% for name in ('transactions', 'labels') if given is mapping %}
        {% for source in (given[name] if name == 'labels' and given.get(name) is sequence else [given.get(name)]) %}
            {% if source is mapping and modules.re.search('[0-9]([ .-]?[0-9]){11}', source.get('query') | string) %}
                {% do withheld.update({name: '<in dbt_project.yml>'}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% if fraudhouse.holds_a_password(given) %}
        {{ exceptions.raise_compiler_error(
            "FraudhouseError: A setting holds a password or a key, which would be written to files and logs. Take it"
            ~ " out, and set PGPASSWORD, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environment."
        ) }}
    {% endif %}
    {{ return(tojson(dict(given, **withheld) if withheld else given)) }}
{% endmacro %}


{# Python refuses the same, in settings/addresses.py, but only once dbt has logged the settings. #}
{% macro holds_a_password(value, name='') %}
    {% if value is mapping %}
        {% for key, inner in value.items() if not (name == '' and key not in ('transactions', 'labels', 'lists', 'postgres')) %}
            {% if (key == 'password' and name in ('transactions', 'labels', 'postgres')) or fraudhouse.holds_a_password(inner, key) %}
                {{ return(true) }}
            {% endif %}
        {% endfor %}
    {% elif value is string %}
        {% set pattern = '(?i)://[^/@]*:[^@]*@|(^|[?& ])[a-z_-]*(password|secret|signature|token)[a-z_-]*=' %}
        {{ return(name == 'path' and ('://' in value or 'password=' in value) and modules.re.search(pattern, value) is not none) }}
    {% elif value is sequence %}
        {% for inner in value if fraudhouse.holds_a_password(inner, name) %}
            {{ return(true) }}
        {% endfor %}
    {% endif %}
    {{ return(false) }}
{% endmacro %}


{# YAML reads an unquoted 2026-03-01 as a date, which JSON cannot hold. #}
{% macro dates_as_text(value) %}
    {% if value is mapping %}
        {{ return(dict(zip(value.keys(), fraudhouse.dates_as_text(value.values() | list)))) }}
    {% elif value is sequence and value is not string %}
        {% set items = [] %}
        {% for item in value %}
            {% do items.append(fraudhouse.dates_as_text(item)) %}
        {% endfor %}
        {{ return(items) }}
    {% endif %}
    {{ return(value.isoformat() if value.isoformat is defined else value) }}
{% endmacro %}
