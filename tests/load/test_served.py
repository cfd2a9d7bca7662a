"""What the two servers wrote, over three real builds and a failed one."""

import json
from datetime import datetime, timedelta
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.labels.served import page_verdict, posted_label
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.load.ledger import Ledger
from fraudhouse.load.loading import Loading
from fraudhouse.load.requests import RequestReader
from fraudhouse.monitor.status import read_status
from fraudhouse.settings import parse_settings
from fraudhouse.simulate import simulate
from fraudhouse.stores import (
    Decision,
    Outcome,
    PostedLabel,
    ReviewStore,
    ServeStore,
    Verdict,
    serve,
)
from tests.load.reading import KEY, ROLES, age
from tests.projects import Project

HISTORY = (
    duckdb.from_arrow(simulate(1_500, days=30, fraud_rate=0.08).transactions)
    .project("*, 'approved' as result, 'till' as till")
    .to_arrow_table()
)
START = datetime(2024, 1, 31, 12)
SECOND = int((START - datetime(1970, 1, 1)).total_seconds())
CARDS = HISTORY["card_number"].unique().to_pylist()
OLD = HISTORY.slice(1_400, 2).to_pylist()
LONG_AGO = HISTORY["transaction_id"][0].as_py()


def row(number, **more):
    """The payment `p<number>`, a minute after the one before, with entities of its own."""
    own = {"transaction_id": f"p{number}", "occurred_at": START + timedelta(minutes=number)}
    own |= {"card_number": CARDS[number], "merchant": f"m{number}", "device": f"d{number}"}
    return OLD[0] | own | {"amount": 10.0 + number, "is_fraud": None} | more


def send(project, name, *rows):
    project.add(name, pa.Table.from_pylist(list(rows)).cast(HISTORY.schema))


def verdict(number, said):
    return Verdict(transaction_id=f"p{number}", verdict=said, reviewer="desk 1", note=f"on {said}")


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("served"),
        method="xgboost",
        status="result",
        label_delay_days=1,
        lookback_days=10,
        retrain_every_days=1000,
    )
    project.add("history", HISTORY)
    project.build()
    folder = project.directory / "warehouse"
    serve, review = ServeStore(folder), ReviewStore(folder)
    [memory] = project.work("select max_by(memory, load_id) as memory from fh_loads").memory
    reader = RequestReader(parse_settings(project.settings), project.directory, memory)

    def decision(given, result=None, **more):
        body = json.dumps(given | {"result": result}, default=str).encode()
        [payment] = reader.read([body])
        answer = {"decision": "approve", "fraud_probability": 0.4321, "risk": 0.5} | more
        name = payment["transaction_id"]
        return Decision(transaction_id=name, payment=payment, model_version=1, run_id=1, **answer)

    label = PostedLabel(transaction_id="p3", is_fraud=True, reported_second=SECOND + 721)
    serve.record(
        [
            PostedLabel(transaction_id=LONG_AGO, is_fraud=True, reported_second=SECOND + 690),
            decision(OLD[1] | {"amount": 1.0}, "declined"),
            decision(row(0), "refund", fraud_probability=0.0),
            decision(row(1), decision="review", is_over_threshold=True, reasons=["Für ihn"]),
            decision(row(2), decision="decline", rules=["blocked"]),
            decision(row(3), decision="decline", is_shadow=True),
            *(decision(row(number)) for number in (4, 5, 6, 8, 7, 9)),
            decision(row(10, merchant="m9")),
            *(decision(row(number)) for number in (11, 12, 13)),
            Outcome(transaction_id="p9", status="declined"),
            Outcome(transaction_id="nobody", status="declined"),
            PostedLabel(transaction_id="p3", is_fraud=False, reported_second=SECOND + 721),
            label,
            decision(row(14, occurred_at=datetime(2025, 1, 1))),
        ]
    )
    verdicts = [verdict(1, "fraud"), verdict(1, "genuine"), verdict(4, "fraud")]
    review.record([*verdicts, verdict(5, "fraud")])
    early = START + timedelta(minutes=6, seconds=-2)
    send(project, "same day", row(6, occurred_at=early, amount=99.0, result="declined"))
    failures = project.dbt("run", "--select", "+fh_new_reports")
    assert not failures  # It has read the stores, and is never committed.
    project.build()
    second = SimpleNamespace(
        status=read_status(folder),
        **{name: project.published(f"from {name}") for name in ("decisions", "loads")},
        scored=project.published("from scored_transactions").set_index("transaction_id"),
        labels=project.published("from label_events where source in ('posted', 'review')"),
    )

    serve.record(
        [
            Outcome(transaction_id="p11", status="declined"),
            decision(row(20, card_number=CARDS[5])),
            decision(row(21, card_number=CARDS[4])),
        ]
    )
    review.record([verdict(4, "unsure")])
    review.close()
    late = START + timedelta(minutes=12, seconds=3)
    send(project, "next day", row(12, occurred_at=late, is_fraud=1), row(13), row(19))
    project.change(keep=["till"])
    project.build()
    return SimpleNamespace(project=project, second=second, label=label, verdicts=verdicts)


def test_a_served_payment_is_stored_once_with_the_score_that_it_was_answered(story):
    scored = story.second.scored
    served = scored.loc[[f"p{number}" for number in range(1, 14)]]
    assert len(scored) == len(HISTORY) + 14
    assert (set(served.fraud_probability), set(served.score_kind)) == ({0.4321}, {"live"})
    assert served.index[served.is_alert].tolist() == ["p1"]
    assert served.index[served.status == "declined"].tolist() == ["p2", "p6", "p9"]
    old = scored.loc[OLD[1]["transaction_id"]]
    assert (old.status, float(old.amount)) == ("approved", float(OLD[1]["amount"]))
    assert old.fraud_probability != 0.4321
    loads = story.second.loads.set_index("source")
    counts = ["rows_read", "rows_new", "rows_repeated", "rows_skipped", "rows_rejected"]
    assert loads.loc["served", counts].tolist() == [17, 14, 1, 1, 1]
    assert not loads.is_held.any()


def test_a_later_file_amends_and_labels_it_and_a_new_role_is_read_from_that_file(story):
    assert story.second.scored.amount["p6"] == 99
    rows = story.project.published(
        "select transaction_id, fraud_probability, till, load_id from scored_transactions"
        " where transaction_id in ('p11', 'p12', 'p13') order by 1"
    )
    assert (set(rows.fraud_probability), rows.load_id.nunique()) == ({0.4321}, 1)
    assert rows.till.fillna("").tolist() == ["", "till", "till"]
    labels = story.project.published("from label_events where transaction_id = 'p12'")
    assert labels[["source", "is_fraud"]].values.tolist() == [["transactions", True]]
    assert story.project.published("from rejected_rows").transaction_id.tolist() == ["p14"]


def test_features_see_a_posted_outcome_and_not_a_files_later_status(story):
    statuses = story.project.work(
        "select transaction_id, attempted_status, status, cast(amount as integer)"
        " from fh_active_transactions where transaction_id in ('p6', 'p9', 'p11') order by 4"
    )
    assert statuses.values.tolist() == [
        ["p9", "declined", "declined", 19],
        ["p11", "declined", "declined", 21],
        ["p6", "approved", "declined", 99],
    ]


def test_every_answer_is_published_and_a_gap_is_told_from_late_rows(story):
    decisions = story.second.decisions.set_index("transaction_id")
    assert len(decisions) == 16
    assert decisions.loc["p3", ["decision", "is_shadow"]].tolist() == ["decline", True]
    assert (decisions.reasons["p1"], decisions.rules["p2"]) == ('["Für ihn"]', '["blocked"]')
    by_kind = decisions.groupby("comparison").groups
    assert list(by_kind["equal"]) == ["p0"]
    # 7 came after 8, the outcome of 9 after 10, and the label after 13. The label just before 12
    # came in time, but is about a payment that a server no longer holds.
    assert set(by_kind["late rows"]) == {"p8", "p10", "p12", "p13"}
    assert len(by_kind["gap"]) == 9
    assert story.second.status["problem_keys"] == ["served scores differ"]
    assert "9 of the last 14 scores" in story.second.status["problems"][0]
    later = story.project.published("from decisions where transaction_id in ('p20', 'p21')")
    assert later.comparison.tolist() == ["late rows"] * 2


def test_the_last_word_is_a_label_as_the_server_expects_it(story):
    expected = [
        page_verdict(story.verdicts[1], SECOND + 60, SECOND + 13 * 60),
        posted_label(story.label, SECOND + 180),
    ]
    labels = story.second.labels.sort_values("transaction_id")
    assert labels.transaction_id.tolist() == ["p1", "p3", "p4", "p5", LONG_AGO]
    for label, (_, stored) in zip(expected, labels.iterrows(), strict=False):
        known = int(stored.known_at.timestamp())
        assert label[:4] == (stored.transaction_id, stored.is_fraud, known, stored.precedence)


def test_unsure_takes_a_verdict_back_and_every_version_is_published(story):
    published = story.project.published
    verdicts = published(
        "select transaction_id, verdict, is_latest, reviewer, note from verdicts"
        " order by load_id, line"
    )
    assert [each[:3] for each in verdicts.values.tolist()] == [
        *(["p1", "fraud", False], ["p1", "genuine", True], ["p4", "fraud", False]),
        *(["p5", "fraud", True], ["p4", "unsure", False]),
    ]
    assert verdicts.values[-1].tolist()[3:] == ["desk 1", "on unsure"]
    assert not len(published("from label_events where transaction_id = 'p4'"))
    flagged = published("from scored_transactions where is_alert and transaction_id like 'p2_'")
    assert flagged.transaction_id.tolist() == ["p20"]


class Builds:
    """The Python side alone, each build committed."""

    def __init__(self, folder, **settings):
        self.folder, self.stored = folder, []
        (folder / KEY_FILE).write_text(KEY)
        (folder / "a.csv").write_text("id,time,amount,cid\na,2024-01-01,1,\n")
        age(folder / "a.csv")
        self.settings = parse_settings(ROLES | {"transactions": {"path": "*.csv"}} | settings)
        self.store = ServeStore(folder / "warehouse")

    def serve(self, name, **more):
        payment = {"transaction_id": name, "occurred_second": 1, "amount": 1.5} | more
        self.store.record([Decision(transaction_id=name, payment=payment, decision="approve")])

    def run(self, **request):
        loading = Loading(
            self.settings, self.folder, Ledger(self.stored, request), None, self.store.path.parent
        )
        rows = [row for batch in loading.transactions() for row in batch.to_pylist()]
        list(loading.reports())
        self.loads = loading.loads().to_pylist()
        counts = {"rows_read": 1, "rows_new": 1, "rows_conflicting": 0}
        self.stored += [
            load | counts | {"may_reload": None, "is_withdrawn_now": None} for load in self.loads
        ]
        return {row["transaction_id"]: row for row in rows}


def test_a_restored_deleted_or_damaged_store_is_noticed_once_and_stops_nothing(tmp_path):
    builds = Builds(tmp_path)
    assert (list(builds.run()), (tmp_path / "warehouse").exists()) == (["a"], False)
    builds.serve("b")
    builds.store.query(f"vacuum into '{tmp_path / 'backup'}'")
    builds.serve("c")
    assert (list(builds.run()), builds.run(), builds.loads) == (["b", "c"], {}, [])
    assert builds.store.released() == builds.store.position()
    with pytest.raises(FraudhouseError, match="came from a server"):
        builds.run(unload=[2], allow_reload=True)

    def replace_store(content):
        builds.store.close()
        for path in (tmp_path / "warehouse").iterdir():
            path.unlink()
        if content:
            builds.store.path.write_bytes(content)

    replace_store((tmp_path / "backup").read_bytes())
    assert builds.run() == {}
    assert "restored from an older copy" in builds.loads[0]["loss"]
    builds.serve("d")
    assert (list(builds.run()), [load["loss"] for load in builds.loads]) == (["d"], [None])
    replace_store(b"damaged" * 100)
    assert builds.run() == {}
    assert "Cannot use" in builds.loads[0]["held_reason"]
    replace_store(None)
    builds.serve("e")
    assert (list(builds.run()), bool(builds.loads[0]["loss"])) == (["e"], True)


def test_a_warehouse_that_is_older_than_what_the_store_kept_is_noticed(tmp_path, monkeypatch):
    builds = Builds(tmp_path)
    builds.serve("b")
    builds.run()
    backup = list(builds.stored)
    builds.serve("c")
    builds.serve("d")
    builds.run()
    builds.run()
    monkeypatch.setattr(serve, "KEPT_DAYS", 0)
    builds.serve("e")
    builds.stored = backup
    assert list(builds.run()) == ["d", "e"]
    assert "This warehouse is older" in builds.loads[0]["loss"]


def test_a_secret_that_files_reveal_is_taken_out_of_served_payments(tmp_path):
    builds = Builds(tmp_path, keep=["cid"])
    builds.run()
    builds.serve("b", keep_cid="x737x")
    (tmp_path / "b.csv").write_text("id,time,amount,cid\nc,2024-01-01,1,123\n")
    age(tmp_path / "b.csv")
    assert builds.run()["b"]["keep_cid"] is None
    assert not any(b"x737x" in path.read_bytes() for path in (tmp_path / "warehouse").iterdir())


def test_a_blank_row_in_a_sheet_of_verdicts_is_skipped(tmp_path):
    feed = {"path": "v.txt", "format": "csv", "kind": "verdicts", "label": "verdict"}
    (tmp_path / "v.txt").write_text("id,verdict\na,fraud\nb,\nc,unsure\n")
    age(tmp_path / "v.txt")
    loading = Loading(Builds(tmp_path, labels=[feed]).settings, tmp_path, Ledger([]))
    [batch] = loading.reports()
    assert batch["fault"].to_pylist() == [None, "skipped", None]
