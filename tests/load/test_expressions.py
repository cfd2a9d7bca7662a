"""A user's SQL gives the same answer on any day, and in any session."""

import duckdb
import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.expressions import Expression


@pytest.mark.parametrize(
    "sql",
    [
        "age(t) > interval 1 day",
        "t.age() > interval 1 day",
        "AGE(cast(t as timestamptz))",
        "t > ago(interval 1 day)",
        "main.ago('1 day')",
        "pg_postmaster_start_time()",
        "t > current_date",
        "list_transform([1], lambda current_date: 1)[1] + year(current_date)",
        "current_setting('TimeZone')",
        "getvariable('x')",
        "current_schemas(true)",
        "current_catalog()",
        "version()",
        "geometric_mean(x)",
        "regexp_split_to_table(x, ',')",
        "get_block_size('memory')",
        "pg_sleep(1)",
    ],
)
def test_what_reads_the_clock_the_session_or_other_rows_is_refused(sql):
    with pytest.raises(FraudhouseError, match=r"`expressions\.mine`.*row alone"):
        Expression("mine", sql)


def test_no_function_of_the_catalogue_tells_the_time_without_being_given_one():
    engine, refused = duckdb.connect(), set()
    calls = engine.sql(
        "select distinct function_name, len(parameters) from duckdb_functions()"
        " where function_type in ('scalar', 'macro') and len(parameters) <= 1"
        " and regexp_full_match(function_name, '\\w+') and stability is distinct from 'VOLATILE'"
        " and coalesce(parameter_types[1], 'INTERVAL') = 'INTERVAL'"
    ).fetchall()
    today = engine.sql("select strftime(now(), '%Y-%m-%d')").fetchall()[0][0]
    for name, arguments in calls:
        sql = f'cast("{name}"({"interval 0 second" * arguments}) as varchar)'
        try:
            [(answer,)] = engine.execute(f"select {sql}").fetchall()
        except duckdb.Error:
            continue
        if today in str(answer):
            with pytest.raises(FraudhouseError, match="row alone"):
                Expression("mine", sql)
            refused.add(name)
    assert {"now", "today", "ago"} <= refused


@pytest.mark.parametrize(
    ("sql", "inputs"),
    [
        ("age(a, b) > interval 1 day", ["a", "b"]),
        ("hour(timezone('Europe/Berlin', a at time zone 'UTC')) < 5", ["a"]),
        ("nullif(split_part(a, '@', 2), '') || if(b, list_sum([1]), days_in_month(c))", [*"abc"]),
        ('"current_date" || LocalTime || user', ["current_date", "LocalTime", "user"]),
        ("list_transform([a], lambda x: x + b)[1] + x", ["a", "b", "x"]),
    ],
)
def test_what_follows_from_the_row_is_accepted(sql, inputs):
    assert Expression("mine", sql).inputs == inputs
