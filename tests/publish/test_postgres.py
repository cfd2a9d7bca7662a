"""The copy in a real Postgres, which listens on a socket in a folder of its own."""

import random
from decimal import Decimal
from urllib.parse import quote

import duckdb
import pytest
from adbc_driver_postgresql import dbapi

from fraudhouse.errors import FraudhouseError
from fraudhouse.publish.history import latest_mark
from fraudhouse.publish.places import Places, claim_places
from fraudhouse.publish.postgres import Update, _Copy, copy_to_postgres
from fraudhouse.quoting import quoted_text
from fraudhouse.settings import parse_settings
from fraudhouse.settings.outputs import Postgres
from fraudhouse.simulate import simulate
from tests.postgres import PASSWORD, postgres_folder
from tests.projects import Project
from tests.publish.places import build_of


@pytest.fixture(scope="module")
def socket_folder():
    with postgres_folder() as folder:
        yield folder


class Server:
    def __init__(self, socket_folder, file):
        self.file = file
        self.target = Postgres(host=socket_folder, database="postgres", user="owner")
        self.address = f"postgresql://owner@:5432/postgres?host={quote(socket_folder)}"

    def publish(self, sql, edition=None, update=None):
        self.file.unlink(missing_ok=True)
        with duckdb.connect(self.file) as published:
            published.execute(sql)
        return copy_to_postgres(self.file, self.target, edition or sql, update=update)

    def __call__(self, *statements):
        with dbapi.connect(self.address, autocommit=True) as session, session.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if statement.startswith("select") else None


@pytest.fixture
def server(socket_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    server = Server(socket_folder, tmp_path / "fraud.duckdb")
    server("drop schema if exists fraudhouse, fraudhouse_dev cascade")
    return server


def both(value):
    return f"create table a as select {value} as x; create table b as select {value} as x"


BOTH = "select a.x, b.x as y from fraudhouse.a, fraudhouse.b"


def days(changed="null"):
    return (
        "create table a as select date '2024-01-01' + (range // 2)::int as day, range as id,"
        f" case when id in ({changed}) then 0.1::double end as x from range(6)"
    )


def test_only_rows_that_differ_are_written_unless_the_copy_is_not_the_edition_before(server):
    def written(sql, edition, last):
        server.publish(sql, edition, Update(last, {"a": "day"}, {"a": "day >= date '2024-01-02'"}))
        return server(
            "select id, x from fraudhouse.a where xmin = (select xmin from"
            " fraudhouse._fraudhouse_tables) order by id"
        )

    assert len(written(days(), "first", None)) == 6
    assert written(days("3"), "second", "first") == [(3, 0.1)]
    assert written(days("4"), "third", "second") == [(3, None), (4, 0.1)]
    assert len(written(days("4"), "fifth", "fourth")) == 6
    server("delete from fraudhouse.a where id = 0")
    assert len(written(days("4"), "sixth", "fifth")) == 6
    server("alter table fraudhouse.a drop column x")
    assert len(written(days("4"), "seventh", "sixth")) == 6


def test_values_names_and_comments_arrive_unchanged(server):
    amounts = ["0.0000", "-0.0001", "0.5000", "10000.0000", "100000000.0100", "-99999999999.9999"]
    server.publish(
        f"""
        create table odd as select
            unnest({amounts})::decimal(18, 4) as amount, amount::decimal(38, 4) as total,
            'é😀\\' || chr(0) as "Bob's ""note""; $1", timestamp '1969-12-31 23:59:59.5' as at_,
            date '2024-02-29' as day, null::boolean as is_fraud, 0.1::double as p;
        comment on column odd."Bob's ""note""; $1" is 'It''s \\ mine';
        """
    )
    rows = server("select amount::numeric(18, 4)::text, total = amount from fraudhouse.odd")
    assert rows == [(amount, True) for amount in amounts]
    assert server(
        """select distinct "Bob's ""note""; $1", at_::text, day::text, is_fraud, p,
        col_description('fraudhouse.odd'::regclass, 3) from fraudhouse.odd"""
    ) == [("é😀\\\ufffd", "1969-12-31 23:59:59.5", "2024-02-29", None, 0.1, "It's \\ mine")]


@pytest.mark.parametrize("type", ["decimal(18, 2)", "decimal(18, 4)", "decimal(38, 4)"])
def test_amounts_with_runs_of_zeros_arrive_unchanged(server, type):
    digits = random.Random(0)
    amounts = ["10000.50", "5000000000.01"] + [
        f"{Decimal(digits.choice('+-') + ''.join(digits.choices('0000019', k=length))) / 100:f}"
        for length in range(1, 16)
        for _ in range(40)
    ]
    server.publish(f"create table a as select unnest({amounts}) as sent, sent::{type} as amount")
    assert server("select count(*) from fraudhouse.a") == [(len(amounts),)]
    assert server("select sent, amount::text from fraudhouse.a where sent::numeric != amount") == []


@pytest.mark.parametrize("installed", ["1.8.0", "1.11.0"])
def test_a_driver_that_changes_amounts_is_refused(server, monkeypatch, installed):
    server.publish(both(1))
    monkeypatch.setattr("fraudhouse.publish.postgres.version", lambda _: installed)
    with pytest.raises(FraudhouseError, match=f"version {installed} of its driver.*pip install"):
        server.publish(both(2))
    assert server(BOTH) == [(1, 1)]


def test_views_and_grants_outlive_a_refresh_that_changes_columns_and_tables(server):
    server.publish("create table a as select 1 as x, 1 as gone, 1 as y; create table b (x int)")
    server(
        "create view public.mine as select x from fraudhouse.a",
        "create role reader",
        "grant select on fraudhouse.a to reader",
    )
    server.publish("create table a as select 'new' as z, 2 as x, 'text' as y")
    assert server("select * from mine") == [(2,)]
    assert server("select * from fraudhouse.a") == [(2, "new", "text")]
    assert server(
        "select has_table_privilege('reader', 'fraudhouse.a', 'select'),"
        " to_regclass('fraudhouse.b') is null"
    ) == [(True, True)]


def test_readers_see_the_old_rows_of_every_table_until_the_end(server, monkeypatch):
    server.publish(both(1))
    seen, swap_in = [], _Copy._swap_in

    def swap_in_and_read(*arguments):
        swap_in(*arguments)
        seen.extend(server("set lock_timeout = '5s'", BOTH))

    monkeypatch.setattr(_Copy, "_swap_in", swap_in_and_read)
    server.publish(both(2))
    assert seen + server(BOTH) == [(1, 1), (1, 1), (2, 2)]


def test_a_change_that_would_break_a_view_names_it_and_changes_nothing(server):
    server.publish(both(1))
    server("create view public.needs_x as select x from fraudhouse.b")
    with pytest.raises(FraudhouseError, match="needs_x"):
        server.publish("create table a as select 2 as x; create table b as select 2 as y")
    assert server(BOTH) == [(1, 1)]


def test_a_role_needs_no_right_but_to_its_schema_and_may_have_any_name(server):
    server(
        f'create role "a&b c" login password {quoted_text(PASSWORD)}',
        'create schema "My; schema"',
        'grant usage, create on schema "My; schema" to "a&b c"',
    )
    server.target = server.target.model_copy(update={"user": "a&b c", "schema_name": "My; schema"})
    server.publish(both(1))
    server.publish(both(2))
    assert server('select x from "My; schema".a') == [(2,)]


def test_someone_elses_table_is_not_overwritten(server):
    server("create schema fraudhouse", "create table fraudhouse.b as select 7 as x")
    with pytest.raises(FraudhouseError, match=r"fraudhouse\.b that fraudhouse did not make"):
        server.publish(both(1))
    assert server("select x from fraudhouse.b") == [(7,)]


def test_the_same_edition_is_copied_again_only_if_a_table_is_lost(server):
    assert [server.publish(both(1)), server.publish(both(1))] == [True, False]
    server("drop table fraudhouse.b")
    assert server.publish(both(1))
    assert server(BOTH) == [(1, 1)]


def copy_from(server, checkout, target, history, runs=1, **options):
    """The schema that a build in a fresh checkout copies to."""
    directory, postgres = server.file.parent / checkout, server.target.model_dump()
    warehouse = build_of(directory, target, history, runs, postgres=postgres, **options)
    claim_places(warehouse)
    places = Places(warehouse)
    chosen, mark = places.choose_postgres(), latest_mark(warehouse, target)
    copy_to_postgres(server.file, chosen, history, mark, places.check_postgres)
    return chosen.schema_name


def test_each_target_has_its_schema_whichever_comes_first_and_no_history_replaces_another(server):
    duckdb.connect(server.file).execute(both(1)).close()
    assert copy_from(server, "laptop", "dev", "d") == "fraudhouse_dev"
    assert copy_from(server, "server", "prod", "p", runs=2) == "fraudhouse"
    server("drop schema fraudhouse_dev cascade")
    assert copy_from(server, "laptop", "dev", "p", runs=2, profile=["dev"]) == "fraudhouse_dev"
    for history, runs in (("p", 1), ("q", 2)):
        with pytest.raises(FraudhouseError, match="Postgres schema fraudhouse holds run 2"):
            claim_places(
                build_of(
                    server.file.parent, "prod", history, runs, postgres=server.target.model_dump()
                )
            )


def test_the_copy_checks_the_mark_again_and_then_changes_nothing(server):
    server.publish(both(1))
    copy_from(server, "server", "prod", "p")
    rival = build_of(server.file.parent, "prod", "q")
    with pytest.raises(FraudhouseError, match="holds run 1"):
        copy_to_postgres(server.file, server.target, "q", None, Places(rival).check_postgres)
    assert server("select distinct edition from fraudhouse._fraudhouse_tables") == [("p",)]


def test_a_copy_from_format_1_stays_with_the_target_that_has_its_history(server):
    server.publish(
        "create table loads as select 1 as run_id,"
        " timestamp '2024-01-01' + to_hours(ascii('d')) as loaded_at"
    )
    with pytest.raises(FraudhouseError, match="holds run 1"):
        copy_from(server, "server", "prod", "p")
    assert copy_from(server, "laptop", "dev", "d") == "fraudhouse"


def test_a_password_in_the_settings_is_refused_and_not_repeated():
    target = {"host": "h", "database": "d", "user": "u", "password": "hunter2"}
    with pytest.raises(FraudhouseError, match="PGPASSWORD") as refusal:
        parse_settings({"transactions": {"path": "data"}, "postgres": target})
    assert "hunter2" not in str(refusal.value)


def test_a_build_with_a_wrong_password_publishes_the_file_and_the_next_one_catches_up(
    server, tmp_path, monkeypatch
):
    target = server.target.model_dump()
    project = Project.create(tmp_path / "project", method="xgboost", postgres=target)
    project.add("all", simulate(2_500, fraud_rate=0.06).transactions)
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    ((node, message),) = project.dbt("build").items()
    assert node == "fh_publish" and "PGPASSWORD" in message and "hunter2" not in message

    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    project.build("--select", "fh_publish")
    assert "hunter2" not in (project.directory / "logs/dbt.log").read_text()
    for table in project.published("show tables").name:
        count = project.published(f"select count(*) from {table}").iloc[0, 0]
        assert server(f"select count(*) from fraudhouse.{table}") == [(count,)]
    total = "select sum(amount)::decimal(18, 4)::text from {}scored_transactions"
    assert server(total.format("fraudhouse.")) == [
        (project.published(total.format("")).iloc[0, 0],)
    ]
