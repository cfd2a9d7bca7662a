"""What other daily budgets would have caught and cost, from the view `places`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fraudhouse.monitor.report.queries import Row

_ROUND = [step * 10**power for power in range(7) for step in (1, 2, 5)]
_QUEUED, _FLAGGED = ("queued",), ("queued", "left out")
_ANY = (*_FLAGGED, "unflagged")


@dataclass(frozen=True)
class Choice:
    #: `limit` takes flagged cards up to the budget, `fill` adds unflagged ones to reach it, and
    #: `past` is what the queues really held.
    kind: Literal["limit", "fill", "past"]
    budget: int | None
    daily_reviews: float
    frauds: int
    money: float
    cost: float

    @property
    def net(self) -> float:
        return self.money - self.cost


@dataclass(frozen=True)
class Budgets:
    choices: list[Choice]
    #: Today's budget, or the past queues if that is not known.
    today: Choice
    queues: int
    #: The most flagged cards of one queue, and how many today's budget leaves out of all queues.
    busiest: int
    left_out: int


def compare_budgets(
    places: Sequence[Row], budget: int | None, review_cost: float
) -> Budgets | None:
    """None if there is no queue to replay."""
    if not places:
        return None
    queues = places[0]["queues"]

    def choice(kind: Literal["limit", "fill", "past"], size: int | None) -> Choice:
        kinds = {"past": _QUEUED, "limit": _FLAGGED, "fill": _ANY}[kind]
        taken = [x for x in places if x["kind"] in kinds and (size is None or x["place"] <= size)]
        reviews, costed, frauds, money = (
            sum(each[name] for each in taken)
            for name in ("reviews", "costed_reviews", "frauds", "money")
        )
        return Choice(kind, size, reviews / queues, frauds, money, costed * review_cost)

    busiest = max((each["place"] for each in places if each["kind"] in _FLAGGED), default=0)
    past, uncapped = choice("past", None), choice("limit", None)
    today = choice("limit", budget) if budget else past
    # A limit that no day reaches changes nothing, so none is offered but the first.
    reached = min(budget or busiest, busiest)
    sizes = [size for size in _ROUND if size < reached][-3:]
    if budget and budget < busiest:
        enough = next((size for size in _ROUND if size >= busiest), busiest)
        sizes += [*[size for size in _ROUND if budget < size < enough][:2], enough]
    choices = [choice("limit", size) for size in sorted([*sizes, budget] if budget else sizes)]
    if today is past or (today.daily_reviews, today.frauds) != (past.daily_reviews, past.frauds):
        choices.insert(0, past)
    longest = max(each["place"] for each in places)
    deeper = [size for size in _ROUND if 1.25 * uncapped.daily_reviews < size <= longest]
    choices += [choice("fill", size) for size in deeper[:3]]
    left_out = round((uncapped.daily_reviews - today.daily_reviews) * queues)
    return Budgets(choices, today, queues, busiest, left_out)
