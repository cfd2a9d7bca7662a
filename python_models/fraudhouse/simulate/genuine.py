"""What owners do with their cards, including the things that look like fraud."""

import numpy as np
from numpy.random import Generator

from fraudhouse.simulate.payments import (
    Kind,
    at_usual_hour,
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
from fraudhouse.simulate.world import DAY, FAVOURITES, HOUR, Lottery, World

SPREE_PAYMENTS = 4
TRIP_PAYMENTS = 6
BILLED_CARDS = 6
BILLED_MONTHS = 3
_WEEKDAY_TRAFFIC = np.array([0.9, 0.9, 0.95, 1.0, 1.15, 1.25, 0.85])


def everyday(rng: Generator, world: World, days: range, count: int) -> np.ndarray:
    card = world.cards.active.draw(rng, count)
    day = days.start + Lottery(_WEEKDAY_TRAFFIC[np.array(days) % 7]).draw(rng, count)
    favourite = world.cards.favourites[card, (FAVOURITES * rng.random(count) ** 1.5).astype(int)]
    merchant = either(rng, 0.3, world.merchants.anywhere.draw(rng, count), favourite)
    # An online payment is placed by its network address, which is sometimes far off.
    is_misplaced = world.merchants.is_online[merchant] & (rng.random(count) < 0.08)
    return payments(
        world,
        Kind.EVERYDAY,
        second=at_usual_hour(rng, world, card, day * DAY),
        card=card,
        merchant=merchant,
        device=owners_device(rng, world, card),
        amount=price(rng, world, merchant) * world.cards.spending[card],
        distance=np.where(is_misplaced, far_away(rng, count), near_home(rng, world, card)),
    )


def sprees(rng: Generator, world: World, starts: np.ndarray) -> np.ndarray:
    """Several dear purchases within hours, as with a stolen card."""
    count = len(starts)
    card = world.cards.active.draw(rng, count)
    run, second = runs(rng, at_usual_hour(rng, world, card, starts), SPREE_PAYMENTS, 0.6 * HOUR)
    merchant = shop_with_resale_goods(rng, world, (rng.random(count) < 0.45)[run])
    return payments(
        world,
        Kind.SPREE,
        second=second,
        card=card[run],
        merchant=merchant,
        device=either(rng, 0.08, new_device(rng, count), owners_device(rng, world, card))[run],
        amount=1.25 * price(rng, world, merchant) * world.cards.spending[card[run]],
        distance=either(rng, 0.08, far_away(rng, count), near_home(rng, world, card))[run],
    )


def trips(rng: Generator, world: World, starts: np.ndarray) -> np.ndarray:
    """Some days at unfamiliar merchants far from home, as with a copied card."""
    run, second = runs(rng, starts, TRIP_PAYMENTS, 9 * HOUR)
    card = world.cards.active.draw(rng, len(starts))[run]
    in_store = world.merchants.in_store.draw(rng, len(run))
    merchant = either(rng, 0.2, world.merchants.anywhere.draw(rng, len(run)), in_store)
    return payments(
        world,
        Kind.TRIP,
        second=at_usual_hour(rng, world, card, second),
        card=card,
        merchant=merchant,
        device=owners_device(rng, world, card),
        amount=1.2 * price(rng, world, merchant) * world.cards.spending[card],
        distance=far_away(rng, len(starts))[run] * rng.lognormal(0, 0.03, len(run)),
    )


def subscriptions(rng: Generator, world: World, starts: np.ndarray) -> np.ndarray:
    """A merchant bills several cards a small sum within minutes, as in card testing; monthly."""
    run, second = runs(rng, starts, BILLED_CARDS, 60)
    card = world.cards.active.draw(rng, len(run))
    first_month = payments(
        world,
        Kind.SUBSCRIPTION,
        second=second,
        card=card,
        merchant=world.merchants.digital.draw(rng, len(starts))[run],
        device=owners_device(rng, world, card),
        amount=np.ceil(rng.lognormal(0.7, 0.9, len(run))) - rng.choice([0, 0.01, 0.5], len(run)),
        distance=either(rng, 0.1, far_away(rng, len(run)), near_home(rng, world, card)),
    )
    billed = np.tile(first_month, BILLED_MONTHS)
    billed["second"] += np.repeat(np.arange(BILLED_MONTHS) * 30 * DAY, len(run))
    return billed
