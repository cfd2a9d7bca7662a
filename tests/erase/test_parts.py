"""The parts of an erasure that need no build."""

import random

import pyarrow as pa
import pytest
from pyarrow import parquet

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
from fraudhouse.load.stores import ParquetStore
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
    assert Forgotten(project.directory).among("card_id", ["one", "two", "t1"]) == {"one", "two"}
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


def test_parquet_history_loses_a_card_but_not_an_id_that_another_row_has(project):
    history = project.directory / "warehouse" / "history"
    tables = {
        "fh_transactions": {
            "transaction_id": ["theirs", "shared", "shared"],
            "card_id": ["card-a", "card-a", "card-b"],
            "row_id": [1, 2, 3],
            "load_id": [1, 1, 2],
        },
        "fh_scores": {
            "transaction_id": ["theirs", "shared", "shared"],
            "load_id": [1, 1, 2],
            "confirmed_fraud_id": [None, None, "theirs"],
        },
    }
    for name, columns in tables.items():
        (history / name / "run_id=1").mkdir(parents=True)
        parquet.write_table(pa.table(columns), history / name / "run_id=1" / "rows.parquet")
    register, search = Forgotten(project.directory), Search(ParquetStore(history, str))
    register.add("card_id", ["card-a"])
    search.forgotten(register, ServerStores(history))
    search.store.overwrite(
        {name: lambda rows, name=name: search.gone.clean(TIES[name], rows) for name in tables}
    )
    [scores] = search.store.batches("fh_scores")
    assert scores.to_pylist() == [
        {"transaction_id": "shared", "load_id": 2, "confirmed_fraud_id": "(erased)"}
    ]
    assert traces(project.directory, ["card-a", "theirs"]) == {}
    assert register.among("transaction_id", ["theirs", "shared"]) == {"theirs"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"retention_days": 89}, "at least 90"), ({"retention_days": 400, "time": []}, "a `time`")],
)
def test_a_retention_that_scores_cannot_do_with_is_refused(project, changes, cause):
    project.change(label_delay_days=29.5)
    assert parse_settings(project.settings | {"retention_days": 90}).retention_days == 90
    with pytest.raises(FraudhouseError, match=cause):
        parse_settings(project.settings | changes)
