{# What `dbt build` runs on in the checkout, where no project supplies settings. #}
{% macro checkout_settings() %}
    {{ return({'warehouse': '../warehouse'}) }}
{% endmacro %}
