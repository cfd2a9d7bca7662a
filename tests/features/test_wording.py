"""Titles and sentences that must read rightly on their own."""

import pytest

from fraudhouse.features.wording import wording_of
from fraudhouse.settings import parse_settings

SETTINGS = parse_settings(
    {"time": ["at"], "amount": "total", "currency": "cur", "categorical": ["land"]}
    | {"entities": {"card": ["pan"]}}
)
ROW = {"card_id": "a", "cat_land": "RO", "currency": "EUR"}


def test_a_neighbours_title_says_which_payment_it_is_about():
    kinds = ("near__card__gap", "near__card__amount", "near__card__hour", "cat__near__category")
    titles = [wording_of(f"{kind}_{n}", SETTINGS).title for kind in kinds for n in (1, 2, 3, 4)]
    assert len(set(titles)) == len(titles)
    assert titles[1] == "Time since the second-last payment on this card"


@pytest.mark.parametrize(
    ("feature", "value", "words"),
    [
        (
            "seen__category__count__land",
            7,
            '7 payments in EUR with land "RO" in the last 60 days;'
            " for other payments' land it is usually at least 199",
        ),
        ("seen__card__amount_to_habit", 0.0189, "The amount is 1.89% of the average on this card"),
        ("seen__card__amount_to_habit", 2.5, "The amount is 2.5 times the average on this card"),
    ],
)
def test_a_sentence_says_what_was_counted_and_compared(feature, value, words):
    assert wording_of(feature, SETTINGS).sentence(value, [199, 300, 600], ROW) == words
