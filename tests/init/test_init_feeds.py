import math
import shutil

import numpy as np
import pandas as pd
import pytest

from fraudhouse.init.label_values import proposed_label
from fraudhouse.load.meanings import reason_of
from tests.init.layouts import cycle, numbered


@pytest.fixture
def unlabelled(payments):
    return payments.drop(columns="is_fraud")


@pytest.fixture
def reports(simulation, payments):
    return simulation.reports.to_pandas().merge(payments)


def feed(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return "--labels", name


def test_several_feeds_each_get_a_key_a_time_and_meanings(init, unlabelled, reports):
    settings = init(
        unlabelled,
        *feed(
            "disputes.csv",
            id=numbered("dp_", reports.transaction_id),
            **{"Charge ID": reports.transaction_id, "Charge Created (UTC)": reports.occurred_at},
            **{"Dispute Created (UTC)": reports.reported_at},
            Reason=cycle(reports, "Fraudulent", "unrecognized", "duplicate"),
        ),
        *feed(
            "reviews.csv",
            alert_id="A-" + reports.transaction_id,
            verdict=cycle(reports, "confirmed fraud", "false positive", "unsure"),
            reviewed_at=reports.reported_at.dt.strftime("%d.%m.%Y %H:%M"),
        ),
        *feed("other bank.csv", payment=reports.transaction_id),
    )
    disputes, verdicts, other = settings.labels
    assert [each.title for each in settings.labels] == ["chargebacks", "verdicts", "other_bank"]
    assert disputes.key == {"transaction_id": ["Charge ID"]}
    assert disputes.reported_at == ["Dispute Created (UTC)"]
    read = init.read()[1]
    assert dict(zip(read.outcome_text, read.is_fraud, strict=True)).items() >= {
        ("fraudulent", True),
        ("unrecognized", True),
        ("duplicate", None),
    }
    assert (verdicts.key, verdicts.time_format) == ({"alert_id": ["alert_id"]}, "day_first")
    assert list(verdicts.values.values()) == ["fraud", "genuine", "ignore"]
    assert (other.key, other.label) == ({"transaction_id": ["payment"]}, None)


def test_the_delay_is_the_95th_percentile_of_the_lags(init, unlabelled, reports):
    lags = (reports.reported_at - reports.occurred_at) / pd.Timedelta(days=1)
    flags = feed("late.csv", transaction_id=reports.transaction_id, date=reports.reported_at)
    assert init(unlabelled, *flags).label_delay_days == math.ceil(np.percentile(lags, 95))


def test_the_payments_own_time_is_no_report_time(init, unlabelled, reports):
    flags = feed("frauds.csv", transaction_id=reports.transaction_id, date=reports.occurred_at)
    settings = init(unlabelled, *flags)
    assert (settings.labels[0].reported_at, settings.label_delay_days) == ([], 30)


def test_a_feeds_time_may_share_its_name_with_the_transactions(init, unlabelled, reports):
    flags = feed("cb.csv", transaction_id=reports.transaction_id, date=reports.reported_at)
    rows = unlabelled.rename(columns={"occurred_at": "date"})
    settings = init(rows, *flags, "--label-time", "date")
    assert (settings.time, settings.label_time) == (["date"], [])
    assert settings.labels[0].reported_at == ["date"]


def test_a_key_that_is_not_the_id_is_kept(init, unlabelled, reports):
    rows = unlabelled.assign(order_number="o" + unlabelled.transaction_id)
    settings = init(rows, *feed("cb.csv", ref="o" + reports.transaction_id, at=reports.reported_at))
    assert (settings.labels[0].key, settings.keep) == ({"order_number": ["ref"]}, ["order_number"])
    assert settings.label_delay_days < 20


def test_a_feeds_own_counter_is_not_taken_for_the_id(init, unlabelled, reports):
    rows = unlabelled.assign(transaction_id=unlabelled.transaction_id.str[3:].astype(int))
    numbers = reports.transaction_id.str[3:].astype(int)
    settings = init(rows, *feed("cb.csv", id=reports.index + 1, txn_id=numbers))
    assert settings.labels[0].key == {"transaction_id": ["txn_id"]}


def test_reports_with_no_id_match_on_card_amount_and_day(init, unlabelled, reports):
    flags = feed(
        "tc40.csv",
        pan=reports.card_number,
        amount=reports.amount,
        purchase_date=reports.occurred_at.dt.date,
        report_date=reports.reported_at.dt.date,
    )
    (found,) = init(unlabelled, *flags).labels
    assert found.key == {"card": ["pan"], "amount": ["amount"], "occurred_on": ["purchase_date"]}
    assert (found.kind, found.reported_at) == ("fraud_reports", ["report_date"])


def test_a_feed_that_matches_nothing_needs_a_key(init, unlabelled, reports):
    flags = feed("cb.csv", case="x" + reports.transaction_id)
    assert "--label-key" in init.refusal(unlabelled, *flags)
    (found,) = init(unlabelled, *flags, "--label-key", "case").labels
    assert found.key == {"transaction_id": ["case"]}


def test_an_unclear_outcome_is_not_guessed(init, unlabelled, payments):
    flags = feed("all.csv", transaction_id=payments.transaction_id, y=payments.is_fraud)
    assert "--label-outcome" in init.refusal(unlabelled, *flags)
    assert init(unlabelled, *flags, "--label-outcome", "y").labels[0].label == "y"


def test_an_unknown_reason_is_not_guessed(init, unlabelled, reports):
    reason = cycle(reports, "fraud", "Code Z")
    flags = feed("cb.csv", transaction_id=reports.transaction_id, reason=reason)
    init(unlabelled, *flags)
    assert "'code z'. Their labels wait" in init.output
    assert list(init.read()[1].is_unknown[:2]) == [False, True]
    shutil.rmtree(init.project)
    (found,) = init(unlabelled, *flags, "--label-value", "Code Z=ignore").labels
    assert found.values == {"code z": "ignore"}


def test_a_feed_of_nothing_but_unknown_reasons_stops_init(init, unlabelled, reports):
    reason = cycle(reports, "q", "z")
    init.refusal(unlabelled, *feed("cb.csv", transaction_id=reports.transaction_id, reason=reason))
    init.follow(q="fraud", z="ignore")
    assert list(init.read()[1].is_fraud[:2]) == [True, None]


@pytest.mark.parametrize(
    ("column", "meanings"),
    [
        (
            "reason",
            {
                "10.4 Other Fraud - Card Absent Environment": True,
                "13.4 Counterfeit Merchandise": None,
            },
        ),
        (
            "reason_code",
            dict.fromkeys(["10.4", "4540", "FR2", "7030", "7010", "F29 Card Not Present"], True),
        ),
        (
            "reason",
            {"fraud": True}
            | dict.fromkeys(
                ["product_unsatisfactory", "transaction_amount_differs", "invalid_account"]
            ),
        ),
        (
            "reason",
            {"fraudulent": True}
            | dict.fromkeys(
                ["bank_cannot_process", "insufficient_funds", "noncompliant", "check_returned"]
            ),
        ),
        ("motivo", {"4837": True, "4853": None}),
        ("some_code", {"10.4": True, "13.1": None}),
    ],
)
def test_reason_codes_need_no_flags(init, unlabelled, reports, column, meanings):
    reasons = {column: cycle(reports, *meanings)}
    init(unlabelled, *feed("cb.csv", transaction_id=reports.transaction_id, **reasons))
    read = init.read()[1]
    assert list(read.is_fraud[: len(meanings)]) == list(meanings.values())
    assert not read.is_unknown.any()


def test_a_verdict_that_only_speaks_of_fraud_is_none(init, unlabelled, reports):
    verdict = cycle(reports, "confirmed fraud", "fraud ruled out", "fraud not confirmed")
    flags = feed("v.csv", transaction_id=reports.transaction_id, verdict=verdict)
    assert "mean: 'fraud not confirmed'." in init.refusal(unlabelled, *flags)
    init.follow(**{"fraud not confirmed": "ignore"})
    assert list(init.read()[1].is_fraud[:3]) == [True, False, None]


def test_the_column_that_a_feed_matches_becomes_the_id(init, unlabelled, reports):
    rows = unlabelled.rename(columns={"transaction_id": "beleg"})
    rows = rows.assign(lauf=numbered("L", rows.beleg))
    settings = init(rows, *feed("cb.csv", fall=reports.transaction_id))
    assert (settings.id, settings.labels[0].key) == ("beleg", {"transaction_id": ["fall"]})


def test_a_key_needs_an_id_to_match(init, unlabelled, reports):
    rows = unlabelled.drop(columns="transaction_id").assign(n7=np.arange(len(unlabelled))[::-1])
    flags = feed("cb.csv", case=reports.index * 3)
    assert "--id COL" in init.refusal(rows, *flags)
    assert "--id COL" in init.refusal(rows, *flags, "--label-key", "case")
    init(rows, *flags, "--label-key", "case", "--id", "n7")
    loaded, read = init.read()
    assert read.transaction_id.isin(loaded.transaction_id).all()


def test_a_well_named_key_that_matches_nothing_stops_init(init, unlabelled, reports):
    flags = feed("cb.csv", transaction_id="x" + reports.transaction_id)
    assert "--expression" in init.refusal(unlabelled, *flags)
    init(
        unlabelled,
        *flags,
        "--expression",
        "theirs='x' || transaction_id",
        "--label-key",
        "theirs=transaction_id",
    )
    loaded, read = init.read()
    assert read.keep_theirs.isin(loaded.keep_theirs).all()


def test_payments_and_chargebacks_on_two_sheets(init, unlabelled, reports):
    with pd.ExcelWriter("book.xlsx") as book:
        unlabelled.to_excel(book, sheet_name="paid", index=False)
        reports[["transaction_id", "reported_at"]].to_excel(book, sheet_name="back", index=False)
    message = init.refusal("book.xlsx")
    assert all(word in message for word in ("'paid'", "'back'", "--table"))
    flags = ("--table", "paid", "--labels", "book.xlsx")
    assert "--label-table" in init.refusal("book.xlsx", *flags)
    init("book.xlsx", *flags, "--label-table", "back")
    assert list(map(len, init.read())) == [len(unlabelled), len(reports)]


def test_a_feed_among_the_transactions_files_is_refused(init, unlabelled, reports):
    unlabelled.to_csv("payments.csv", index=False)
    flags = feed("cb.csv", transaction_id=reports.transaction_id)
    assert "cb.csv is both in *.csv and in cb.csv" in init.refusal("*.csv", *flags)


def test_a_leak_is_found_against_a_feed(init, payments, reports):
    rows = payments.rename(columns={"is_fraud": "blocked"})
    flags = feed("cb.csv", transaction_id=reports.transaction_id)
    assert "--exclude blocked" in init.refusal(rows, *flags)


@pytest.mark.parametrize(
    ("meaning", "values"),
    [
        ("fraud", ["10.4", "4837", "UNAUTHORISED", "Confirmed Fraud", "ja"]),
        ("genuine", ["Not fraud", "non-fraudulent", "False Positive", "confirmed legit"]),
        ("ignore", ["13.1", "4853", "friendly fraud", "subscription_canceled"]),
        (None, ["lost", "won", "approved", "2", "not legit", "illegitimate"]),
        (None, ["fraud not confirmed", "no fraud found yet", "late delivery", "stolen goods"]),
    ],
)
def test_what_values_mean(meaning, values):
    found = [proposed_label(value) or reason_of(value) for value in values]
    assert found == [meaning] * len(values)


def test_a_reference_with_spaces_ties_a_feed_to_its_payments(init, unlabelled, reports):
    rows = unlabelled.rename(columns={"transaction_id": "Order Ref"})
    rows["Order Ref"] = "ORD/2026 " + rows["Order Ref"].astype(str)
    named = {"Order Ref": "ORD/2026 " + reports.transaction_id.astype(str)}
    settings = init(rows, *feed("chargebacks.csv", **named))
    assert settings.id == "Order Ref"
    assert settings.labels[0].key == {"transaction_id": ["Order Ref"]}
