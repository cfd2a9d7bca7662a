"""Pictures of one case: a card's timeline, and a ring."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from statistics import mean, mode, quantiles
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from fraudhouse.alerts.habits import FEWEST_PAYMENTS
from fraudhouse.monitor.report import formats
from fraudhouse.monitor.report.queries import Row
from fraudhouse.monitor.report.svg import Plot, Scale, Ticks, legend, linked, tag

#: Gives the address of a page from a kind, such as `payment`, `card` or `device`, and an id.
Link = Callable[[str, str], str | None]

_KINDS = {
    "blue": "Payment",
    "grey hollow": "Declined or refund",
    "amber": "Flagged",
    "red": "Known fraud",
}
_ROW_HEIGHT, _LONGEST_NAME = 22, 18


class Habit(NamedTuple):
    """The middle 80% of a card's amounts, and their median."""

    low: float
    usual: float
    high: float
    payments: int


def card_name(row: Row) -> str:
    """A card that has no number, such as an account's code, goes by the start of its hash."""
    return f"Card {row.get('card_last4') or '#' + row['card_id'][:4]}"


def habit_before(payment: Row, payments: Sequence[Row]) -> Habit | None:
    """As in the reasons, the last day is left out, so that a burst is not its own yardstick."""
    if payment["occurred_at"] is None:
        return None
    until = payment["occurred_at"] - timedelta(1)
    amounts = [
        float(each["amount"])
        for each in payments
        if each["amount"] is not None
        and each["occurred_at"] < until
        and (each["status"], each["currency"]) == ("approved", payment["currency"])
    ]
    if len(amounts) < FEWEST_PAYMENTS:
        return None
    # Of two middle amounts, this picks the one that the reasons quote.
    usual = float(np.quantile(amounts, 0.5, method="nearest"))
    deciles = quantiles(amounts, n=10, method="inclusive")
    return Habit(deciles[0], usual, deciles[-1], len(amounts))


def timeline(
    payments: Sequence[Row], marked: Row | None = None, link: Link = lambda kind, value: None
) -> Markup:
    """Amounts over time, with `marked` ringed against the card's habit. It need not be published.

    Rows have the columns of `scored_transactions`, oldest first. One currency is drawn: that of
    `marked`, or else the commonest.
    """
    if marked and all(each["transaction_id"] != marked["transaction_id"] for each in payments):
        payments = [*payments, marked]
    if not payments:
        return Markup()
    currency = marked["currency"] if marked else mode(each["currency"] for each in payments)
    shown = [each for each in payments if each["currency"] == currency]
    places, across = _in_time(shown)
    amounts = [float(each["amount"] or 0) for each in shown]
    up = Scale.of_decades(amounts) if any(amounts) else Scale(-1, 1, [(0, "")])
    plot = Plot("The payments over time, by amount", across, up, height=130)
    if marked and (habit := habit_before(marked, shown)):
        span = (across.low, across.high)
        plot.box(span, (habit.low, habit.high), "band")
        plot.line([(x, habit.usual) for x in span], "blue dashed")
        low, high = formats.money(habit.low), formats.money(habit.high, currency)
        plot.keys["band"] = f"Its habit: {low} to {high}"
    kinds = list(map(_kind, shown))
    for kind, words in _KINDS.items():  # What matters most is drawn last, on top.
        for payment, place, amount, own in zip(shown, places, amounts, kinds, strict=True):
            if own != kind:
                continue
            plot.keys[kind] = words
            address = link("payment", payment["transaction_id"])
            plot.dot((place, amount), kind, _tip(payment), 4, address)
            if marked and payment["transaction_id"] == marked["transaction_id"]:
                plot.dot((place, amount), "ink hollow", radius=9)
    if marked:
        plot.keys["ink hollow"] = "This one"
    others = len(payments) - len(shown)
    left_out = f"In {currency or 'no currency'}. Not drawn: {others:,} in other currencies"
    return plot.drawn(left_out if others else "")


def ring(
    ties: Sequence[Row],
    marked_card: str | None = None,
    link: Link = lambda kind, value: None,
    most_cards: int = 14,
    alerted: Collection[str] = (),
) -> Markup:
    """Cards on the left, joined to the identifiers that they share. `ties` is from `ring_ties`."""
    marked = {marked_card, *alerted}
    ties = sorted(ties, key=lambda tie: tie["card_id"] not in marked)
    every_card = list(dict.fromkeys(tie["card_id"] for tie in ties))
    every_end = list(dict.fromkeys(map(_end, ties)))
    ties = [tie for tie in ties if tie["card_id"] in every_card[:most_cards]]
    ends = list(dict.fromkeys(map(_end, ties)))[:most_cards]
    ties = [tie for tie in ties if _end(tie) in ends]
    own: dict[str, list[Row]] = {}
    for tie in ties:
        own.setdefault(tie["card_id"], []).append(tie)
    # A card stands level with its identifiers, so that few lines cross.
    cards = sorted(own, key=lambda card: mean(ends.index(_end(tie)) for tie in own[card]))
    height = _ROW_HEIGHT * max(len(cards), len(ends))

    def level(each: object, among: list) -> float:
        return round(height * (among.index(each) + 0.5) / len(among), 1)

    marks = [
        tag(
            "line",
            x1=0,
            y1=level(tie["card_id"], cards),
            x2="100%",
            y2=level(_end(tie), ends),
            class_="red thin" if tie["frauds"] else "grey thin",
        )
        for tie in ties
    ]
    for card in cards:
        y, is_marked = level(card, cards), card in marked
        colour = "red" if any(tie["frauds"] for tie in own[card]) else "grey"
        name = card_name(own[card][0])
        node = tag("circle", cx=0, cy=y, r=5, class_=colour)
        node += tag("circle", cx=0, cy=y, r=9, class_="ink hollow") if is_marked else ""
        node += tag("text", name, x=-14, y=y + 4, text_anchor="end", class_="name")
        marks.append(linked(node, link("card", card)))
    for entity, value in ends:
        y = level((entity, value), ends)
        node = tag("circle", cx="100%", cy=y, r=6, class_="ink")
        tip = tag("title", f"{entity} {value}")
        node += tag("text", _clipped(value), tip, x="100%", dx=12, y=y + 4, class_="name")
        marks.append(linked(node, link(entity, value)))
    shared = " or ".join(dict.fromkeys(entity for entity, _ in ends))
    keys = [("red", "Known fraud"), ("grey", "None known"), ("ink", f"Shared {shared}")]
    if marked & set(cards):
        keys.append(("ink hollow", "This card" if marked_card else "In the queue"))
    part = (
        f"Drawn: the latest {len(cards)} of {len(every_card):,} cards,"
        f" and {len(ends)} of {len(every_end):,} identifiers"
    )
    is_whole = (len(cards), len(ends)) == (len(every_card), len(every_end))
    size = {"height": height, "role": "group", "aria_label": "The cards and what they share"}
    return tag(
        "div",
        legend(keys),
        tag("svg", *marks, class_="ties", **size),
        "" if is_whole else tag("p", part, class_="axis"),
        class_="chart",
    )


def other_currencies(facts: Row, ties: Sequence[Row]) -> str:
    """The sums of a ring count only its commonest currency, so a page names the rest."""
    others = {each for tie in ties for each in tie["currencies"] or ()} - {facts["currency"], None}
    return f"and more in {', '.join(sorted(others))}" if others else ""


def _in_time(payments: Sequence[Row]) -> tuple[list[float], Scale]:
    """Their places across, in days. Without times, they stand in their order."""
    times: list[datetime] = [each["occurred_at"] for each in payments]
    if not all(times):
        return list(range(len(times))), Scale(-1, len(times), [])
    start = min(times).replace(hour=0, minute=0, second=0, microsecond=0)
    places = [(time - start) / timedelta(1) for time in times]
    days = int(max(places)) + 1
    ticks: Ticks = [
        (day, formats.date(start + timedelta(day), year=False))
        for day in range(0, days + 1, -(-days // 3) if days < 4 else -(-(days + 1) // 4))
    ]
    return places, Scale(-0.03 * days, 1.03 * days, ticks)


def _kind(payment: Row) -> str:
    if payment.get("is_fraud"):
        return "red"
    if payment.get("is_alert") and payment.get("is_fraud") is None:
        return "amber"
    return "blue" if payment["status"] == "approved" else "grey hollow"


def _tip(payment: Row) -> str:
    parts = (
        payment["occurred_at"] and formats.moment(payment["occurred_at"]),
        "" if payment["amount"] is None else formats.money(payment["amount"], payment["currency"]),
        payment.get("merchant_id"),
        payment["status"] != "approved" and payment["status"],
    )
    return " · ".join(filter(None, parts)) or payment["transaction_id"]


def _end(tie: Row) -> tuple[str, str]:
    return tie["entity"], tie["identifier"]


def _clipped(name: str) -> str:
    """Identifiers differ at their end as often as at their start."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:8]}…{name[-8:]}"
