"""An engine that is made from a real build's hand-over."""

import shutil
import stat
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from fraudhouse.errors import FraudhouseError
from fraudhouse.online import engine as engine_module
from fraudhouse.online.engine import Engine
from fraudhouse.online.hand_over import HAND_OVER_FILE, LATE_DAYS, HandOver, history_start
from fraudhouse.online.labels import Label
from fraudhouse.online.past import WITNESSES, past_of
from fraudhouse.settings.sources import DAY
from tests.pages import live_project, unlabelled_project  # noqa: F401

REPORT, VERDICT = 300, 200


def hand_over_of(project):
    return HandOver.read(project.directory / "warehouse", project.directory)


@pytest.fixture(scope="module")
def hand_over(live_project):  # noqa: F811
    return hand_over_of(live_project)


def latest_of(hand_over, days=LATE_DAYS):
    payments = hand_over.payments().sort_by("occurred_second").to_pylist()
    return [
        each for each in payments if each["occurred_second"] > hand_over.now_second - days * DAY
    ]


def again(payments, seconds_later, suffix="again"):
    return [
        each
        | {"transaction_id": f"{each['transaction_id']} {suffix}"}
        | {"occurred_second": each["occurred_second"] + seconds_later}
        for each in payments
    ]


def test_the_hand_over_is_enough_to_give_the_builds_scores_and_reasons(live_project, hand_over):  # noqa: F811
    engine = Engine(hand_over)
    assessed = {each.transaction_id: each for each in engine.assess(latest_of(hand_over))}
    built = live_project.published("from scored_transactions").set_index("transaction_id")
    built = built.loc[list(assessed)]
    probabilities = [each.fraud_probability for each in assessed.values()]
    np.testing.assert_allclose(probabilities, built.fraud_probability, atol=1e-6)
    assert [each.decision == "review" for each in assessed.values()] == list(built.is_alert)

    told = live_project.published(
        "select transaction_id, list(reason order by reason_rank) as reasons from alert_reasons"
        " group by all"
    )
    told = told[told.transaction_id.isin(assessed)]
    assert len(told) > 5
    flagged = [assessed[name] for name in told.transaction_id]
    assert engine.reasons(flagged) == list(map(list, told.reasons))


def test_a_model_without_labels_gives_the_builds_anomaly_scores(unlabelled_project):  # noqa: F811
    hand_over = hand_over_of(unlabelled_project)
    assessed = Engine(hand_over).assess(latest_of(hand_over, days=1))
    built = unlabelled_project.published("from scored_transactions").set_index("transaction_id")
    expected = built.anomaly_score[[each.transaction_id for each in assessed]]
    np.testing.assert_allclose([each.anomaly_score for each in assessed], expected, rtol=1e-4)
    assert {each.fraud_probability for each in assessed} == {None}


def test_the_hand_over_is_private_and_holds_no_card_number(live_project, hand_over):  # noqa: F811
    path = hand_over.folder / HAND_OVER_FILE
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    cards = parquet.read_table(live_project.directory / "data" / "live.parquet")["card_number"]
    text = str(hand_over.payments().to_pylist()).encode() + path.read_bytes()
    assert not any(str(card).encode() in text for card in cards.unique().to_pylist()[:40])


def test_a_replay_gives_what_the_running_engine_gives_and_a_wild_time_changes_nothing(hand_over):
    served = again(latest_of(hand_over, days=1), DAY)
    probes, now = again(served[-30:], 60, "probe"), served[-1]["occurred_second"]
    labels = [Label(each["transaction_id"], True, now, REPORT) for each in served[-20:]]
    running = Engine(hand_over)
    for payment in served:
        running.assess([payment])
    assert all(map(running.add_label, labels))
    assert not running.add_label(Label("unheard of", True, now, REPORT))
    wild = [*again(served[:1], 2**33, "future"), *again(served[:1], -(2**35), "past")]
    expected = running.assess([*wild, *probes])[2:]

    repeated = [*latest_of(hand_over, days=1), *served, *served[:5]]
    assert Engine(hand_over, repeated, labels * 2).assess(probes) == expected
    unlabelled = Engine(hand_over, served).assess(probes)
    assert [each.risk for each in unlabelled] != [each.risk for each in expected]


def test_a_verdict_flags_its_card_until_it_is_outranked_or_taken_back(hand_over):
    engine, now = Engine(hand_over), hand_over.now_second
    (judged,) = again(latest_of(hand_over)[-1:], 1)
    name, later = judged["transaction_id"], again([judged], 60)
    engine.remember([judged])
    (before,) = engine.assess(later)
    engine.add_label(Label(name, True, now + 2, VERDICT, True))
    confirmed = replace(before, decision="review", is_alert=True, confirmed_fraud_id=name)
    assert engine.assess(later) == [confirmed]
    too_late = again([judged], (engine.settings.verdict_alert_days + 1) * DAY, "too late")
    assert engine.assess(too_late)[0].confirmed_fraud_id is None
    engine.add_label(Label(name, None, now + 3, VERDICT, True))
    assert engine.assess(later) == [before]
    engine.add_label(Label(name, True, now + 4, VERDICT, True))
    engine.add_label(Label(name, False, now + 5, REPORT))
    assert engine.assess(later)[0].confirmed_fraud_id is None


@pytest.mark.parametrize("moved", [WITNESSES // 3, WITNESSES])
def test_only_most_of_the_latest_payments_can_push_history_out(hand_over, moved):
    seconds = np.full(WITNESSES, hand_over.now_second)
    seconds[-moved:] += 30 * DAY
    ids = [f"served {number}" for number in range(WITNESSES)]
    loaded = hand_over.payments().sort_by("occurred_second")
    oldest = loaded["transaction_id"][0].as_py()
    posted = [Label(oldest, True, hand_over.now_second, REPORT)]
    past = past_of(hand_over, pa.table({"transaction_id": ids, "occurred_second": seconds}), posted)
    now = hand_over.now_second + 30 * DAY * (moved == WITNESSES)
    start = history_start(now, hand_over.settings) - hand_over.settings.label_delay_seconds
    needed = {
        row["transaction_id"] for row in loaded.to_pylist() if row["occurred_second"] >= start
    }
    assert set(past.payments["transaction_id"].to_pylist()) == {oldest, *needed, *ids}
    assert (len(needed) < len(loaded)) == (moved == WITNESSES)


def test_an_engine_says_when_another_should_take_over(hand_over, tmp_path, monkeypatch):
    with pytest.raises(FraudhouseError, match="fraudhouse build"):
        HandOver.read(tmp_path, hand_over.project_dir)
    for name in (HAND_OVER_FILE, "fraud.duckdb"):
        shutil.copy(hand_over.folder / name, tmp_path)
    engine = Engine(HandOver.read(tmp_path, hand_over.project_dir))
    engine.remember(again(latest_of(hand_over)[:3], DAY))
    assert not engine.is_outdated
    with monkeypatch.context() as patch:
        patch.setattr(engine_module, "MOST_ADDED", 3)
        assert engine.is_outdated
    shutil.copy(tmp_path / HAND_OVER_FILE, tmp_path / "next")
    (tmp_path / "next").replace(tmp_path / HAND_OVER_FILE)
    assert engine.is_outdated
