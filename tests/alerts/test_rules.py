"""Rules over lists, features and known frauds: in two real builds, and at checkout."""

import csv
import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
import yaml

from fraudhouse.alerts.list_snapshots import FOLDER, take_snapshots
from fraudhouse.alerts.rule_book import RuleBook
from fraudhouse.alerts.rules import check_rules, matching_sql, readable_columns
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.keys import read_key
from fraudhouse.project_file import read_settings
from fraudhouse.publish.reader import open_published
from fraudhouse.settings import parse_settings
from fraudhouse.stores import ListEntry, ReviewStore
from tests.projects import Project
from tests.warehouses import bare_warehouse

START, HOUR, DAY = datetime(2024, 1, 1), timedelta(hours=1), timedelta(days=1)
SECOND_FILE = START + 8 * DAY
CARDS = ["4111111111111111", "5555555555554444", *(f"c{n}" for n in range(30))]
SETTINGS = {
    "id": "id",
    "time": ["paid_at"],
    "amount": "amount",
    "label": None,
    "entities": {"card": ["pan"], "device": ["device"]},
    "numeric": ["Miles away"],
    "categorical": ["channel"],
    "label_delay_days": 2,
    "labels": [{"path": "reports.csv", "reported_at": ["known"], "label": "says"}],
    "method": "xgboost",
    "daily_alert_budget": 1,
    "decline_above": 0.9,
    "features": {
        "tries_1d": {"aggregate": "count", "per": "card", "window": "1d"},
        "utc_hour": {"formula": "hour(occurred_at at time zone 'UTC')"},
    },
    "lists": {
        "bad_device": {"path": "devices.csv", "entity": "device"},
        "hot_card": {"path": "cards.txt", "entity": "card"},
    },
    "rules": [
        {"name": "blocked", "when": "bad_device or hot_card", "action": "decline"},
        {"name": "busy", "when": "tries_1d > 4 and device_known_frauds > 1"},
        {"name": "dawn", "when": "hour(occurred_at at time zone 'UTC') = 5", "since": "2024-01-04"},
        {"name": "odd", "when": 'cast(channel as integer) = 7 and "miles away" > 80'},
        {"name": "small", "when": "amount < 10.05", "action": "never"},
        {"name": "again", "when": "card_known_frauds > 0", "trial": True},
    ],
}


def story():
    """Times are whole hours, so that many payments fall on the very second of a date or report."""
    draw = random.Random(0)
    payments = pd.DataFrame(
        {
            "id": f"t{n}",
            "paid_at": START + draw.randrange(12 * 24) * HOUR,
            "amount": draw.randrange(100, 20_000) / 100,
            "pan": draw.choice(CARDS),
            "device": draw.choice([None, *(f"d{n}" for n in range(12))]),
            "Miles away": draw.randrange(100),
            "channel": draw.choice(["7", "web"]),
        }
        for n in range(1200)
    )
    frauds = payments[payments.amount > 185].copy()
    frauds["known"] = frauds.paid_at + [draw.randrange(48) * HOUR for _ in frauds.id]
    frauds["cleared"] = frauds.known + [draw.choice([DAY, 999 * DAY]) for _ in frauds.id]
    return payments, frauds


PAYMENTS, FRAUDS = story()
SETTLED = PAYMENTS[(PAYMENTS.amount > 192) & (PAYMENTS.paid_at < SECOND_FILE)].eval(
    "amount = 2 * amount"
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("rules") / "a [b]", **SETTINGS)
    folder = project.directory
    profiles = yaml.safe_load((folder / "profiles.yml").read_text())
    for output in profiles["fraudhouse"]["outputs"].values():
        output["settings"] = {"TimeZone": "Asia/Tokyo"}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profiles))
    with (folder / "reports.csv").open("w") as file:
        reports = [(f.id, f.known, "fraud") for f in FRAUDS.itertuples()]
        reports += [(f.id, f.cleared, "genuine") for f in FRAUDS.itertuples()]
        early = [report for report in reports if report[1] < START + 20 * DAY]
        csv.writer(file).writerows([("id", "known", "says"), *early])
    (folder / "cards.txt").write_text("4111 1111 1111 1111")
    (folder / "devices.csv").write_text("device,start,end\nd0\nd1\nd2,2024-01-03,2024-01-04\n")
    is_first = PAYMENTS.paid_at < SECOND_FILE
    project.add("first", pa.table(PAYMENTS[is_first].reset_index(drop=True)))
    project.build()

    (folder / "devices.csv").write_text(
        "device,start,end\nd0\nd2,2024-01-03,2024-01-04\nd3\nd4,2024-01-07 12:00\n"
    )
    ReviewStore(folder / "warehouse").record([entry("d5"), entry("d6"), entry("d6", False)])
    project.add("second", pa.table(PAYMENTS[~is_first].reset_index(drop=True)))
    project.add("settled", pa.table(SETTLED.reset_index(drop=True)))
    return project.build()


def entry(device, is_listed=True):
    return ListEntry(
        list_name="bad_device", entity="device", value=device, reviewer="me", is_listed=is_listed
    )


@pytest.fixture(scope="module")
def rows(project):
    """Each payment as it was given, beside what rules read of it."""
    inputs = project.published("from rule_inputs").drop(columns="amount")
    return PAYMENTS.merge(inputs.drop(columns="channel"), left_on="id", right_on="transaction_id")


def book_of(project, folder=None):
    settings, key = read_settings(project.directory), read_key(project.directory)
    with open_published(project.directory) as published:
        return RuleBook(settings, key, published, folder or project.directory / "warehouse")


def test_a_list_holds_what_it_held_when_the_payment_came(rows):
    is_later, device, at = rows.paid_at >= SECOND_FILE, rows.device, rows.paid_at
    expected = (
        (device == "d0")
        | (device == "d1") & ~is_later
        | (device == "d2") & (at >= "2024-01-03") & (at < "2024-01-05")
        | device.isin(["d3", "d5"]) & is_later
        | (device == "d4") & (at >= "2024-01-07 12:00")
    )
    assert len(rows) == len(PAYMENTS)
    assert rows.bad_device.tolist() == expected.tolist()
    assert rows.hot_card.tolist() == (rows.pan == CARDS[0]).tolist()


@pytest.mark.parametrize(("entity", "column"), [("card", "pan"), ("device", "device")])
def test_known_frauds_are_those_that_stood_before_the_second(rows, entity, column):
    pairs = rows[["id", "paid_at", column]].dropna().merge(FRAUDS[[column, "known", "cleared"]])
    assert (pairs.known == pairs.paid_at).any() and (pairs.cleared == pairs.paid_at).any()
    stood = pairs[(pairs.known < pairs.paid_at) & (pairs.paid_at <= pairs.cleared)]
    expected = rows.id.map(stood.id.value_counts()).fillna(0).where(rows[column].notna(), -1)
    assert rows[f"{entity}_known_frauds"].fillna(-1).tolist() == expected.tolist()


def test_rules_flag_what_they_say_whatever_the_sessions_zone(project, rows):
    assert (rows.utc_hour == rows.paid_at.dt.hour).all()
    # It was listed with a past date, after these had been scored.
    is_blocked = rows.bad_device & ((rows.device != "d4") | (rows.paid_at >= SECOND_FILE))
    expected = pd.Series(None, rows.id, object)
    for name, is_met in {
        "odd": (rows.channel == "7") & (rows["Miles away"] > 80),
        "dawn": (rows.paid_at.dt.hour == 5) & (rows.paid_at >= "2024-01-04"),
        "busy": (rows.tries_1d > 4) & (rows.device_known_frauds.fillna(0) > 1),
        "blocked": is_blocked | rows.hot_card,
    }.items():
        expected[is_met.to_numpy(bool)] = name
    assert expected.nunique() == 4
    flags = project.published(
        "select transaction_id, rule from alerts where rule is not null"
        " union all select transaction_id, rule from unqueued_flags where rule is not null"
    )
    assert dict(flags.values) == expected.dropna().to_dict()
    assert project.published("from alerts where amount < 10.05").empty


def test_checkout_decides_as_the_build_did(project, rows):
    later = rows[rows.paid_at >= SECOND_FILE]
    stored = project.work("from fh_active_transactions join fh_scores using (transaction_id)")
    stored = stored.merge(later[["transaction_id", "tries_1d"]]).rename(
        columns={"tries_1d": "feature_tries_1d"}
    )
    payments = stored.astype(object).where(stored.notna(), None).to_dict("records")
    rulings = dict(zip(stored.transaction_id, book_of(project).decide(payments), strict=True))
    flags = project.work("from fh_alert_candidates").set_index("transaction_id")
    for row in later.itertuples():
        decision, rules = rulings[row.id]
        is_flagged = row.id in flags.index and pd.isna(flags.silenced_by[row.id])
        is_declined = row.bad_device or row.hot_card or row.fraud_probability > 0.9
        assert decision == (("decline" if is_declined else "review") if is_flagged else "approve")
        if is_flagged:
            assert rules[:1] == flags.rule[[row.id]].dropna().tolist()
    assert {ruling.decision for ruling in rulings.values()} == {"approve", "review", "decline"}


def test_checkout_follows_analysts_and_labels_without_a_build(project, tmp_path):
    (tmp_path / FOLDER).symlink_to(project.directory / "warehouse" / FOLDER)
    book, now = book_of(project, tmp_path), int(datetime.now().timestamp()) // 86_400 * 86_400

    def decision(**payment):
        usual = {"occurred_second": now + 86_400, "amount": 50, "device_id": "it's new"}
        return book.decide([usual | {"feature_tries_1d": 5} | payment])[0].decision

    assert [decision(fraud_probability=p) for p in (0.9, 0.91)] == ["approve", "decline"]
    assert decision(fraud_probability=0.91, amount=10.04) == "approve"
    ReviewStore(tmp_path).record([entry("it's new")])
    assert [decision(), decision(occurred_second=now - 1)] == ["decline", "approve"]
    assert decision(status="refund") == "approve"
    ReviewStore(tmp_path).record([entry("it's new", False)])
    for name, expected in (("a", "approve"), ("a", "approve"), ("b", "review")):
        book.add_label({"transaction_id": name, "device_id": "it's new"}, True, now)
        assert decision() == expected
    assert decision(occurred_second=now) == "approve"
    book.add_label({"transaction_id": "b", "device_id": "it's new"}, False, now + 1)
    assert decision() == "approve"


def test_a_rule_tried_on_the_published_rows_meets_what_its_backtest_does(project, rows):
    settings, key = read_settings(project.directory), read_key(project.directory)
    tried = project.published(matching_sql(settings, key, "card_known_frauds > 0 -- again"))
    backtest = project.published("from rule_results where rule = 'again'").iloc[0]
    assert (len(tried), tried.is_fraud.sum()) == (backtest.matches, backtest.frauds)
    assert set(tried.columns) == {*readable_columns(settings), "is_fraud"}
    by_card = matching_sql(settings, key, f"card_id = '{CARDS[1]}'")
    assert CARDS[1] not in by_card
    assert len(project.published(by_card)) == (rows.pan == CARDS[1]).sum()


def test_a_reason_says_so_where_its_amount_is_not_the_published_one(project):
    reasons = project.published(
        "select transaction_id, reason from alert_reasons where topic = 'amount' union all"
        " select transaction_id, top_reason from unqueued_flags where top_reason like 'The a%'"
    )
    is_settled = reasons.transaction_id.isin(SETTLED.id)
    assert 0 < is_settled.sum() < len(reasons)
    says_so = reasons.reason.str.match("The attempted amount, which has since changed, (is|ends)")
    assert says_so.tolist() == is_settled.tolist()


def test_only_what_changed_is_stored_again_and_no_card_number_is(project):
    second = project.work("select value, step from fh_list_changes where run_id = 2 and step <> 0")
    assert dict(second.values) == {"d1": -1, "d3": 1, "d4": 1, "d5": 1}
    lists = project.published("select list_name, origin, entries from lists order by all")
    assert lists.entries.tolist() == [1, 4, 0, 1]
    snapshots = duckdb.read_parquet(
        [str(x).replace("[", "[[]") for x in (project.directory / "warehouse" / FOLDER).iterdir()]
    )
    assert CARDS[0] not in str(snapshots.fetchall())
    for folder in ("warehouse", "target", "logs"):
        for path in filter(lambda path: path.is_file(), (project.directory / folder).rglob("*")):
            assert CARDS[0].encode() not in path.read_bytes().replace(b" ", b""), path


def test_an_unchanged_list_is_not_read_and_an_unpublished_snapshot_goes(tmp_path, capsys):
    lists = {"bad": {"path": "bad.csv", "entity": "device"}}
    warehouse = bare_warehouse(tmp_path, amount="a", entities={"device": ["d"]}, lists=lists)
    for content, is_read in (("a\n", True), (None, False), ("a\nb\n", True)):
        if content:
            (tmp_path / "bad.csv").write_text(content)
        taken = [SimpleNamespace(**each) for each in take_snapshots(warehouse, CardGuard(None))]
        assert ("Read the list bad" in capsys.readouterr().err) == is_read
        assert {x.name for x in (warehouse.folder / FOLDER).iterdir()} == {
            x.snapshot for x in taken
        }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lists": {"bad": {"entity": "shop"}}}, "`lists.bad`: there is no entity `shop`"),
        ({"lists": {"tries_1d": {"entity": "card"}}}, "has that name already"),
        ({"lists": {"select": {"entity": "card"}}}, "has that name already"),
        ({"lists": {}}, "cannot read `bad_device`"),
        ({"labels": []}, "`device_known_frauds`. That needs a `time` role, labels"),
        ({"rules": [{"name": "a", "when": "bad_devices"}]}, "Did you mean `bad_device`"),
        (
            {"label": "l", "keep": ["l"], "rules": [{"name": "a", "when": "l = '1'"}]},
            "known only later",
        ),
    ],
)
def test_what_no_rule_can_read_is_refused(settings, cause):
    with pytest.raises(FraudhouseError, match=cause):
        check_rules(parse_settings(SETTINGS | settings))
