"""The presets' files and the processors' exports need no flags."""

import shutil

import numpy as np
import pyarrow as pa
import pytest

from fraudhouse.load.expressions import Expression
from fraudhouse.settings import Settings
from tests.init import layouts
from tests.init.layouts import COMPONENTS

EXPECTED = {
    "ulb": {
        "time": ["Time"],
        "time_unit": "seconds",
        "amount": "Amount",
        "label": "Class",
        "numeric": COMPONENTS,
        "label_delay_days": 0,
    },
    "ulb_2023": {
        "id": "id",
        "amount": "Amount",
        "label": "Class",
        "numeric": COMPONENTS,
        "label_delay_days": 0,
    },
    "handbook": {
        "id": "TRANSACTION_ID",
        "time": ["TX_DATETIME"],
        "amount": "TX_AMOUNT",
        "label": "TX_FRAUD",
        "entities": {"card": ["CUSTOMER_ID"], "terminal": ["TERMINAL_ID"]},
        "label_delay_days": 7,
    },
    "sparkov": {
        "id": "trans_num",
        "time": ["trans_date_trans_time"],
        "amount": "amt",
        "label": "is_fraud",
        "entities": {"card": ["cc_num"], "merchant": ["merchant"]},
        "numeric": ["city_pop", "age", "distance_km"],
        "categorical": ["category", "gender"],
        "label_delay_days": 7,
    },
    "stripe": {
        "id": "id",
        "time": ["Created date (UTC)"],
        "amount": "Amount",
        "currency": "Currency",
        "status": "Status",
        "entities": {"card": ["Card Fingerprint"], "customer": ["Customer ID"]},
        "categorical": ["Card Address Country", "Card AVS Line1 Status", "Card Brand"],
        "label_delay_days": 9,
    },
    "adyen": {
        "id": "Psp Reference",
        "time": ["Creation Date"],
        "timezone": "Europe/Berlin",
        "amount": "Amount",
        "currency": "Currency",
        "incumbent": "Risk Scoring",
        "entities": {
            "card": ["Alias"],
            "merchant": ["Merchant Account"],
            "customer": ["Shopper Reference"],
            "ip": ["Shopper IP"],
        },
        "categorical": [
            "Payment Method",
            "Shopper Interaction",
            "Shopper Country",
            "Issuer Id",
            "CVC2 Response",
        ],
    },
    "braintree": {
        "id": "Transaction ID",
        "time": ["Created Datetime"],
        "time_format": "month_first",
        "timezone": "America/Chicago",
        "amount": "amount_asked",
        "status": "attempt_status",
        "currency": "Currency ISO Code",
        "entities": {"card": ["Credit Card Number"], "customer": ["Customer ID"]},
        "categorical": [
            "Card Type",
            "AVS Postal Code Response Code",
        ],
    },
    "paypal": {
        "id": "Transaction ID",
        "time": ["Date", "Time"],
        "time_format": "day_first",
        "timezone": "Europe/Berlin",
        "amount": "Gross",
        "currency": "Currency",
        "status": "attempt_status",
        "entities": {"customer": ["payer"]},
        "categorical": ["Type", "Country"],
    },
    "square": {
        "id": "Transaction ID",
        "time": ["Date", "Time"],
        "timezone": "America/Los_Angeles",
        "amount": "Card",
        "entities": {
            "card": ["PAN Suffix", "Card Brand"],
            "merchant": ["Location"],
            "customer": ["Customer ID"],
        },
        "numeric": ["Gross Sales", "Tip", "Total Collected"],
        "categorical": ["Card Brand", "Card Entry Methods"],
    },
}


def roles(settings):
    return settings.model_dump(
        exclude={"transactions", "labels", "expressions", "status_values", "where"},
        exclude_defaults=True,
    )


def computed(settings, name, rows):
    expression = Expression(name, settings.expressions[name])
    inputs = {
        column: pa.array(rows[column].astype(str), pa.string()) for column in expression.inputs
    }
    return expression.evaluate(inputs, len(rows)).to_pylist()


@pytest.mark.parametrize("layout", EXPECTED)
def test_the_roles_are_right_with_no_flags(init, payments, layout):
    settings = init(getattr(layouts, layout)(payments))
    assert roles(settings) == EXPECTED[layout]
    assert settings.transactions.decimal_mark == ("," if layout == "paypal" else ".")


def test_ieee_cis_joins_the_identity_file_beside_it(init, payments):
    rows = layouts.ieee_transaction(payments)
    rows.to_csv("test_transaction.csv", index=False)
    layouts.ieee_identity(payments).to_csv("test_identity.csv", index=False)
    settings = init("test_transaction.csv", "--preset", "ieee_cis")
    assert settings.transactions.join.path.endswith("/test_identity.csv")
    assert (settings.entities, settings.expressions) == ({"card": ["card1", "addr1"]}, {})
    assert {"id-01", "card1", "D1", "V339"} <= set(settings.numeric)
    assert {"id-12", "card4", "M1", "DeviceInfo", "P_emaildomain"} <= set(settings.categorical)
    assert not set(settings.numeric) & set(settings.categorical)


def test_the_short_parts_of_a_card_are_modelled_too(init, payments):
    rows = layouts.ieee_transaction(payments)
    flags = ["--preset", "none", "--entity", "card=card1+addr1", "--time-unit", "seconds"]
    assert {"card1", "addr1"} <= set(init(rows, *flags).numeric)
    shutil.rmtree(init.project)
    expiring = rows.assign(addr1=np.resize([127, 1129, 630], len(rows)))
    assert "addr1" not in init(expiring, *flags).numeric
    shutil.rmtree(init.project)
    halves = rows.assign(card1=rows.card1 + 41_000_000, addr1=rows.addr1 + 52_000_000)
    settings = init(halves, *flags)
    assert not {"card1", "addr1"} & {*settings.numeric, *settings.categorical}


def test_a_folder_of_ieee_cis_files_is_told_apart(init, payments):
    init.project.mkdir()
    layouts.ieee_transaction(payments).to_csv("project/train_transaction.csv", index=False)
    layouts.ieee_identity(payments).to_csv("project/train_identity.csv", index=False)
    source = init("project").transactions
    assert (source.path, source.join.path) == ("*_transaction.*", "*_identity.*")


def test_without_its_preset_sparkov_gets_the_same_main_roles(init, payments):
    found = roles(init(layouts.sparkov(payments), "--preset", "none"))
    for role in ("id", "time", "amount", "label", "entities"):
        assert found[role] == EXPECTED["sparkov"][role]


def test_a_preset_does_without_the_columns_and_files_that_are_missing(init, payments):
    settings = init(layouts.ieee_transaction(payments).drop(columns=["D1", "isFraud"]))
    assert list(settings.entities) == ["card"]
    assert (settings.label, settings.expressions, settings.transactions.join) == (None, {}, None)


def test_sparkovs_age_and_distance(init, payments):
    rows = layouts.sparkov(payments)
    settings = init(rows)
    assert computed(settings, "age", rows[:2]) == [35, 45]
    # A degree of longitude at 60 degrees north, and a degree of latitude.
    assert computed(settings, "distance_km", rows[:2]) == pytest.approx([55.6, 111.2], abs=0.1)


def test_flags_overrule_a_preset(init, payments):
    flags = ["--exclude", "dob", "--keep", "GENDER", "--feature", "state"]
    flags += ["--entity", "card=first+last", "--label-delay-days", "21"]
    settings = init(layouts.sparkov(payments), "--preset", "sparkov", *flags)
    assert settings.entities == {"card": ["first", "last"], "merchant": ["merchant"]}
    assert (settings.numeric, settings.keep) == (["city_pop", "distance_km"], ["gender"])
    assert (settings.categorical, settings.label_delay_days) == (["state", "category"], 21)


def test_a_preset_sets_nothing_of_the_model(init, payments):
    settings = init(layouts.handbook(payments), "--preset", "handbook")
    assert (settings.method, settings.graph) == (Settings().method, Settings().graph)


def test_a_preset_for_another_file_is_refused(init, payments):
    assert "lacks columns of the preset ulb: v1" in init.refusal(payments, "--preset", "ulb")


def test_a_presets_file_is_still_searched_for_leaks(init, payments):
    rows = layouts.ulb(payments).assign(note=payments.is_fraud.map({True: "x", False: "y"}))
    assert "--exclude note" in init.refusal(rows)


def test_without_its_preset_the_handbooks_scenario_stops_init(init, payments):
    rows = layouts.handbook(payments)
    assert "--exclude TX_FRAUD_SCENARIO" in init.refusal(rows, "--preset", "none")
    settings = init(rows, "--preset", "none", "--exclude", "TX_FRAUD_SCENARIO")
    assert (settings.time, settings.numeric) == (["TX_DATETIME"], [])


def test_stripes_disputes_become_a_feed(init, payments):
    settings = init(layouts.stripe(payments))
    (feed,) = settings.labels
    assert (feed.path, feed.key) == (settings.transactions.path, {"transaction_id": ["id"]})
    assert (feed.label, feed.reported_at) == ("Dispute Reason", ["Dispute Date (UTC)"])
    reports = init.read()[1].dropna(subset="outcome_text")
    meanings = dict(zip(reports.outcome_text, reports.is_fraud, strict=True))
    assert meanings == {"fraudulent": True, "product_not_received": None}
    assert "let each new export reach back" in init.output
