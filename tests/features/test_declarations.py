"""What declarations are refused and why, and the built-in ones' file, without dbt."""

import math
import re

import duckdb
import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.features import built_in, catalogue
from fraudhouse.features.catalogue import features_of
from fraudhouse.features.keys import key_behind
from fraudhouse.features.wording import wording_of
from fraudhouse.settings import parse_settings
from scripts.feature_sql import features_sql

ROLES = {
    "time": ["at"],
    "amount": "total",
    "currency": "cur",
    "status": "Result",
    "label": "Chargeback",
    "entities": {"card": ["pan"], "merchant": ["shop"]},
    "numeric": ["lat", "day"],
    "categorical": ["land"],
    "keep": ["lon", "Result", "Chargeback"],
    "latitude": "lat",
    "longitude": "lon",
    "country": "land",
}
COUNT = {"aggregate": "count", "per": "card"}


def declare(roles=ROLES, **features):
    return parse_settings(roles | {"features": features})


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({}, "either an `aggregate` or a `formula`"),
        ({"aggregate": "median", "per": "card"}, "'stddev'"),
        ({"aggregate": "count"}, "per: card"),
        ({"aggregate": "sum", "per": "card"}, "needs a column"),
        ({"aggregate": "sum", "per": "card", "of": "land"}, "needs a number"),
        ({"formula": "1", "per": "card"}, "takes no"),
        (COUNT | {"windw": "1h"}, "Did you mean `window`"),
        (COUNT | {"window": 10}, "a whole number and a unit"),
        (COUNT | {"window": "0m"}, "a whole number and a unit"),
        (COUNT | {"window": "61d"}, "longer than `lookback_days`"),
        (COUNT | {"per": "device"}, "no column `device`"),
        (COUNT | {"per": "currency"}, "besides the currency"),
        (COUNT | {"per": ["card", "status"]}, "known only after the attempt"),
        (COUNT | {"per": "Result"}, "known only after the attempt"),
        (COUNT | {"of": "chargeback"}, "tells the label"),
        (COUNT | {"where": "is_fraud"}, "tells the label"),
        (COUNT | {"where": "Chargeback = '1'"}, "tells the label"),
        (COUNT | {"where": "amount"}, "true or false"),
        (COUNT | {"where": "amount > 'much'"}, "much"),
        (COUNT | {"where": 'land = "DE"'}, "single quotes"),
        (COUNT | {"where": "card_id = '4111 1111 1111 1111'"}, "holds a card number"),
        ({"formula": "status = 'declined'"}, "known only after the attempt"),
        ({"formula": "result = 'Refused'"}, "known only after the attempt"),
        ({"formula": "is_fraud"}, "tells the label"),
        ({"formula": "fraud_probability"}, "no column"),
        ({"formula": "amount +"}, "syntax"),
        ({"formula": "land"}, "must give a number"),
        ({"formula": "lead(amount) over ()"}, "one expression"),
        ({"formula": "avg(amount)"}, "row alone"),
        ({"formula": "random()"}, "row alone"),
        ({"formula": "mine + 1"}, "depends on itself"),
    ],
)
def test_a_bad_feature_is_refused_with_its_name_and_the_cause(declared, cause):
    with pytest.raises(FraudhouseError, match=rf"(?s)`features\.mine.*{re.escape(cause)}") as error:
        features_of(declare(mine=declared))
    assert "4111" not in str(error.value)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"features": {"amount": COUNT}}, "has that name already"),
        ({"features": {"land": COUNT}}, "has that name already"),
        ({"features": {"My count": COUNT}}, "cannot name a feature"),
        ({"features": {f"f{n}": COUNT for n in range(51)}}, "the limit is 50"),
        ({"features": {"n": COUNT}, "time": []}, "needs a `time` role"),
        ({"features": {"n": COUNT | {"over": "frauds"}}, "label": None}, "needs labels"),
        ({"longitude": None}, "or neither"),
        ({"country": "elsewhere"}, "in `categorical` or `keep`"),
        (
            {
                "features": {f"f{n}": {"formula": f"f{n + 1} + f{n + 1}"} for n in range(20)}
                | {"f20": COUNT}
            },
            "Shorten it",
        ),
    ],
)
def test_limits_and_missing_roles_are_named(settings, cause):
    with pytest.raises(FraudhouseError, match=cause):
        features_of(parse_settings(ROLES | settings))


def test_a_formula_has_the_kind_of_what_it_reads():
    settings = declare(
        double={"formula": "2 * amount"},
        busy={"formula": "seen__card__count_1h > day"},
        risky={"formula": "busy + known__merchant__frauds_7d"},
    )
    own = [name for name, feature in features_of(settings).items() if feature.own_name]
    assert own == ["row___double", "seen___busy", "known___risky"]


def test_a_users_feature_is_told_by_its_description_or_its_declaration():
    settings = declare(
        tries=COUNT | {"window": "10m", "where": "land <> '{x}'"},
        jump={"formula": "amount / 2", "description": "Half the {amount}"},
    )
    told = [
        wording_of(name, settings).sentence(7, None, {"currency": None})
        for name in ("seen___tries", "row___jump")
    ]
    assert told == [
        "The number of earlier payments on this card in the last 10 minutes where land <> '{x}': 7",
        "Half the {amount}: 7",
    ]


def test_with_every_role_each_entry_gives_a_feature_with_words():
    settings = declare()
    for pattern in built_in.entries():
        name = re.sub(r"{\w+}", ".+", pattern)
        assert any(re.fullmatch(name, feature) for feature in features_of(settings)), pattern
    for feature in features_of(settings):
        wording = wording_of(feature, settings)
        for value in (0, 1, 5, float("nan")):
            told = wording.sentence(value, [0, 1, 2], {"currency": None, wording.about: "x"})
            assert not re.search(r"_|None|[{}]|\d to \d", f"{wording.title} {told}"), told


@pytest.mark.parametrize("key", [("card_key", "num_a__b", "amount"), ("num_a", "start_of_num_b")])
def test_the_name_of_a_found_keys_feature_tells_its_key(key):
    settings = parse_settings(ROLES | {"numeric": ["lat", "a", "b", "a__b"]})
    for each in (key, key[:1] if key[0] == "num_a" else key[1:2]):
        names = features_of(settings, [each]).keys() - features_of(settings)
        assert names and {key_behind(name, settings) for name in names} == {each}


def test_the_features_of_found_keys_have_words():
    settings = parse_settings(ROLES | {"numeric": ["lat", "bank"]})
    told = [
        wording_of(name, settings).sentence(2, None, {"currency": None})
        for name in (
            "known__same__card_key__amount__num_bank__frauds_habit",
            "seen__category__count__same__num_bank",
        )
    ]
    assert told == [
        "2 frauds reported with the same card, amount and bank in the last 60 days",
        "2 payments with this bank in the last 60 days",
    ]


@pytest.mark.parametrize(
    ("hour", "period"),
    [(2.8, "21:00 and 03:00"), (0, "23:00 and 01:00"), (14.5, "09:00 and 15:00")],
)
def test_a_neighbours_hour_is_told_as_a_time_of_day(hour, period):
    wording = wording_of("near__card__hour_3", declare())
    told = wording.sentence(math.cos(hour * math.pi / 12), None, {"card_id": "a"})
    assert told == f"The third-last payment on this card was made between {period} UTC"


def test_a_built_in_feature_is_one_entry(monkeypatch):
    entry = {
        "aggregate": "min",
        "of": "spend",
        "per": "{entity}",
        "windows": ["1h"],
        "topic": "{subject} spending",
        "title": "The smallest payment {here} in {span}",
    }
    monkeypatch.setattr(built_in, "entries", lambda: {"seen__{entity}__min_{span}": entry})
    monkeypatch.setattr(catalogue, "_features_of", catalogue._features_of.__wrapped__)
    settings = parse_settings({"time": ["at"], "amount": "total", "entities": {"card": ["pan"]}})
    database = duckdb.connect()
    database.execute(
        "create table fh_window as select *, 1 as card_key, null as currency, true as is_target"
        " from (values (1, 0, 9), (2, 5, 4), (3, 9, 7)) as given (node, occurred_second, spend)"
    )
    computed = database.sql(features_sql(features_of(settings).values(), "duckdb"))
    assert computed.select("seen__card__min_1h").fetchall() == [(None,), (9,), (4,)]
    told = wording_of("seen__card__min_1h", settings).title
    assert told == "The smallest payment on this card in the last hour"
