"""Words, reasons, bins, rings and rules, without dbt."""

import numpy as np
import pandas as pd
import pytest

from fraudhouse.alerts.habits import Habits
from fraudhouse.alerts.reasons import Attribution, Explainer
from fraudhouse.alerts.rings import rings_of
from fraudhouse.alerts.rules import check_rules
from fraudhouse.detectors import detector_class
from fraudhouse.errors import FraudhouseError
from fraudhouse.features.wording import wording_of
from fraudhouse.graph.rows import Rows
from fraudhouse.learning.profile import Spread, profile_of, read_profile, write_profile
from fraudhouse.settings import parse_settings
from fraudhouse.settings.sources import slug

ROLES = {
    "time": ["t"],
    "amount": "a",
    "label": "l",
    "entities": {"card": ["c"], "merchant": ["m"], "ip_address": ["i"]},
    "numeric": ["Miles {0}"],
    "categorical": ["Shop type"],
    "effort": 0.2,
}
SETTINGS = parse_settings(ROLES)
MILES, SHOP = f"num__{slug('Miles {0}')}", slug("Shop type")
ROW = {"card_id": "a", "merchant_id": None, "ip_address_id": "b", "currency": None, "row_id": 0}
ROW[f"cat_{SHOP}"] = "{toys}"


@pytest.mark.parametrize(
    ("feature", "value", "usual", "words"),
    [
        (
            "seen__card__count_1h",
            7,
            [0, 0, 1],
            "7 earlier payments on this card in the last hour;"
            " across all cards it is usually at most 1",
        ),
        (
            "known__ip_address__frauds_habit",
            1,
            [0, 0, 0],
            "1 fraud reported with this ip address in the last 60 days;"
            " across all cards it is usually 0",
        ),
        (
            "seen__card__since_last",
            np.nan,
            None,
            "The first payment on this card in the last 60 days",
        ),
        ("seen__merchant__count_7d", np.nan, None, "No merchant is given"),
        (
            MILES,
            1234.5,
            [1, 2, 30],
            "Miles {0} is 1,234; across all cards it is usually at most 30",
        ),
        (f"cat__{SHOP}", 5, [5, 5, 5], 'Shop type is "{toys}"'),
        ("row__hour", 3.5, [8, 12, 20], "Made at 03:30 UTC"),
        (
            "near__card__gap_2",
            300,
            None,
            "The second-last payment on this card was 5 minutes earlier",
        ),
    ],
)
def test_a_value_is_told_with_its_figures(feature, value, usual, words):
    assert wording_of(feature, SETTINGS).sentence(value, usual, ROW) == words


@pytest.mark.parametrize(
    ("node", "feature", "value", "words"),
    [
        (17, "row__amount", 900, "The amount is 900.00; this card usually pays about 40.00"),
        (17, MILES, 700, "Miles {0} is 700; on this card it is usually about 8"),
        (17, "seen__card__count_1h", 9, "in the last hour; this card usually has 0"),
        (17, "seen__card__since_last", 1, "1 second earlier; this card usually waits about 3 days"),
        (17, "seen__ip_address__count_1h", 9, "hour; across all cards it is usually at most 3"),
        (3, "row__amount", 40, "The amount is 40.00; across all cards it is usually at most 3.00"),
    ],
)
def test_usually_is_the_cards_own_habit_before_the_burst_if_it_has_one(node, feature, value, words):
    payments = {
        "node": range(18),
        "card_key": [1] * 18,
        "occurred_second": [day * 86_400 for day in range(0, 24, 3)]
        + [*range(2_000_000, 2_000_010)],
        "spend": [40] * 8 + [900] * 10,
        MILES.replace("__", "_", 1): [8.0] * 8 + [700.0] * 10,
        "currency": [0] * 18,
        "is_approved": [True] * 18,
    }
    habit = Habits(lambda name: np.array(payments[name]), SETTINGS).usual(node, feature)
    assert wording_of(feature, SETTINGS).sentence(value, [1, 2, 3], ROW, habit).endswith(words)


def test_an_amount_with_a_currency_is_not_set_beside_a_mixture_of_them():
    told = wording_of("row__amount", SETTINGS).sentence(9000, [1, 2, 3], ROW | {"currency": "JPY"})
    assert told == "The amount is 9,000.00 JPY"


@pytest.mark.parametrize(
    ("method", "exact", "basis"),
    [
        ("xgboost", True, "shap"),
        ("xgboost", False, "approximate_shap"),
        ("catboost", True, "shap"),
        ("catboost", False, "approximate_shap"),
        ("logistic_regression", True, "occlusion"),
    ],
)
def test_the_top_reason_is_the_planted_cause(method, exact, basis):
    columns = ("seen__card__count_1h", MILES, "row__amount", "row__hour")
    features = np.random.default_rng(0).uniform(0, 3, (3000, 4)).astype(np.float32)
    cause = np.arange(3000) % 30
    features[cause == 0, 0] += 10
    features[cause == 1, 1] += 10
    label = (cause < 2).astype(np.int8)
    rows = Rows(columns, features, np.arange(3000.0), None, label, np.ones(3000, np.float32))
    detector = detector_class(method)(SETTINGS).fit(*rows.split(0.2))
    profile = read_profile(write_profile(profile_of(rows, detector.score(rows).risk)))

    explainer, frauds = Explainer(detector, profile, SETTINGS), rows.take(cause < 2)
    reasons = pd.DataFrame(explainer.reasons(frauds, [ROW] * 200, exact=exact))
    alone = explainer.reasons(frauds.take(slice(1)), [ROW], exact=exact)
    assert [reason["reason"] for reason in alone] == reasons.reason[: len(alone)].tolist()
    assert reasons[reasons.reason_rank == 1].feature.tolist() == list(columns[:2]) * 100
    assert set(reasons.basis) == {basis}


def test_the_first_reason_is_of_the_subject_that_weighs_most_and_is_not_its_vaguest():
    address = ("since_first", "count_1h", "other_cards")
    columns = (MILES, *(f"seen__ip_address__{measure}" for measure in address))
    usual = Rows(columns, np.zeros((50, 4), np.float32), np.zeros(50))
    odd = Rows(columns, np.float32([[9, 9, 9, 9], [9, 9, 9, 9], [9, 9, 9, 0]]), np.zeros(3))
    found = Attribution(
        odd, np.array([[1, 0.8, 0.4, 0.3], [2, 0.8, 0.4, 0.3], [1, 0.8, 0.4, 0]]), "shap"
    )
    reasons = Explainer(None, profile_of(usual, np.zeros(50)), SETTINGS).tell(found, [ROW] * 3)
    told = [columns.index(reason["feature"]) for reason in reasons]
    # In the last row no other card has used the address, so all that it shows is that it is new.
    assert told == [*(2, 0, 1, 3), *(0, 1, 2, 3), *(1, 0, 2)]


@pytest.mark.parametrize(
    ("gap", "other_cards", "first"),
    [
        (60, 0, "seen__card__since_last"),
        (5000, 0, "seen__ip_address__since_first"),
        (60, 5, "seen__ip_address__count_1h"),
    ],
)
def test_an_unshared_address_counts_for_its_card_only_in_a_burst(gap, other_cards, first):
    address = ("since_first", "count_1h", "other_cards", "mean_1h")
    columns = ("seen__card__since_last", *(f"seen__ip_address__{measure}" for measure in address))
    usual = np.zeros((50, 5), np.float32)
    usual[:, :2] = np.geomspace(3600, 1e6, 50)[:, None]
    profile = profile_of(Rows(columns, usual, np.zeros(50)), np.zeros(50))
    odd = Rows(columns, np.float32([[gap, gap, 3, other_cards, 1]]), np.zeros(1))
    found = Attribution(odd, np.array([[0.3, 0.5, 0.4, 0.1, 0.9]]), "shap")
    assert next(Explainer(None, profile, SETTINGS).tell(found, [ROW]))["feature"] == first


@pytest.mark.parametrize("is_category", [False, True])
def test_a_constant_that_falls_rises_or_goes_missing_leaves_its_bin(is_category):
    spread = Spread.of(np.full(100, 5.1, np.float32), is_category)
    same, *others = spread.bins(np.float32([5.1, 4, 6, np.nan]))
    assert spread.shares[same] > 0.95
    assert same not in others


def rings(identifiers):
    ties = pd.DataFrame(
        ("device", name, len(cards), f"card {card}", f"t{card:04}")
        for name, cards in identifiers.items()
        for card in cards
    ).set_axis(["entity", "identifier", "identifier_cards", "card_id", "suspect"], axis=1)
    return {row["identifier"]: row["ring_id"] for row in rings_of(ties).to_pylist()}


def test_identifiers_that_share_a_card_are_one_ring_and_a_pair_is_none():
    found = rings({"a": [1, 2], "b": [2, 3], "pair": [4, 5], "c": [6, 7, 8]})
    assert found == {"a": "R-t0001", "b": "R-t0001", "c": "R-t0006"}


def test_a_chain_too_long_for_a_ring_is_cut_at_its_busiest_identifiers():
    chain = {f"busy {start}": range(start, start + 21) for start in range(0, 400, 20)}
    assert rings(chain | {"own": [5, 6, 7]}) == {"own": "R-t0005"}


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("is_fraud", "cannot read `is_fraud`"),
        ('merchant_id = "Shop"', "single quotes"),
        ("amount", "true or false"),
        ("amount >", "rules.mine"),
        ("amount > 'much'", "rules.mine"),
        ("amount > (select 1)", "one expression"),
        ("random() < 0.5", "row alone"),
    ],
)
def test_a_rule_that_cannot_run_is_refused_by_name(condition, cause):
    with pytest.raises(FraudhouseError, match=cause):
        check_rules(parse_settings(ROLES | {"rules": [{"name": "mine", "when": condition}]}))


@pytest.mark.parametrize(
    "condition",
    [
        '"shop TYPE" like \'%x\' and "Miles {0}" > 1',
        "hour(occurred_at) < 5 and not is_alert and fraud_probability > 0.1",
        "cast(merchant_id as integer) between 3 and 5",
    ],
)
def test_a_sound_rule_is_accepted(condition):
    settings = parse_settings(ROLES | {"rules": [{"name": "mine", "when": condition}]})
    check_rules(settings)
    assert settings.rules


@pytest.mark.parametrize(
    ("settings", "since", "cause"),
    [({"time": []}, "2026-03-01", "needs the time"), ({}, 20260301, "year-month-day")],
)
def test_a_rules_date_that_cannot_apply_is_refused(settings, since, cause):
    rule = {"name": "mine", "when": "true", "since": since}
    with pytest.raises(FraudhouseError, match=cause):
        check_rules(parse_settings(ROLES | settings | {"rules": [rule]}))
