"""The parts of an erasure that need no build."""

import random
import time
from itertools import pairwise

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet

from fraudhouse.erase import step
from fraudhouse.erase.forgetting import Forgetting
from fraudhouse.erase.gone import Gone
from fraudhouse.erase.mentions import Mentions
from fraudhouse.erase.search import Search
from fraudhouse.erase.servers import ServerStores
from fraudhouse.erase.tables import TIES
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.forgotten import Doorkeeper, Forgotten
from fraudhouse.load.keys import KEY_FILE, read_key
from fraudhouse.load.stores import DatabaseStore, ParquetStore
from fraudhouse.paths import shipped
from fraudhouse.settings import parse_settings
from fraudhouse.settings.sources import DAY
from fraudhouse.stores import Decision, PostedLabel
from tests.erase.searching import traces
from tests.projects import Project

CARD = "4111111111111111"


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path)


def test_every_history_table_says_how_it_is_erased():
    models = shipped("dbt_project").glob("models/*/*.sql")
    history = {path.stem for path in models if "fraudhouse.history()" in path.read_text("utf-8")}
    assert history == set(TIES) - {"fh_findings"}, "Declare it in erase/tables.py."


@pytest.mark.parametrize("is_piped", [True, False])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{CARD}\n", "utf-8"),
        (f"\r\n {CARD} \r\n\r\n", "utf-8-sig"),
        ("4111 1111 1111 1111\n4111-1111-1111-1111", "utf-16"),
        ("{stored}\n", "utf-8"),
    ],
)
def test_a_card_is_found_however_its_file_was_saved(project, text, encoding, is_piped):
    stored = CardGuard(read_key(project.directory)).digest(CARD)
    file = project.directory / "cards.txt"
    file.write_bytes(text.format(stored=stored).encode(encoding))
    source = file.read_bytes() if is_piped else file
    assert Forgetting(project.directory, "card", source).values == {stored}


def test_a_request_that_names_nothing_is_refused(project):
    with pytest.raises(FraudhouseError, match="Its entities are: card") as refusal:
        Forgetting(project.directory, CARD, b"x")
    assert CARD not in str(refusal.value)
    with pytest.raises(FraudhouseError, match="No card was given"):
        Forgetting(project.directory, "card", b"\n")


def test_the_register_outlasts_a_cut_write_and_refuses_another_key(project):
    register = Forgotten(project.directory)
    register.add("card_id", ["one"])
    register.path.write_bytes(register.path.read_bytes() + b"card_id 12ab")
    mark = Forgotten(project.directory).mark
    register.add("transaction_id", ["t1"])
    assert register.mark == mark
    register.add("card_id", ["two"])
    found = Forgotten(project.directory).found_in("card_id", pa.array(["one", "two", "t1"]))
    assert found.to_pylist() == [True, True, False]
    assert register.mark != mark
    (project.directory / KEY_FILE).write_text("another key")
    with pytest.raises(FraudhouseError, match="written with another key"):
        Forgotten(project.directory)


def test_a_reference_keeps_out_only_reports_and_old_lines_stay_out(project):
    register = Forgotten(project.directory)
    register.add("keep_arn", ["a"], of_reports=True)
    seconds = [20 * DAY, 20 * DAY - 1, 13 * DAY - 1, None]
    lines = pa.record_batch(
        {"row_id": [1, 2, 3, 4], "fault": pa.nulls(4, pa.string()), "keep_arn": list("abcd")}
        | {"occurred_second": seconds, "reported_second": seconds}
    )
    door = Doorkeeper(register, 20 * DAY)
    assert door.admit(lines, are_reports=False)["keep_arn"].to_pylist() == ["a", None, None, "d"]
    reports = door.admit(lines, are_reports=True)
    assert reports["fault"].to_pylist() == ["skipped", None, "skipped", None]
    assert reports["row_id"] == lines["row_id"]


def test_a_payment_that_never_came_in_keeps_its_chargeback_out_too(project):
    Forgotten(project.directory).add("card_id", ["a"])
    reports = {"transaction_id": ["p", "q"], "occurred_second": [1, 1], "reported_second": [2, 2]}
    door = Doorkeeper(Forgotten(project.directory), None)
    door.admit(pa.record_batch(reports | {"card_id": ["a", "b"]}), are_reports=False)
    for each in (door, Doorkeeper(Forgotten(project.directory), None)):
        admitted = each.admit(pa.record_batch(reports), are_reports=True)
        assert admitted["transaction_id"].to_pylist() == [None, "q"]


def test_an_entity_stays_out_up_to_the_end_of_its_erasure_for_build_and_server_alike(project):
    register, seconds = Forgotten(project.directory), [100, 200, 201, None]
    lines = pa.record_batch({"card_id": ["a"] * 4, "occurred_second": seconds})

    def kept_out():
        register = Forgotten(project.directory)
        by_the_build = register.rows_in(lines, are_reports=False).to_pylist()
        assert by_the_build == list(map(register.holds, lines.to_pylist()))
        return by_the_build

    register.add("card_id", ["a"])
    assert kept_out() == [True] * 4
    register.reach(pa.array([200, int(time.time()) + 9 * DAY]))
    mark, first = register.mark, register.open_requests
    register.add("card_id", ["b"])
    register.end(first, 150)
    assert kept_out() == [True, True, False, True]
    assert register.holds({"card_id": "b", "occurred_second": 201})
    starts = pa.array([None, int(time.time()) - 60, int(time.time()) + 60])
    unlisted = register.unlisted("card_id", pa.array(["a"] * 3), starts)
    assert unlisted.to_pylist() == [True, True, False]

    lines_of_the_register = register.path.read_text().splitlines()
    register.path.write_text("\n".join(sorted(lines_of_the_register, reverse=True)))
    assert kept_out() == [True, True, False, True]
    register.add("card_id", ["a"])
    assert kept_out() == [True] * 4
    assert register.mark != mark
    register.end(register.open_requests, 100)
    assert kept_out() == [True, True, False, True]


def test_a_text_loses_only_whole_ids():
    mentions = Mentions(["pay-12345", "Café No. 9", "x@example.com", "1234", "100200"])
    text = "pay-12345, pay-123456, ref-100200 at Café No. 9 (x@example.com): 1234 1002003"
    assert mentions.remove(text) == (
        "(erased), pay-123456, ref-(erased) at (erased) ((erased)): 1234 1002003"
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_store_keeps_no_byte_of_an_erased_entry_and_all_of_the_others(project, seed):
    draw, register = random.Random(seed), Forgotten(project.directory)
    cards = [f"card-{draw.getrandbits(64):x}" for _ in range(20)]
    decisions = [
        Decision(
            transaction_id=f"pay-{draw.getrandbits(64):x}",
            payment={"card_id": draw.choice(cards), "keep_text": "x" * draw.randrange(900)},
            decision="review",
        )
        for _ in range(600)
    ]
    labels = [
        PostedLabel(transaction_id=each.transaction_id, is_fraud=True, reported_second=0)
        for each in decisions[::3]
    ]
    erased = {*cards[:3], decisions[-1].payment["card_id"]}
    ids = {each.transaction_id for each in decisions if each.payment["card_id"] in erased}
    with ServerStores(project.directory / "warehouse") as servers:
        servers.serve.record([*labels, *decisions])
        register.add("card_id", erased)
        servers.erase(Gone(), register)
        assert traces(project.directory, [*erased, *ids]) == {}
        for kind, entries in ((Decision, decisions), (PostedLabel, labels)):
            assert servers.serve.read(kind) == [e for e in entries if e.transaction_id not in ids]
        assert servers.serve.holds(decisions[-1].position)


def stored_as(kind, folder, **tables):
    """Each row is of a run of its own, and as Parquet in a file of its own."""
    folder.mkdir(exist_ok=True)
    database = duckdb.connect(folder / "work.db") if kind == "duckdb" else None
    for name, (columns, *rows) in tables.items():
        table = pa.table(list(zip(*rows, strict=True)), columns.split())
        table = table.append_column("run_id", [range(1, len(rows) + 1)])
        if database:
            database.from_arrow(table).create(name)
            database.execute("checkpoint")
        else:
            (folder / name).mkdir()
            for row in range(len(rows)):
                parquet.write_table(table.slice(row, 1), folder / name / f"{row}.parquet")
    if database:
        return DatabaseStore(database, ("work", "main"), tables, ())
    return ParquetStore(folder, str)


def left_in(store, table, columns):
    rows = store.query(f"select {columns} from {store.relation(table)} order by run_id")
    return [tuple(row.values()) for row in rows.to_pylist()]


@pytest.fixture(params=["duckdb", "spark"])
def store(request, project):
    return stored_as(
        request.param,
        project.directory / "warehouse",
        fh_transactions=[
            "transaction_id card_id row_id load_id occurred_second",
            ("payment-one", "card-a", 1, 1, DAY - 1),
            ("shared", "card-a", 2, 1, DAY),
            ("shared", "card-b", 3, 2, DAY),
            ("later", "card-a", 4, 3, 2 * DAY),
        ],
        fh_scores=[
            "transaction_id load_id confirmed_fraud_id",
            ("payment-one", 1, "other"),
            ("shared", 1, "other"),
            ("shared", 2, "payment-one"),
            ("later", 3, "shared"),
            ("of a killed run", 4, "other"),
        ],
    )


def remove(search):
    search.gone.remove_from(search.store, dict.fromkeys(search.store.history, 4))
    search.store.overwrite({})
    return left_in(search.store, "fh_scores", "transaction_id, load_id, confirmed_fraud_id")


def test_history_loses_a_card_but_no_id_of_another_and_no_later_payment(project, store):
    register, search = Forgotten(project.directory), Search(store)
    register.add("card_id", ["card-a"])
    register.end(register.open_requests, DAY)
    search.forgotten(register, ServerStores(project.directory))
    assert remove(search) == [("shared", 2, "(erased)"), ("later", 3, "shared")]
    assert traces(project.directory, ["payment-one", "of a killed run"]) == {}
    found = register.found_in("transaction_id", pa.array(["payment-one", "shared", "later"]))
    assert found.to_pylist() == [True, False, False]


def test_history_loses_expired_rows_and_rewrites_no_other_file(project, store):
    files = {path: path.stat().st_ino for path in project.directory.rglob("fh_*/*.parquet")}
    search = Search(store)
    search.expired(DAY)
    assert remove(search) == [
        *(("shared", 1, "other"), ("shared", 2, "(erased)"), ("later", 3, "shared"))
    ]
    assert traces(project.directory, ["payment-one"]) == {}
    assert sum(path.stat().st_ino == inode for path, inode in files.items()) == 5 * bool(files)


def test_history_loses_the_rows_of_a_withdrawn_load(project, store):
    search = Search(store)
    search.withdrawn(pa.table({"row_id": [1, 2], "part": ["row"] * 2}), [1])
    assert [row[:2] for row in remove(search)] == [("shared", 2), ("later", 3)]
    assert left_in(store, "fh_transactions", "row_id") == [(3,), (4,)]


def test_expiry_overwrites_a_small_history_daily_and_a_large_one_weekly(store, monkeypatch):
    def days_overwritten():
        ends = [None, *range(3 * DAY, 20 * DAY, DAY)]
        scopes = ({"erased_expired_second": a, "expired_second": b} for a, b in pairwise(ends))
        return [s["expired_second"] // DAY for s in scopes if step.is_time_to_overwrite(store, s)]

    assert days_overwritten() == list(range(3, 20))
    monkeypatch.setattr(step, "QUICKLY_REWRITTEN", 3)
    assert days_overwritten() == [3, 7, 14]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"retention_days": 89}, "at least 90"), ({"retention_days": 400, "time": []}, "a `time`")],
)
def test_a_retention_that_scores_cannot_do_with_is_refused(project, changes, cause):
    project.change(label_delay_days=29.5)
    assert parse_settings(project.settings | {"retention_days": 90}).retention_days == 90
    with pytest.raises(FraudhouseError, match=cause):
        parse_settings(project.settings | changes)
