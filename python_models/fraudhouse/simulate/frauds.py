"""Four ways of defrauding a card."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fraudhouse.simulate.payments import (
    Kind,
    either,
    far_away,
    near_home,
    new_device,
    owners_device,
    payments,
    price,
    runs,
    shop_with_resale_goods,
)
from fraudhouse.simulate.world import DAY, HOUR, World

BURST_PAYMENTS = 4
TESTED_CARDS = 6
CASHED_OUT_SHARE = 0.35
RING_CARDS = 7
RING_DEVICES = 2
RING_CARD_PAYMENTS = 3
BREACH_VICTIMS = 20
VICTIM_PAYMENTS = 2.2
BREACH_DAYS = 14
_VICTIM_SHARE = 0.35


def stolen_cards(rng: Generator, world: World, starts: np.ndarray) -> np.ndarray:
    """A thief spends fast, in shops or online, and sometimes from the owner's own device."""
    count = len(starts)
    card = world.cards.active.draw(rng, count)
    run, second = runs(rng, starts, BURST_PAYMENTS, 0.25 * HOUR)
    merchant = shop_with_resale_goods(rng, world, (rng.random(count) < 0.6)[run])
    return payments(
        world,
        Kind.STOLEN_CARD,
        second=second,
        card=card[run],
        merchant=merchant,
        device=either(rng, 0.12, owners_device(rng, world, card), new_device(rng, count))[run],
        amount=2.2 * price(rng, world, merchant),
        distance=_thiefs_distance(rng, world, card)[run],
    )


def card_testing(rng: Generator, world: World, starts: np.ndarray) -> np.ndarray:
    """A script tries several cards with small sums; some are then used for a dear purchase."""
    run, second = runs(rng, starts, TESTED_CARDS, 45)
    count = len(run)
    card = world.cards.active.draw(rng, count)
    tests = payments(
        world,
        Kind.CARD_TESTING,
        second=second,
        card=card,
        merchant=world.merchants.digital.draw(rng, len(starts))[run],
        device=either(rng, 0.3, new_device(rng, count), new_device(rng, len(starts))[run]),
        amount=np.ceil(rng.lognormal(0.3, 0.9, count)) - rng.choice([0, 0.01, 0.5], count),
        distance=_thiefs_distance(rng, world, card),
    )
    cashed = tests[rng.random(count) < CASHED_OUT_SHARE]
    cashed["second"] += (6 * HOUR * rng.lognormal(0, 1, len(cashed))).astype(int)
    cashed["merchant"] = world.merchants.resale_online.draw(rng, len(cashed))
    cashed["amount"] = 2.5 * price(rng, world, cashed["merchant"])
    return np.concatenate([tests, cashed])


def device_rings(rng: Generator, world: World, starts: np.ndarray, first_ring: int) -> np.ndarray:
    """A gang works through several cards over a month, on a few devices, at modest amounts."""
    ring = np.repeat(np.arange(len(starts)), 4 + rng.poisson(RING_CARDS - 4, len(starts)))
    card = world.cards.active.draw(rng, len(ring))
    taken_at = starts[ring] + rng.uniform(0, 30 * DAY, len(ring))
    run, second = runs(rng, taken_at, RING_CARD_PAYMENTS, 14 * HOUR)
    devices = new_device(rng, len(starts) * RING_DEVICES)
    merchant = world.merchants.resale_online.draw(rng, len(run))
    return payments(
        world,
        Kind.DEVICE_RING,
        second=second,
        card=card[run],
        merchant=merchant,
        device=devices[ring[run] * RING_DEVICES + rng.integers(RING_DEVICES, size=len(run))],
        amount=1.3 * price(rng, world, merchant),
        distance=_thiefs_distance(rng, world, card)[run],
        origin=first_ring + ring[run],
    )


@dataclass(frozen=True)
class Breaches:
    """For each merchant: when card details began to leak, and the chance that a visit is abused."""

    start: np.ndarray
    chance: np.ndarray

    def abused(self, rng: Generator, visits: np.ndarray) -> np.ndarray:
        merchant = visits["merchant"]
        elapsed = visits["second"] - self.start[merchant]
        is_exposed = (elapsed >= 0) & (elapsed < BREACH_DAYS * DAY)
        return is_exposed & (rng.random(len(visits)) < self.chance[merchant])


def plan_breaches(rng: Generator, world: World, rows: int, days: int, victims: float) -> Breaches:
    """Breaches spread over the period, at merchants just busy enough to yield the victims."""
    visits = world.merchants.anywhere.shares * rows * min(BREACH_DAYS / days, 1)
    count = min(int(np.ceil(victims / BREACH_VICTIMS)), len(visits) // 4)
    victims_each = victims / max(count, 1)
    breached = rng.permutation(np.argsort(abs(visits - victims_each / _VICTIM_SHARE))[:count])
    start, chance = np.zeros(len(visits), int), np.zeros(len(visits))
    latest = max(days - 2 * BREACH_DAYS, 0) * DAY
    start[breached] = (np.arange(count) + rng.random(count)) / max(count, 1) * latest
    chance[breached] = np.minimum(victims_each / visits[breached], 0.9)
    return Breaches(start, chance)


def after_breach(rng: Generator, world: World, visits: np.ndarray) -> np.ndarray:
    """Cards whose details leaked on these visits are used online, days or weeks later."""
    starts = visits["second"] + DAY * (1 + rng.gamma(3, 4, len(visits)))
    run, second = runs(rng, starts, VICTIM_PAYMENTS, 1.5 * HOUR)
    merchant = world.merchants.resale_online.draw(rng, len(run))
    spent = payments(
        world,
        Kind.COMPROMISED_MERCHANT,
        second=second,
        card=visits["card"][run],
        merchant=merchant,
        device=new_device(rng, len(visits))[run],
        amount=1.9 * price(rng, world, merchant),
        distance=_thiefs_distance(rng, world, visits["card"])[run],
        origin=visits["merchant"][run],
    )
    return spent[spent["merchant"] != spent["origin"]]


def _thiefs_distance(rng: Generator, world: World, card: np.ndarray) -> np.ndarray:
    """Some thieves are local, or rent a network address near their victim."""
    return either(rng, 0.4, 2 * near_home(rng, world, card), far_away(rng, len(card)))
