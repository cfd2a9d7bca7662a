"""The formats and pictures that the report and the analysts' page share."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pytest

from fraudhouse.alerts.habits import Habits
from fraudhouse.monitor.report import cases, formats
from fraudhouse.monitor.report.svg import Scale
from fraudhouse.settings import parse_settings

START = datetime(2024, 1, 1)


def payment(day, amount, **others):
    known = {"currency": "EUR", "status": "approved", "occurred_at": START + timedelta(day)}
    return {"transaction_id": f"t{day}", "amount": amount} | known | others


def test_no_format_misleads_by_rounding():
    shares = [None, 0, 0.004, 0.5, 0.996, 1]
    assert list(map(formats.percent, shares)) == [formats.DASH, "0%", "<1%", "50%", ">99%", "100%"]
    assert formats.percent(0.00001, 2) == "<0.01%"
    assert formats.money(Decimal("-0.001"), "EUR") == "0.00 EUR" and formats.whole(-0.2) == "0"
    assert formats.whole(float("nan")) == formats.DASH


@pytest.mark.parametrize("seed", range(5))
def test_a_scale_holds_its_values_and_has_few_ticks_that_differ(seed):
    draw = random.Random(seed)
    for _ in range(200):
        values = [10 ** draw.uniform(-4, 13) for _ in range(3)]
        for scale in (Scale.up_to(max(values)), Scale.of_decades(values)):
            assert scale.low <= min(values) and max(values) <= scale.high
            assert 2 <= len({words for _, words in scale.ticks}) == len(scale.ticks) <= 5


def test_a_habit_leaves_out_the_burst_and_what_is_later_declined_or_in_another_currency():
    usual = [payment(day, 10 + day) for day in range(11)]
    others = [payment(3, 900, status="declined"), payment(4, 900, currency="JPY")]
    marked, burst, later = payment(20, 900), payment(19.5, 900), payment(25, 900)
    assert cases.habit_before(marked, [*usual, *others, burst, marked, later]) == (11, 15, 19, 11)
    assert cases.habit_before(marked, usual[:4]) is None


@pytest.mark.parametrize("count", range(5, 13))
def test_the_timeline_and_the_reasons_quote_the_same_habit(count):
    settings = parse_settings({"time": ["at"], "amount": "total", "entities": {"card": ["pan"]}})
    days, amounts = [*range(count), 30], random.Random(count).sample(range(1, 999), count + 1)
    columns = dict.fromkeys(("card_key", "currency", "is_approved"), [True] * len(days))
    columns |= {"node": days, "spend": amounts, "occurred_second": [86_400 * x for x in days]}
    told = Habits(lambda name: np.array(columns[name]), settings).usual(30, "row__amount")
    payments = list(map(payment, days, amounts))
    assert cases.habit_before(payments[-1], payments).usual == told


def test_a_timeline_draws_and_names_the_marked_currency_or_else_the_commonest():
    payments = [payment(1, 5), payment(2, 5), payment(3, 5, currency="GBP")]
    assert "In EUR. Not drawn: 1 in other" in cases.timeline(payments)
    assert "In GBP. Not drawn: 2 in other" in cases.timeline(payments, payments[-1])


@pytest.mark.parametrize("seed", range(20))
def test_every_payment_of_a_timeline_is_drawn_inside_it(seed):
    draw = random.Random(seed)
    span, amounts = draw.choice([0.01, 2, 120]), draw.choices([None, 0, -5, 0.01, 30, 1e9], k=3)
    days = sorted(draw.uniform(0, span) for _ in range(draw.randint(1, 30)))
    timeless = {"occurred_at": None} if seed % 5 == 0 else {}
    payments = [payment(day, draw.choice(amounts), **timeless) for day in days]
    marked = draw.choice(payments)
    published = [each for each in payments if seed % 2 or each is not marked]
    chart = ElementTree.fromstring(cases.timeline(published, marked, lambda _, id: f'/"{id}'))
    links = {link.get("href") for link in chart.iter("a")}
    assert links == {'/"' + each["transaction_id"] for each in payments}
    dots = list(chart.iter("circle"))
    assert len(dots) == len(payments) + 1
    assert all(0 < float(x.get("cx")[:-1]) < 100 and 0 <= float(x.get("cy")) <= 130 for x in dots)


def test_a_large_ring_keeps_the_marked_card_and_says_what_it_leaves_out():
    ties = [
        {"card_id": f"c{n}", "card_last4": f"{n:04}", "entity": "device", "frauds": n % 2}
        | {"identifier": f"d{n // 2 + step}"}
        for n in range(100)
        for step in (0, 1)
    ]
    words = list(ElementTree.fromstring(cases.ring(ties, "c99")).itertext())
    assert {"Card 0099", "d49", "d50", "This card"} <= set(words)
    assert "Drawn: the latest 14 of 100 cards, and 10 of 51 identifiers" in words
