import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from fraudhouse.stores import (
    Decision,
    ListEntry,
    Outcome,
    PostedLabel,
    ReviewStore,
    ServeStore,
    StoreError,
    Verdict,
    serve,
)


def decision(name, action="approve", **more):
    payment = {"transaction_id": name, "amount": 12.5, "card_id": None}
    return Decision(transaction_id=name, payment=payment, decision=action, **more)


def test_reading_makes_no_file_and_writing_makes_private_ones(tmp_path):
    store = ServeStore(tmp_path)
    assert (store.position(), store.read(Decision), store.decisions_for(["a"])) == (0, [], {})
    assert not list(tmp_path.iterdir())
    store.record([decision("a")])
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3


def test_the_first_answer_for_an_id_stands_among_many_writers(tmp_path):
    chance = random.Random(0)
    batches = [
        [decision(str(chance.randrange(60)), risk=chance.random()) for _ in range(5)]
        for _ in range(40)
    ]
    store = ServeStore(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        answers = [each for batch in pool.map(store.record, batches) for each in batch]
    stored = ServeStore(tmp_path).read(Decision)
    first = {each.transaction_id: each for each in stored}
    assert len(first) == len(stored)
    assert answers == [first[each.transaction_id] for batch in batches for each in batch]


def test_entries_come_back_whole_and_in_order_since_a_position(tmp_path):
    store = ServeStore(tmp_path)
    entries = [
        decision("007", "review", rules=["a"], reasons=[{"reason": "é"}], is_shadow=True),
        Outcome(transaction_id="007", status="declined"),
        decision("b"),
        PostedLabel(transaction_id="007", is_fraud=True, reported_second=5),
    ]
    store.record(entries)
    positions = [entry.position for entry in entries]
    assert positions == sorted(set(positions))
    assert store.position() == positions[-1]
    assert abs(entries[0].recorded_at - datetime.now(UTC)).total_seconds() < 60
    assert store.read(Decision, since=positions[0]) == [entries[2]]
    assert store.read(Decision, until=positions[1]) == store.for_review() == [entries[0]]
    assert store.read(Outcome) + store.read(PostedLabel) == entries[1::2]
    assert store.decisions_with("transaction_id", "b") == [entries[2]]
    assert store.for_review()[0].answered == "approve"


def test_a_failed_batch_leaves_nothing(tmp_path):
    store = ServeStore(tmp_path)
    with pytest.raises(TypeError):
        store.record([decision("a"), decision("b", reasons=[object()])])
    assert store.read(Decision) == []


def test_only_what_is_loaded_and_old_is_dropped(tmp_path, monkeypatch):
    store = ServeStore(tmp_path)
    _, second, _ = store.record([decision("a"), decision("b"), decision("c")])
    store.release(second.position)
    store.record([decision("d")])
    assert len(store.read(Decision)) == 4
    monkeypatch.setattr(serve, "KEPT_DAYS", 0)
    store.record([decision("e")])
    assert [each.transaction_id for each in store.read(Decision)] == list("bcde")


def test_a_position_outlasts_a_deleted_store(tmp_path):
    writer, reader = ServeStore(tmp_path / "w"), ServeStore(tmp_path / "w")
    writer.record([decision("a"), decision("b")])
    position = reader.position()
    assert reader.holds(position)
    shutil.rmtree(tmp_path / "w")
    writer.record([decision("c")])
    assert reader.read(Decision, since=position) == [decision("c")]
    assert not reader.holds(position)


def test_a_newer_or_damaged_store_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "review.sqlite")) as connection:
        connection.execute("pragma user_version = 2")
    with pytest.raises(StoreError, match=r"has format 2.*Upgrade"):
        ReviewStore(tmp_path).listed()
    (tmp_path / "serve.sqlite").write_text("no database" * 100)
    with pytest.raises(StoreError, match=r"serve.sqlite: file is not a database"):
        ServeStore(tmp_path).record([decision("a")])


def test_every_verdict_is_kept_and_the_last_word_on_a_list_stands(tmp_path):
    store = ReviewStore(tmp_path)
    verdicts = [Verdict(transaction_id="a", verdict=v, reviewer="r") for v in ("fraud", "unsure")]
    listed = [
        ListEntry(list_name="bad", entity="device", value=value, reviewer="r", is_listed=is_listed)
        for value, is_listed in (("x", True), ("y", True), ("x", False))
    ]
    store.record([*verdicts, *listed])
    assert store.verdicts_for(["a", "b"]) == verdicts
    assert store.listed() == [listed[1]]
