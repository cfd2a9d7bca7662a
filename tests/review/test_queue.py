"""The queue, claims and look-ups, over changed copies of a real build."""

import random
import re
import time
import weakref
from datetime import timedelta

import pytest

from fraudhouse.load.expressions import Expression
from fraudhouse.review import edition as editions
from fraudhouse.review.case import read_case
from fraudhouse.review.claims import CLAIM_MINUTES
from fraudhouse.review.desk import Desk
from fraudhouse.review.entity import read_entity
from fraudhouse.review.queue import LAST_WEEK, Filter
from fraudhouse.review.rings import latest_rings, read_ring
from fraudhouse.review.search import search
from fraudhouse.review.verdicts import Refused, give_verdict, take_next
from fraudhouse.review.wording import as_sql
from tests.review.desks import Analyst, eventually, open_alerts, publish, published_copy, serve
from tests.servers import Server

PAYMENTS = ("scored_transactions", "alerts")
NO_TIME = "".join(f"update {table} set occurred_at = null;" for table in PAYMENTS)
NO_AMOUNTS = "".join(f"update {t} set amount = null, expected_loss = null;" for t in PAYMENTS)
NO_ENTITIES = "delete from rings; delete from ring_members;" + "".join(
    f"alter table {table} drop column {column};"
    for table in PAYMENTS
    for column in ("card_id", "card_last4", "merchant_id", "device_id")
)
EARLIER_RELEASE = "drop table decisions; drop table rule_inputs; drop table lists;"
#: Spark publishes views.
AS_A_VIEW = (
    "alter table scored_transactions rename to t; create view scored_transactions as from t;"
)


@pytest.fixture
def desk_of(live_project, tmp_path):
    def make(sql=None):
        project = published_copy(live_project, tmp_path, sql)
        return Desk(project.directory), project

    return make


def ids(queue, mine=(), **chosen):
    return [row["transaction_id"] for row in queue.listing(Filter(**chosen), mine).cases]


def judge(desk, transaction_ids, verdict, name, seen=None):
    queue = desk.queue()
    seen = queue.verdict_position if seen is None else seen
    with desk.claims(to_change=True) as claims:
        give_verdict(queue, claims, transaction_ids, verdict, name, None, seen)


@pytest.mark.parametrize("how", ["fetched", "read", "collisions", "view"])
def test_a_look_up_finds_just_the_rows_that_a_scan_does(desk_of, monkeypatch, how):
    if how == "read":
        monkeypatch.setattr(editions, "_MOST_FETCHED", 0)
    if how == "collisions":
        monkeypatch.setattr(editions, "_ROW_BITS", 2**58 - 1)
    with_gaps = "delete from scored_transactions where hash(transaction_id) % 5 = 0;"
    desk, project = desk_of(with_gaps + AS_A_VIEW * (how == "view"))
    rows, chance = project.published("from scored_transactions"), random.Random(0)
    for column in ("transaction_id", "card_id", "merchant_id", "device_id"):
        for count in (0, 1, 7):
            values = [*chance.choices(list(rows[column].dropna()), k=count), "it's\0 unknown"]
            with desk.queue().edition.only(column, values) as cursor:
                found = cursor.sql("select transaction_id from scored_transactions").fetchall()
            assert sorted(x for (x,) in found) == sorted(
                rows.transaction_id[rows[column].isin(values)]
            )


def test_each_filter_and_its_counts(desk_of):
    desk, project = desk_of("update alerts set rule = 'dear' where amount > 300")
    queue, alerts = desk.queue(), project.published("from alerts order by expected_loss desc")
    alerts = alerts.sort_values("rule", kind="stable")  # A rule's alerts lead.
    is_open, top = alerts.is_fraud.isna(), alerts.iloc[0]
    week_ago = queue.now.date() - timedelta(7)
    for chosen, is_kept in [
        ({}, is_open),
        ({"state": "settled"}, ~is_open),
        ({"state": "all", "rule": "dear"}, alerts.amount > 300),
        ({"state": "all", "merchant": top.merchant_id}, alerts.merchant_id == top.merchant_id),
        ({"state": "all", "day": str(top.alert_date.date())}, alerts.alert_date == top.alert_date),
        ({"state": "all", "day": LAST_WEEK}, alerts.alert_date.dt.date > week_ago),
    ]:
        assert 0 < is_kept.sum() < len(alerts)
        assert ids(queue, **chosen) == list(alerts.transaction_id[is_kept][:50])
        listing = queue.listing(Filter(**chosen), [])
        assert listing.counts[chosen.get("state", "open")] == is_kept.sum()
        assert listing.stakes == pytest.approx({None: alerts.expected_loss[is_kept].sum()})
    assert ids(queue, [top.transaction_id], state="mine") == [top.transaction_id]
    second_page = queue.listing(Filter("all"), [], page=2).cases
    assert [row["transaction_id"] for row in second_page] == list(alerts.transaction_id[50:100])


def test_currencies_are_neither_added_nor_ranked_by_their_face_value(desk_of):
    in_yen = (
        "update {} set currency = if(hash(transaction_id) % 2, 'JPY', 'EUR');"
        "update {} set amount = 160 * amount, expected_loss = 160 * expected_loss"
        " where currency = 'JPY';"
    )
    desk, project = desk_of("".join(in_yen.format(table, table) for table in PAYMENTS))
    listing, alerts = desk.queue().listing(Filter("all"), []), project.published("from alerts")
    assert listing.stakes == pytest.approx(dict(alerts.groupby("currency").expected_loss.sum()))
    assert 10 < [row["currency"] for row in listing.cases].count("JPY") < 40


def test_the_latest_verdict_stands_whether_a_file_or_the_page_gave_it(live_project, desk_of):
    first, second = open_alerts(live_project).transaction_id[:2]
    from_a_file = (
        "insert into verdicts by name select '{}' as transaction_id, 'genuine' as verdict,"
        " 'sheets' as source, true as is_matched, true as is_latest, '{}' as reviewed_at;"
    )
    desk, project = desk_of(from_a_file.format(first, "2024-03-01"))
    assert ids(desk.queue(), state="genuine") == [first]
    judge(desk, [first, second], "fraud", "one")
    assert ids(desk.queue(), state="fraud") == [first, second]
    later = from_a_file.format(first, "2024-03-01") + from_a_file.format(second, "2200-01-01")
    publish(live_project, project, later)
    desk.open_latest()
    queue = desk.queue()
    assert (ids(queue, state="fraud"), ids(queue, state="genuine")) == ([first], [second])
    told = [[row["source"] for row in read_case(queue, x).verdicts] for x in (first, second)]
    assert told == [["review", "sheets"], ["sheets", "review"]]


def test_a_verdict_covers_all_of_its_payments_or_none_and_counts_once(desk_of, monkeypatch):
    desk, project = desk_of()
    first, second = open_alerts(project).transaction_id[:2]
    with desk.claims(to_change=True) as claims:
        assert take_next(desk.queue(), claims, "one", Filter(), []) == first
    with pytest.raises(Refused, match="one has taken"):
        judge(Desk(project.directory), [second, first], "fraud", "two")
    assert desk.reviews.position() == 0
    later = time.time() + 60 * CLAIM_MINUTES + 1
    monkeypatch.setattr(time, "time", lambda: later)
    for _ in range(2):
        judge(desk, [second, first], "fraud", "two", seen=0)
    assert len(desk.reviews.verdicts_for([first, second])) == 2


def test_a_change_starts_with_just_the_payments_that_the_verdict_still_covers(desk_of):
    desk, project = desk_of()
    case = open_alerts(project).transaction_id[0]
    history = [row["transaction_id"] for row in read_case(desk.queue(), case).history]
    apart, changed, *together = [each for each in history if each != case][:4]
    judge(desk, [apart], "fraud", "one")
    judge(desk, [case, changed, *together], "fraud", "one")
    judge(desk, [changed], "genuine", "one")
    found = read_case(desk.queue(), case)
    assert found.covered == set(together) != set()
    assert found.covered <= {row["transaction_id"] for row in found.nearest}
    assert read_case(desk.queue(), apart).covered == set()


def test_a_name_is_found_with_or_without_its_accents(desk_of):
    desk, _ = desk_of("update scored_transactions set merchant_id = 'Café Zoë' where amount > 300")
    for typed in ("cafe zoe", "CAFÉ", "zoé"):
        assert [hit["id"] for hit in search(desk.queue(), typed, None).hits] == ["Café Zoë"]


def test_a_ring_names_the_currencies_that_its_sum_leaves_out(live_project, desk_of):
    mixed = live_project.published("from ring_members where exposure > 0").iloc[0]
    desk, _ = desk_of(
        "update rings set currency = 'GBP'; update ring_members set currency"
        f" = if(card_id = '{mixed.card_id}' and ring_id = '{mixed.ring_id}', 'EUR', 'GBP')"
    )
    edition = desk.queue().edition
    for ring in latest_rings(edition):
        is_mixed = ring["ring_id"] == mixed.ring_id
        assert ring["has_other_currencies"] == is_mixed
        assert read_ring(edition, ring["ring_id"]).other_currencies == "and more in EUR" * is_mixed


def test_the_names_that_a_rule_is_offered_can_be_pasted_into_it():
    for name in ("amount", "ship country", "3ds", 'größe "cm"', "a-b"):
        assert list(Expression("rule", f"{as_sql(name)} > 1", "rules").inputs) == [name]
    assert as_sql("amount") == "amount"


def test_a_served_payment_is_one_case_before_and_after_a_build(live_project, desk_of):
    desk, project = desk_of()
    alert, before = open_alerts(project).iloc[0], desk.queue().listing(Filter(), []).counts["open"]
    serve(project, alert.transaction_id, alert)
    serve(project, "new", alert, device_id="dev_new")
    serve(project, "passed", alert, "approve", device_id="dev_new")
    queue = desk.queue()
    assert ids(queue)[0] == "new" and queue.listing(Filter(), []).counts["open"] == before + 1
    assert {"new", "passed"} <= {row["transaction_id"] for row in read_case(queue, "new").history}
    published = project.published(f"from scored_transactions where card_id = '{alert.card_id}'")
    assert read_entity(queue, "card", alert.card_id).totals["payments"] == len(published) + 2
    assert read_entity(queue, "device", "dev_new").totals["payments"] == 2
    assert [hit["kind"] for hit in search(queue, "dev_new", None).hits] == ["device"]

    loaded = published[~published.is_alert & published.is_fraud.notna()].transaction_id.iloc[0]
    publish(
        live_project,
        project,
        f"insert into decisions by name select '{loaded}' as transaction_id, 'review' as decision,"
        """ '["dear"]' as rules, '["It is odd"]' as reasons, false as is_shadow""",
    )
    desk.open_latest()
    assert ids(desk.queue(), state="settled", rule="dear") == [loaded]
    reasons = [each["reason"] for each in read_case(desk.queue(), loaded).reasons]
    assert reasons == ['Meets the rule "dear"', "It is odd"]


def test_a_file_that_cannot_be_read_leaves_the_last_one_on_show(live_project, desk_of):
    desk, project = desk_of()
    shown, old = ids(desk.queue()), weakref.ref(desk.queue().edition)
    (damaged := project.directory / "damaged").write_text("no database")
    damaged.replace(project.directory / "warehouse/fraud.duckdb")
    desk.open_latest()
    assert "cannot be shown" in desk.problem and ids(desk.queue()) == shown
    publish(live_project, project, f"delete from alerts where transaction_id = '{shown[0]}'")
    desk.open_latest()
    assert desk.problem is None and ids(desk.queue())[0] == shown[1]
    assert old() is None  # Or its deleted file would stay on the disk.


def test_it_waits_for_a_first_build_and_shows_data_that_lacks_something(live_project, tmp_path):
    project, alerts = published_copy(live_project, tmp_path), open_alerts(live_project)
    (tmp_path / "warehouse/fraud.duckdb").unlink()
    lacks = [NO_TIME, NO_AMOUNTS + AS_A_VIEW, NO_TIME + NO_AMOUNTS + NO_ENTITIES, EARLIER_RELEASE]
    with Server("review", project.directory) as server:
        analyst = Analyst(server.client(), project, "one")
        assert "fraudhouse build" in analyst.get("/").text
        assert analyst.get("/healthz").status_code == 503
        for sql, alert in zip(lacks, alerts.itertuples(), strict=False):
            mark = f"Edition {alert.Index}"
            publish(live_project, project, f"{sql} update alerts set top_reason = '{mark}'")
            eventually(lambda mark=mark: mark in analyst.get("/").text)
            answers = [analyst.get(x) for x in ("/?day=week", "/", "/rings", "/lists", "/rules")]
            answers += [analyst.post("/next"), analyst.judge(alert.transaction_id, "fraud")]
            answers.append(analyst.post("/search", text=alert.merchant_id))
            assert ("Nothing was found" in answers[-1].text) == (NO_ENTITIES in sql)
            assert alert.transaction_id in analyst.get("/", state="fraud").text
            for answer in answers:
                assert answer.status_code == 200, answer.url
                assert not re.search("None(?! known)", answer.text), answer.url
