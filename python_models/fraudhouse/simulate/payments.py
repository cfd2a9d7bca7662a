"""Payments as numpy records, and the draws that genuine and fraudulent ones share."""

from enum import IntEnum

import numpy as np
from numpy.random import Generator

from fraudhouse.simulate.world import DAY, HOUR, NO_DEVICE, World


class Kind(IntEnum):
    EVERYDAY = 0
    SPREE = 1
    TRIP = 2
    SUBSCRIPTION = 3
    STOLEN_CARD = 4
    COMPROMISED_MERCHANT = 5
    CARD_TESTING = 6
    DEVICE_RING = 7


FIRST_FRAUD_KIND = Kind.STOLEN_CARD
PAYMENT = np.dtype(
    [
        ("second", np.int64),
        ("card", np.int32),
        ("merchant", np.int32),
        ("device", np.int64),
        ("amount", np.float64),
        ("distance", np.float64),
        ("kind", np.int8),
        ("origin", np.int32),  # The ring, or the breached merchant, behind a fraud.
    ],
    align=True,
)
DEVICE_IDS = 2**39


def payments(world: World, kind: Kind, **fields: np.ndarray) -> np.ndarray:
    made = np.zeros(len(fields["second"]), PAYMENT)
    made["kind"] = kind
    for name, values in fields.items():
        made[name] = values
    made["device"][~world.merchants.is_online[made["merchant"]]] = NO_DEVICE
    return made


def either(rng: Generator, chance: float, rare: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.where(rng.random(len(usual)) < chance, rare, usual)


def runs(
    rng: Generator, starts: np.ndarray, mean_length: float, typical_gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """A run of payments from each start: the run that each one is in, and its second."""
    lengths = 1 + rng.poisson(mean_length - 1, len(starts))
    run = np.repeat(np.arange(len(starts)), lengths)
    elapsed = np.cumsum(typical_gap * rng.lognormal(0, 1, len(run)))
    first = np.cumsum(lengths) - lengths
    return run, starts[run] + elapsed - elapsed[first][run]


def at_usual_hour(rng: Generator, world: World, card: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same days, at times of day that suit each card's owner."""
    hour = rng.normal(world.cards.usual_hour[card], 3.5) % 24
    return second // DAY * DAY + np.minimum(hour * HOUR, DAY - 1)


def price(rng: Generator, world: World, merchant: np.ndarray) -> np.ndarray:
    return world.merchants.typical_amount[merchant] * rng.lognormal(0, 0.6, len(merchant))


def near_home(rng: Generator, world: World, card: np.ndarray) -> np.ndarray:
    return world.cards.usual_distance[card] * rng.lognormal(0, 0.8, len(card))


def far_away(rng: Generator, count: int) -> np.ndarray:
    return np.minimum(rng.lognormal(5.8, 1.1, count), 18_000)


def new_device(rng: Generator, count: int) -> np.ndarray:
    return rng.integers(DEVICE_IDS // 100, DEVICE_IDS, count)


def owners_device(rng: Generator, world: World, card: np.ndarray) -> np.ndarray:
    """Mostly the owner's phone; else the family's tablet, a shared computer or a new device."""
    cards = len(world.cards)
    family = cards + world.cards.household[card]
    shared = 3 * cards + card % (cards // 12)
    known = either(rng, 0.02, shared, either(rng, 0.25, family, card))
    return either(rng, 0.05, new_device(rng, len(card)), known)


def shop_with_resale_goods(rng: Generator, world: World, is_online: np.ndarray) -> np.ndarray:
    online = world.merchants.resale_online.draw(rng, len(is_online))
    return np.where(is_online, online, world.merchants.resale_in_store.draw(rng, len(is_online)))
