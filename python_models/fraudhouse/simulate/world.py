"""The cards and merchants of a simulation, and the habits that tie them together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

HOUR = 3_600
DAY = 86_400
NO_DEVICE = -1
FAVOURITES = 8
PAYMENTS_PER_CARD_DAY = 1 / 3


class Category(NamedTuple):
    name: str
    trade: str
    share: float
    typical_amount: float
    online_share: float
    resale: float  # How much more often than everyday shopping a spree or a thief goes there.


CATEGORIES = (
    Category("grocery", "Market", 0.20, 34, 0.1, 0.5),
    Category("dining", "Kitchen", 0.18, 21, 0.2, 0.4),
    Category("fuel", "Fuel", 0.09, 42, 0.0, 0.7),
    Category("transport", "Rides", 0.07, 11, 0.7, 0.5),
    Category("health", "Pharmacy", 0.06, 24, 0.2, 0.5),
    Category("home", "Home", 0.08, 58, 0.4, 1.2),
    Category("clothing", "Outfitters", 0.10, 62, 0.5, 2.0),
    Category("electronics", "Electronics", 0.06, 120, 0.7, 3.0),
    Category("travel", "Travel", 0.04, 190, 0.9, 2.0),
    Category("gifts", "Gifts", 0.04, 45, 0.6, 2.5),
    Category("digital", "Digital", 0.08, 6, 1.0, 1.0),
)
DIGITAL = len(CATEGORIES) - 1


class Lottery:
    """Draws indexes in proportion to their weights."""

    def __init__(self, weights: np.ndarray) -> None:
        self.shares = weights / weights.sum()
        self._bounds = np.cumsum(self.shares)[:-1]

    def draw(self, rng: Generator, count: int) -> np.ndarray:
        return np.searchsorted(self._bounds, rng.random(count), side="right")


@dataclass(frozen=True)
class Merchants:
    category: np.ndarray
    typical_amount: np.ndarray
    is_online: np.ndarray
    anywhere: Lottery
    in_store: Lottery
    resale_in_store: Lottery
    resale_online: Lottery
    digital: Lottery


@dataclass(frozen=True)
class Cards:
    active: Lottery
    spending: np.ndarray  # A factor on the merchant's typical amount.
    usual_hour: np.ndarray
    usual_distance: np.ndarray
    household: np.ndarray
    favourites: np.ndarray  # [cards, FAVOURITES] merchants.

    def __len__(self) -> int:
        return len(self.spending)


@dataclass(frozen=True)
class World:
    cards: Cards
    merchants: Merchants


def make_world(rng: Generator, rows: int, days: int) -> World:
    card_count = max(150, round(rows / max(days, 30) / PAYMENTS_PER_CARD_DAY))
    merchants = _make_merchants(rng, max(60, card_count // 5))
    favourites = merchants.anywhere.draw(rng, card_count * FAVOURITES).astype(np.int32)
    cards = Cards(
        active=Lottery(rng.lognormal(0, 0.6, card_count)),
        spending=rng.lognormal(0, 0.45, card_count),
        usual_hour=np.where(rng.random(card_count) < 0.1, 23, rng.normal(15, 2.5, card_count)),
        usual_distance=rng.lognormal(1.6, 0.7, card_count),
        household=np.cumsum(rng.random(card_count) < 0.55),
        favourites=favourites.reshape(card_count, FAVOURITES),
    )
    return World(cards, merchants)


def _make_merchants(rng: Generator, count: int) -> Merchants:
    _, _, share, amount, online_share, resale = map(np.array, zip(*CATEGORIES, strict=True))
    category = Lottery(share).draw(rng, count)
    category[: len(CATEGORIES)] = np.arange(len(CATEGORIES))  # Even a tiny world has each one.
    is_online = rng.random(count) < online_share[category]
    popularity = rng.lognormal(0, 1, count)
    return Merchants(
        category=category,
        typical_amount=amount[category] * rng.lognormal(0, 0.3, count),
        is_online=is_online,
        anywhere=Lottery(popularity),
        in_store=Lottery(popularity * ~is_online),
        resale_in_store=Lottery(popularity * resale[category] * ~is_online),
        resale_online=Lottery(popularity * resale[category] * is_online),
        digital=Lottery(popularity * (category == DIGITAL)),
    )
