"""Hands `alerts.habits` the earlier attempts of a few cards."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fraudhouse.alerts.habits import MOST_ATTEMPTS, Habits
from fraudhouse.online.history import History
from fraudhouse.online.payments import AMOUNT_UNIT
from fraudhouse.settings import Settings


def habits_of(numbers: Sequence[int], history: History, settings: Settings) -> Habits | None:
    """A payment's number is its `node`."""
    if "card" not in settings.entities or not settings.time:
        return None
    payments, earlier = history.payments, set()
    for number in numbers:
        if payments.value("card_key", number) is not None:
            earlier.update(history.neighbours.latest_sharing(number, "card", MOST_ATTEMPTS + 1))
    nodes = np.array(sorted(earlier), np.int64)
    statuses = np.array(payments.values("status", nodes), object)
    keys = [np.array(payments.values(name, nodes), int) for name in ("occurred_second", "card_key")]
    order = np.lexsort(keys)
    order = order[statuses[order] != "refund"]
    nodes, statuses = nodes[order], statuses[order]

    @cache
    def column(name: str) -> np.ndarray:
        match name:
            case "node":
                return nodes
            case "is_approved":
                return statuses == "approved"
            case "currency":
                return np.array(list(map(hash, payments.values(name, nodes))))
            case "card_key" | "occurred_second":
                return np.array(payments.values(name, nodes), np.int64)
        values = np.array(payments.values(name, nodes), float)
        return values / AMOUNT_UNIT if name == "spend" else values

    return Habits(column, settings)
