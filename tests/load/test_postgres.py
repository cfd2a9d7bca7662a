"""Transactions and feeds in a real Postgres."""

import random
from decimal import Decimal

import pytest
from click.testing import CliRunner

from fraudhouse.cli import main
from fraudhouse.errors import FraudhouseError
from fraudhouse.load import postgres
from fraudhouse.load.continuity import column_definitions
from fraudhouse.project_file import read_settings
from fraudhouse.settings import parse_settings
from fraudhouse.simulate import simulate
from tests.erase.searching import traces
from tests.load.reading import Refreshes, read
from tests.load.staged import ROLES, Staged
from tests.postgres import PASSWORD, postgres_in_the_environment, run_sql, session

CARD = 4111111111111111
PAYMENTS = {"path": "postgresql://", "table": "payments", "rising": "id", "overlap": 10}


@pytest.fixture(scope="module")
def server():
    with postgres_in_the_environment():
        yield


@pytest.fixture(autouse=True)
def database(server):
    run_sql(
        "drop schema public cascade",
        "create schema public",
        "create table payments (id integer, time timestamptz, amount numeric(12, 2), card bigint,"
        " fraud boolean, changed timestamptz default now())",
    )


def adding(*numbers, amount="10.25 + n % 7"):
    return (
        "insert into payments select n, timestamptz '2024-01-01 00:00Z' + n * interval '1 hour',"
        f" {amount}, {CARD}, false from unnest(array{list(numbers)}) as n"
    )


def refreshing(folder, **source):
    return Refreshes(folder, transactions=PAYMENTS | source)


def test_builds_load_late_commits_and_hold_and_accept_a_span(tmp_path):
    def loads():
        return project.execute(
            "select path, rows_new, rows_repeated, is_held from fh_mart_loads"
            " where source = 'transactions' and (is_held or rows_read > 0) order by load_id"
        )

    # A card number in the SQL must stay out of dbt's files too.
    query = f"select * from disputes where id <> {CARD};"
    feed = {"path": "postgresql://", "query": query, "rising": "number"}
    project = Staged.create(tmp_path, **ROLES | {"transactions": PAYMENTS, "labels": [feed]})
    run_sql(
        "create table disputes (number serial, id integer)", "insert into disputes values (1, 3)"
    )
    with session() as slow, slow.cursor() as cursor:
        cursor.execute(adding(45))
        run_sql(adding(*range(45), *range(46, 50)))
        project.stage()
        slow.commit()
    run_sql(adding(*range(50, 60), amount="1000 + n"), "insert into disputes values (2, 45)")
    run_sql("update payments set amount = 1200 where id = 45")
    project.stage()
    first = ("payments, part 1 (id to 49)", 49, 0, False)
    assert loads() == [first, ("payments, part 2 (id to 59)", 0, 0, True)]

    run_sql("update payments set amount = amount / 100 where amount > 1000", adding(60, 61))
    project.stage(accept=project.execute("select [load_id] from fh_mart_loads where is_held")[0][0])
    assert [load[:2] for load in loads()[1:]] == [
        ("payments, part 2 (id to 59)", 11),
        ("payments, part 3 (id to 61)", 2),
    ]
    ids = project.execute("select transaction_id::int from fh_active_transactions order by 1")
    assert ids == [(number,) for number in range(62)]
    assert project.execute("from fh_source_problems") == []
    assert ("chargebacks", True) in [label[:2] for label in project.labels(45)]
    assert traces(tmp_path, [str(CARD), PASSWORD]) == {}


def test_a_new_status_value_leaves_a_payment_that_was_refunded_in_place_approved(tmp_path):
    run_sql(adding(1, 2, 3), "alter table payments add state text default 'paid'")
    run_sql("update payments set state = 'odd' where id = 3")
    values = {"paid": "approved", "back": "refund", "odd": "approved"}
    roles = {"transactions": PAYMENTS | {"rising": "changed"}, "status": "state"}
    project = Staged.create(tmp_path, **ROLES | roles, status_values=values)
    project.stage()
    run_sql("update payments set state = 'back', changed = now() where id = 1")
    project.stage()
    project.change(status_values=values | {"odd": "declined"})
    project.stage()
    statuses = "select attempted_status, status from fh_active_transactions order by transaction_id"
    assert project.execute(statuses) == [("approved",) * 2, ("approved",) * 2, ("declined",) * 2]


def test_types_arrive_as_a_file_would_give_them(tmp_path):
    run_sql(
        "create type kind as enum ('web')",
        "create domain moment as timestamptz",
        'create table "Odd Ones" (n smallint, id uuid, at timestamptz, local timestamp,'
        ' seen moment, amount numeric, fee money, rate real, "Card No" bigint, long numeric(19),'
        " kind kind, code char(5), tags text[])",
        """insert into "Odd Ones" values (1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
            '2024-03-01 10:00:00.9+05:30', '2024-03-01 05:30', '2024-03-01 10:00+05:30',
            99999999999.9901, 1234.5, 0.1, 4111111111111111, 6011000990139424126,
            'web', '007', '{a}')
        """,
    )
    (tmp_path / "same.csv").write_text(
        "id,at,amount,fee,rate,card_no,long,kind,code,tags\n"
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,2024-03-01T04:30:00Z,99999999999.9901,1234.5,0.1,"
        "4111 1111 1111 1111,6011000990139424126,web,007,{a}\n"
    )
    roles = {"id": "id", "time": ["at"], "amount": "amount", "numeric": ["fee", "rate"]}
    roles |= {"entities": {"card": ["card_no"], "token": ["long"]}, "timezone": "Europe/Berlin"}
    roles |= {"keep": ["kind", "code", "tags"]}
    [wanted] = read(tmp_path / "same.csv", **roles)
    for time, mark in (("at", "."), ("local", ","), ("seen", ".")):
        source = PAYMENTS | {"table": "public.odd ones", "rising": "n", "decimal_mark": mark}
        [row] = Refreshes(tmp_path, transactions=source, **roles | {"time": [time]}).rows()
        assert row["amount"] == Decimal("99999999999.9901")
        assert row | {"amount": wanted["amount"], "line": 2, "row_id": wanted["row_id"]} == wanted


@pytest.mark.parametrize("rising", ["id", "time", "day"])
def test_each_row_comes_once_however_commits_and_refreshes_mix(tmp_path, monkeypatch, rising):
    monkeypatch.setattr(postgres, "CHUNK_ROWS", 7)
    overlap = {"id": 12, "time": 12 * 3600, "day": 2}[rising]
    query = "select *, time::date as day from payments"
    refreshes = refreshing(tmp_path, table=None, query=query, rising=rising, overlap=overlap)
    draw = random.Random(1)
    numbers = sorted(range(100), key=lambda number: number + draw.uniform(0, 12))
    while numbers:
        some, numbers = numbers[: (size := draw.randint(1, 20))], numbers[size:]
        run_sql(adding(*some))
        assert sorted(refreshes.ids()) == sorted(some)
    loads = len(refreshes.stored)
    assert (refreshes.ids(), len(refreshes.stored)) == ([], loads)
    assert set(refreshes.ids(changed={"amount": "reread"})) == set(range(100))


def test_identical_rows_and_rows_without_a_rising_value_come_once_each(tmp_path):
    refreshes = refreshing(tmp_path, rising="changed")
    run_sql("alter table payments alter changed set default '2024-01-01'", adding(1, 1))
    assert refreshes.ids() == [1, 1]
    run_sql(adding(1), "alter table payments alter changed drop default", adding(2))
    assert refreshes.ids() == [2, 1]
    assert refreshes.ids() == []


def test_a_row_comes_again_when_it_changes_and_one_from_the_future_hides_no_other(tmp_path, capsys):
    refreshes = refreshing(tmp_path, rising="changed")
    run_sql(adding(1, 2, 3), "update payments set changed = 'infinity' where id = 3")
    assert sorted(refreshes.ids()) == [1, 2]
    assert "changed is in the future" in capsys.readouterr().err
    run_sql("update payments set amount = 5, changed = now() where id = 1")
    assert [(row["transaction_id"], row["amount"]) for row in refreshes.rows()] == [("1", 5)]


def test_a_commit_later_than_the_overlap_is_found_and_told(tmp_path, capsys):
    refreshes = refreshing(tmp_path)
    run_sql(adding(*range(2, 50)))
    refreshes.ids()
    run_sql(adding(1))
    assert refreshes.ids() == list(range(1, 40))
    assert "Raise `overlap`" in capsys.readouterr().err
    assert refreshes.ids() == []


def test_a_column_that_has_gone_back_is_followed(tmp_path):
    refreshes = refreshing(tmp_path)
    run_sql(adding(1, 5_000))
    refreshes.ids()
    run_sql("delete from payments where id > 1", adding(2))
    assert refreshes.ids() == [1, 2]
    run_sql(adding(3))
    assert refreshes.ids() == [3]


def test_another_query_reads_history_again(tmp_path):
    run_sql(adding(*range(30)))
    refreshes = refreshing(tmp_path, table=None, query="select * from payments where id > 19")
    assert refreshes.ids() == list(range(20, 30))
    before = column_definitions(parse_settings(refreshes.settings))
    refreshes.settings["transactions"]["query"] = "select * from payments"
    assert column_definitions(parse_settings(refreshes.settings)) != before
    assert refreshes.ids() == list(range(30))


def test_withdrawn_rows_stay_out_until_they_change_or_may_reload(tmp_path):
    refreshes = refreshing(tmp_path)
    for numbers in (range(20), range(20, 25)):
        run_sql(adding(*numbers))
        refreshes.ids()
    refreshes.stored[1]["may_reload"] = False
    run_sql("update payments set amount = 1 where id = 21")
    assert refreshes.ids() == [21]
    refreshes.settings["entities"] = {"card": ["card"]}
    refreshes.settings["transactions"]["overlap"] = 100
    assert set(refreshes.ids(changed={"card_id": "new"})) == set(range(20))
    refreshes.stored[1]["may_reload"] = True
    assert refreshes.ids()[:5] == [20, 21, 22, 23, 24]


def test_broken_rows_hold_their_span_until_they_are_corrected(tmp_path):
    refreshes = refreshing(tmp_path, overlap=1)
    run_sql(adding(1))
    refreshes.ids()
    run_sql(adding(2, 3, 4), "update payments set time = 'infinity' where id in (2, 3)")
    assert refreshes.ids() == []
    assert "2 of the 3 rows read are broken" in refreshes.stored[-1]["held_reason"]
    run_sql(adding(5))
    assert refreshes.ids() == [5]
    run_sql("update payments set time = now() where id in (2, 3)")
    assert refreshes.ids() == [2, 3, 4]


def test_a_lost_connection_loads_nothing_and_the_next_run_all(tmp_path, monkeypatch):
    monkeypatch.setattr(postgres, "CHUNK_ROWS", 5)
    refreshes, batches = refreshing(tmp_path), postgres.Table.batches
    run_sql(adding(*range(20)))

    def cut_off(*arguments):
        for batch in batches(*arguments):
            yield batch
            run_sql(
                "select pg_terminate_backend(pid, 5000) from pg_stat_activity"
                " where application_name = 'fraudhouse'"
            )

    with (
        monkeypatch.context() as patch,
        pytest.raises(FraudhouseError, match="connection was lost"),
    ):
        patch.setattr(postgres.Table, "batches", cut_off)
        refreshes.ids()
    assert refreshes.ids() == list(range(20))


SLOW = "select payments.* from payments, pg_sleep(5)"


@pytest.mark.parametrize(
    ("source", "variables", "message"),
    [
        ({"table": "paymnts; drop"}, {}, "has no table or view paymnts; drop. Correct `table`"),
        ({"rising": "nr"}, {}, "no column 'nr', only id, time"),
        ({"rising": "fraud"}, {}, "is of the type boolean, so it cannot be `rising`"),
        ({"query": "select * from nothing"}, {}, "does not exist. Correct the `query`"),
        ({"query": "select *, id from payments"}, {}, "two columns named 'id'"),
        ({"query": "select * from payments where ('x' || card)::int > 0"}, {}, "integer: a value"),
        ({"query": "select * from payments for update"}, {}, "may only read"),
        ({"query": "select * from payments where false"}, {}, "has no rows"),
        ({"query": SLOW}, {"PGOPTIONS": "-c statement_timeout=200"}, "raise `statement_timeout`"),
        ({}, {"PGOPTIONS": "-c role=pg_monitor"}, "permission denied .* Grant this role"),
        ({}, {"PGPASSWORD": "hunter2"}, "authentication failed .* PGPASSWORD"),
        ({"path": "postgresql:///shop"}, {}, 'database "shop" does not exist. Check the `path`'),
        ({}, {"PGPORT": "5433"}, "No such file or directory. Check the `path`"),
    ],
)
def test_a_failure_names_its_cause_and_fix(tmp_path, monkeypatch, source, variables, message):
    run_sql(adding(1), "grant usage on schema public to pg_monitor")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(FraudhouseError, match=message) as failure:
        refreshing(tmp_path, **source, **{"table": None} if "query" in source else {}).ids()
    assert not any(secret in str(failure.value) for secret in ("hunter2", PASSWORD, str(CARD)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"transactions": PAYMENTS | {"rising": None}}, "payments needs `rising`"),
        ({"transactions": PAYMENTS | {"rising": "Card"}}, "is no entity's"),
        ({"transactions": PAYMENTS | {"query": "select 1"}}, "either `table` or `query`"),
        ({"transactions": {"path": "data", "rising": "id"}}, "need a postgresql://"),
        ({"transactions": {"path": "mysql://shop"}}, "must start with s3:// or postgresql://"),
        ({"lists": {"bad": {"path": "postgresql://", "entity": "card"}}}, "read from files"),
        *(
            ({"labels": [{"path": "a", "name": name}]}, f"has a source named {name} itself")
            for name in ("served", "posted", "review")
        ),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(FraudhouseError, match=message):
        parse_settings(ROLES | settings)


def test_init_proposes_tables_and_their_rising_columns(tmp_path):
    def init(*flags):
        arguments = ["init", str(tmp_path), "--transactions", "postgresql://", *flags]
        return " ".join(CliRunner().invoke(main, arguments, catch_exceptions=False).output.split())

    rows = simulate(600, seed=4, fraud_rate=0.08).transactions
    with session(autocommit=True) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("sales", rows)
    run_sql(
        "create table chargebacks as select transaction_id from sales where is_fraud::int = 1",
        "alter table chargebacks add nr serial",
        "alter table sales drop is_fraud",
    )
    assert "pass --table NAME" in init()
    assert "Name it with --rising" in init("--table", "sales")
    run_sql("alter table sales add updated_at timestamptz default now()")
    feed = ("--labels", "postgresql://", "--label-table", "chargebacks")
    assert "new rows by updated_at" in init("--table", "select * from sales", *feed)
    settings = read_settings(tmp_path)
    assert (settings.transactions.query, settings.labels[0].rising) == ("select * from sales", "nr")
    assert "updated_at" not in (*settings.time, *settings.numeric, *settings.categorical)
    refreshes = Refreshes(tmp_path, **settings.model_dump(exclude_defaults=True))
    assert sum(not row["fault"] for row in refreshes.rows()) == len(rows)
    assert len(refreshes.reports) == sum(map(bool, rows["is_fraud"].to_pylist()))
