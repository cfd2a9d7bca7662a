{# Numbers sort and join faster than ids. #}
{% macro join_key(id) -%}
    case when {{ id }} is not null then {{ fraudhouse.row_hash([id]) }} end
{%- endmacro %}


{# The declared features, as fraudhouse.features.passes has arranged them. #}
{% macro feature_plan() %}
    {{ return(fraudhouse.settings().get('feature_plan', {
        'raw_columns': [], 'passes': [], 'outputs': [], 'own': {}, 'own_digest': '',
    })) }}
{% endmacro %}


{# The same, with the features of the keys that this run's models have found, if there are any. #}
{% macro feature_plan_with_keys() %}
    {% set declared, extended = fraudhouse.feature_plan(), fraudhouse.built_value('fh_keys', 'feature_plan') %}
    {{ return(fromjson(extended) if extended else declared) }}
{% endmacro %}


{# Rows with a pass's found key. Spark's hash skips a null, so it is told which parts are null. #}
{% macro with_found_key(rows, pass) -%}
    {%- set hashed = [] -%}
    {%- for part in pass.key_parts %}{% do hashed.extend([part ~ ' is null', part]) %}{% endfor -%}
    (select *, {{ fraudhouse.row_hash(hashed) }} as {{ pass.keys_shared[0] }} from {{ rows }})
{%- endmacro %}


{#
    The `first` and `last` second of a refresh's targets, and the `earliest` of its window, to write
    into SQL. None in a run that trains, which needs most of the history that it reads.
#}
{% macro target_span() %}
    {% set plan = fraudhouse.stored_relation('fh_plan') if model.resource_type == 'model' else none %}
    {% set seconds = 'select targets_from_second, window_to_second, late_from_second from ' ~ plan %}
    {% for row in (run_query(seconds ~ ' where training_from_second is null and late_from_second is not null') if plan else []) %}
        {{ return(dict(zip(['first', 'last', 'earliest'], row | map('int')))) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# An engine skips the rest of history by a literal, where a subquery leaves it joining all of it first. #}
{% macro not_before_window(second) -%}
    {%- set span = fraudhouse.target_span() -%}
    {{ second ~ ' >= ' ~ span.earliest if span else 'true' }}
{%- endmacro %}


{# What a pass looks at: payments, and changes of label at the second when they became known. #}
{% macro events_of(pass, window, changes, span) -%}
    {%- set keys = fraudhouse.row_hash(pass.keys_shared) if pass.keys_shared[1:] else pass.keys_shared[0] -%}
    {%- set window = fraudhouse.with_found_key(window, pass) if pass.key_parts else window -%}
    {%- set changes = fraudhouse.with_found_key(changes, pass) if pass.key_parts else changes -%}
    {%- set needs_all_payments = pass.whole_days or not pass.has_labels -%}
    {%- set needs_place = 'previous' in pass.measures | map(attribute='function') -%}
    {%- for is_label in ([false, true] if pass.has_labels else [false]) -%}
    {%- set second = 'known_second' if is_label else 'occurred_second' %}
    {%- if is_label %}
    union all
    {% endif -%}
    select
        {{ 'null as node, false as is_target' if is_label else 'node, is_target' }},
        {{ (pass.keys_shared + ['currency'] + pass.own_columns) | join(', ') }},
        {%- for value in pass.event_values %}
        {{ fraudhouse.declared_sql(value.sql, value.may_fail) if value.is_of_labels == is_label else 'null' }} as {{ value.name }},
        {%- endfor %}
        {%- if needs_place %}
        {{ second }} * 2147483648 + node as place,
        {%- endif %}
        {{ second }} as second
    from {{ changes if is_label else window }}
    where
        {%- for key in pass.keys_shared[1:] %}
        {{ key }} is not null and
        {%- endfor %}
        {%- set key = pass.keys_shared[0] %}
        {%- if pass.whole_days %}
        {{ key }} is not null
        {%- elif is_label or needs_all_payments %}
        {{ key }} is not null
        {%- if span %}
        and {{ second }} >= {{ span.first - pass.windows[-1] }}
        and {{ keys }} in (select {{ keys }} from {{ window }} as targets where is_target)
        {%- endif %}
        {%- else %}
        is_target and {{ key }} is not null
        {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# One row per target of a pass, with what the pass computes for it. #}
{% macro by_second(pass, span) -%}
    {%- set periods = fraudhouse.settled_periods(pass, span) -%}
    {%- set events = fraudhouse.folded(pass, periods) if periods else pass.name ~ '_events' -%}
    {%- set is_distinct = pass.measures[0].function == 'distinct' -%}
    select
        {%- for output in pass.outputs %}
        {{ fraudhouse.output_column(output) }},
        {%- endfor %}
        node
    from (
        select
            {%- for measure in pass.measures %}
            {{ fraudhouse.measured(measure, fraudhouse.shared_by(pass, measure), periods) }} as {{ measure.name }},
            {%- endfor %}
            {{ (['node', 'is_target', 'currency'] + pass.keys_shared + pass.own_columns) | join(', ') }}
        from {{ fraudhouse.with_runs(pass) if is_distinct else events }}
    ) as measured
    where is_target
{%- endmacro %}


{# The periods in which no target's window starts or ends, each as its first and last second. #}
{% macro settled_periods(pass, span) %}
    {% set periods = [] %}
    {% for length in pass.windows if span and pass.partials %}
        {% set first, last = span.last - length, span.first - (loop.previtem or 0) - 1 %}
        {% do periods.append([first, last]) if first < last %}
    {% endfor %}
    {{ return(periods) }}
{% endmacro %}


{#
    A pass's events, with those of a key in one settled period folded into one. Every target sees
    all of them or none, so a day's refresh sorts a few days of events in place of the lookback.
#}
{% macro folded(pass, periods) -%}
    {%- set shared = (['currency'] + pass.keys_shared) | join(', ') -%}
    {%- set period -%}
        case {% for first, last in periods %}when second between {{ first }} and {{ last }} then {{ first }} {% endfor %}end
    {%- endset -%}
    (
        select
            {%- for partial in pass.partials %}
            {%- if partial.function == 'count' %}
            cast({{ partial.value or 1 }} is not null as bigint) as {{ partial.name }},
            {%- else %}
            {{ partial.value }} as {{ partial.name }},
            {%- endif %}
            {%- endfor %}
            {{ (['node'] + pass.own_columns) | join(', ') }}, is_target, {{ shared }}, second
        from {{ pass.name }}_events
        where {{ period }} is null
        union all
        select
            {%- for partial in pass.partials %}
            {{ partial.function }}({{ partial.value or '*' }}),
            {%- endfor %}
            null, {{ 'null, ' * pass.own_columns | length }}false, {{ shared }}, period
        from (select *, {{ period }} as period from {{ pass.name }}_events) as events
        where period is not null
        group by {{ shared }}, period
    ) as folded
{%- endmacro %}


{# One row per key and day, with what a pass computes over the earlier days. #}
{% macro by_day(pass) -%}
    {%- set shared, day = fraudhouse.shared_by(pass, pass.measures[0]), fraudhouse.day_of('second') -%}
    select
        {%- for measure in pass.measures %}
        {%- set days = fraudhouse.earlier(shared, measure.seconds // 86400 - 1, day) %}
        {%- if measure.function == 'count' %}
        coalesce(sum(count({{ measure.value or 'node' }})) over {{ days }}, 0) as {{ measure.name }},
        {%- else %}
        {{ measure.function }}({{ measure.function }}({{ measure.value }})) over {{ days }} as {{ measure.name }},
        {%- endif %}
        {%- endfor %}
        {%- for key in shared.split(', ') %}
        {{ key }} as shared_{{ key }},
        {%- endfor %}
        {{ day }} as shared_day
    from {{ pass.name }}_events
    group by {{ shared }}, {{ day }}
{%- endmacro %}


{#
    The events of a `distinct`: its targets, and a step up and down for each run of a value's uses. A
    gap longer than the window parts two runs, and a run ends when its last use leaves the window.
    A running sum of the steps needs no search for a window's start, which slows as a key grows.
#}
{% macro with_runs(pass) -%}
    {%- set measure = pass.measures[0] -%}
    {%- set value, seconds = measure.value, measure.seconds -%}
    {%- set uses = '(partition by ' ~ fraudhouse.shared_by(pass, measure) ~ ', ' ~ value ~ ' order by second)' -%}
    (
        select
            {{ (['node', 'currency'] + pass.keys_shared + pass.own_columns) | join(', ') }},
            turn = 1 as is_target,
            case turn when 1 then 0 when 2 then 1 else -1 end as step,
            -- A step counts from the next second.
            2 * second + case turn when 1 then 0 when 2 then 1 else {{ 2 * seconds + 1 }} end as moment
        from (
            select *, {{ fraudhouse.each_up_to(3) }} as turn
            from (
                select
                    *,
                    coalesce(second - lag(second) over {{ uses }} > {{ seconds }}, true) as begins_run,
                    coalesce(lead(second) over {{ uses }} - second > {{ seconds }}, true) as ends_run
                from {{ pass.name }}_events
            ) as uses
        ) as turns
        where case when turn = 1 then is_target else {{ value }} is not null and if(turn = 2, begins_run, ends_run) end
    ) as steps
{%- endmacro %}


{# One measure, as window functions. #}
{% macro measured(measure, shared, is_folded) -%}
    {%- set value, seconds = measure.value, measure.seconds -%}
    {%- set window, all_earlier = fraudhouse.earlier(shared, seconds), fraudhouse.earlier(shared, 'unbounded') -%}
    {%- if measure.function == 'distinct' -%}
        sum(step) over (partition by {{ shared }} order by moment rows between unbounded preceding and current row)
    {%- elif measure.function == 'previous' -%}
        case when count({{ value }}) over {{ window }} > 0 then
                max_by({{ value }}, case when {{ value }} is not null then place end) over {{ all_earlier }}
            end
    {%- elif measure.function == 'stddev' -%}
        {#- Its last digits depend on how the rows were batched, so they are dropped. -#}
        try_cast(stddev_samp(cast({{ value }} as double)) over {{ window }} as float)
    {%- elif is_folded and measure.function == 'count' -%}
        cast(coalesce(sum({{ measure.partial }}) over {{ window }}, 0) as bigint)
    {%- else -%}
        {{ measure.function }}({{ measure.partial if is_folded else value or '*' }}) over {{ window }}
    {%- endif -%}
{%- endmacro %}


{# What earlier events must share with a row. Amounts of different currencies are never added. #}
{% macro shared_by(pass, measure) -%}
    {{ (pass.keys_shared + ['currency'] * measure.in_same_currency) | join(', ') }}
{%- endmacro %}


{# A window over the last `length` of one key. The row's own second is not yet history. #}
{% macro earlier(shared, length, time='second') -%}
    (partition by {{ shared }} order by {{ time }} {{ fraudhouse.frame_before(length) }})
{%- endmacro %}


{# The user's features are published, so they keep their digits. What no float can hold is missing. #}
{% macro output_column(output) -%}
    {%- if 'sql' not in output -%}
        {{ output.name }}
    {%- elif output.is_own -%}
        {%- set number = fraudhouse.declared_sql('cast(' ~ output.sql ~ ' as double)', true) -%}
        case when abs({{ number }}) < 3e38 then {{ number }} end as {{ output.name }}
    {%- else -%}
        cast({{ output.sql }} as float) as {{ output.name }}
    {%- endif -%}
{%- endmacro %}


{% macro declared_sql(sql, may_fail) -%}
    {{ fraudhouse.null_on_error(fraudhouse.users_sql(sql)) if may_fail else sql }}
{%- endmacro %}


{# Differs whenever the user's features could have other values for stored rows. #}
{% macro own_features_definition() -%}
    {{ fraudhouse.feature_plan().own_digest }}-{{ fraudhouse.settings().label_delay_seconds }}-{{ fraudhouse.edition() }}
{%- endmacro %}


{# A subquery with one row per `transaction_id` and `load_id`, and each user's feature as `feature_<name>`. #}
{% macro own_feature_values() -%}
    {%- set values = ref('fraudhouse', 'fh_feature_values') -%}
    (
        select * from {{ values }}
        where run_id >= (select max(latest.run_id) from {{ values }} as latest where latest.covers_all_history)
    )
{%- endmacro %}


{% macro ratio(numerator, denominator) -%}
    cast({{ numerator }} as double) / nullif(cast({{ denominator }} as double), 0)
{%- endmacro %}


{% macro day_of(second) -%}
    cast(floor({{ second }} / 86400) as bigint)
{%- endmacro %}


{% macro hour_of(second) -%}
    (({{ second }} - {{ fraudhouse.day_of(second) }} * 86400) / 3600)
{%- endmacro %}


{# A category's code, cut to the 24 bits that a float holds exactly. #}
{% macro category_feature(code) -%}
    cast({{ code }} % 16777216 as float)
{%- endmacro %}
