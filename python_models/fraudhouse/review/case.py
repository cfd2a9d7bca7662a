"""All that an analyst needs to judge one payment."""

from dataclasses import dataclass
from datetime import timedelta

from fraudhouse.alerts.explanation import Table, read_explanation
from fraudhouse.monitor.report.queries import Row, card_payments, rows
from fraudhouse.review import checkout, payments
from fraudhouse.review.queue import Queue
from fraudhouse.review.rings import Ring, ring_of
from fraudhouse.review.verdicts import MOST_COVERED, judged_with, versions_of
from fraudhouse.settings.sources import slug
from fraudhouse.stores import Decision, ListEntry

#: A card's payments this close to a case are of its burst. Flagged ones are for a whole day.
_BURST, _FLAGGED_BURST = timedelta(hours=1), timedelta(days=1)
_NEAREST = 10


@dataclass(frozen=True)
class Case:
    payment: Row
    #: Its row in the queue, if it has one.
    queued: Row | None
    why_not_queued: str | None
    decision: Decision | None
    #: The user's own columns and features.
    details: Row
    common_merchant: str | None
    reasons: list[Row]
    #: The card's payments, oldest first.
    history: list[Row]
    #: Those of them to list, latest first.
    nearest: list[Row]
    burst: set[str]
    #: Those that its verdict covers too. They start ticked, so that a change leaves none behind.
    covered: set[str]
    links: list[Row]
    ring: Ring | None
    verdicts: list[Row]
    #: The analysts' entries for its card and its other entities.
    listed: list[ListEntry]

    def earlier_uses(self, entity: str) -> tuple[int, int]:
        """How many of the card's earlier payments had the same value, and of how many."""
        column, time = f"{entity}_id", self.payment["occurred_at"]
        earlier = [row for row in self.history if time and row["occurred_at"] < time]
        return sum(row[column] == self.payment[column] for row in earlier), len(earlier)


def read_case(queue: Queue, transaction_id: str) -> Case | None:
    decision = checkout.decision_on(queue.edition, queue.served, transaction_id)
    with queue.edition.only("transaction_id", [transaction_id]) as cursor:
        published = rows(cursor, "from scored_transactions")
        explanation = read_explanation(cursor, transaction_id) if published else None
    if published:
        payment = published[0]
    elif decision:
        payment = checkout.as_payment(decision, queue.edition.entities)
    else:
        return None
    tables = explanation.tables if explanation else {}
    answered = [{"reason": each} for each in checkout.reasons_of(decision)] if decision else []
    reasons = _records(tables.get("Reasons")) or answered
    queued = queue.cases([transaction_id]).get(transaction_id)
    history = payments.with_verdicts(
        queue, payments.merged(_card_history(queue, payment), [payment])
    )
    [payment] = [row for row in history if row["transaction_id"] == transaction_id]
    closest = sorted(history, key=lambda row: (row is not payment, _apart(row, payment)))
    burst = [row for row in closest[1:MOST_COVERED] if _is_of_burst(row, payment)]
    alike = [row["transaction_id"] for row in history if row["verdict"] == payment["verdict"]]
    covered = judged_with(queue, transaction_id, alike) if payment["verdict"] else set()
    shown = covered | {row["transaction_id"] for row in closest[:_NEAREST] + burst}
    return Case(
        payment=payment,
        queued=queued,
        why_not_queued=explanation.note if explanation and not queued else None,
        decision=decision,
        details=_details(queue, payment, decision),
        common_merchant=explanation.facts.get("common_merchant") if explanation else None,
        reasons=_weighed(reasons),
        history=history,
        nearest=[row for row in reversed(history) if row["transaction_id"] in shown],
        burst={row["transaction_id"] for row in burst},
        covered=covered,
        links=_links(queue, _records(tables.get("Linked earlier transactions"))),
        ring=ring_of(queue.edition, "card", payment.get("card_id")),
        verdicts=versions_of(queue, transaction_id),
        listed=[
            entry
            for entry in queue.reviews.listed()
            if entry.value == payment.get(f"{entry.entity}_id")
            and entry.list_name in queue.edition.settings.lists
        ],
    )


def _records(table: Table | None) -> list[Row]:
    columns, found = table or ([], [])
    return [dict(zip(columns, row, strict=True)) for row in found]


def _weighed(reasons: list[Row]) -> list[Row]:
    """A weight is a share of what the reasons add to the risk together. A rule has none."""
    parts = [max(reason.get("contribution") or 0, 0) for reason in reasons]
    return [
        {"reason": reason["reason"], "weight": part / sum(parts) if part else None}
        for reason, part in zip(reasons, parts, strict=True)
    ]


def _card_history(queue: Queue, payment: Row) -> list[Row]:
    if not (card := payment.get("card_id")):
        return []
    edition = queue.edition
    with edition.only("card_id", [card]) as cursor:
        found = card_payments(cursor, card, payment["occurred_at"], edition.settings.lookback_days)
    served = checkout.latest_of(queue.served, "card", card, edition.entities)
    return payments.merged(served, found)


def _apart(row: Row, payment: Row) -> timedelta:
    if row["occurred_at"] and payment["occurred_at"]:
        return abs(row["occurred_at"] - payment["occurred_at"])
    return timedelta.max


def _is_of_burst(row: Row, payment: Row) -> bool:
    """What was judged or reported otherwise is left out. What was judged alike changes with it."""
    if row["status"] == "refund":
        return False
    if row["verdict"] != payment["verdict"] or (not row["verdict"] and row["label"] is not None):
        return False
    return _apart(row, payment) <= (_FLAGGED_BURST if row["is_alert"] else _BURST)


def _links(queue: Queue, links: list[Row]) -> list[Row]:
    linked = payments.by_id(queue, [link["transaction_id"] for link in links])
    return payments.with_verdicts(
        queue, [linked[link["transaction_id"]] | {"relation": link["relation"]} for link in links]
    )


def _details(queue: Queue, payment: Row, decision: Decision | None) -> Row:
    settings = queue.edition.settings
    known: Row = {}
    if queue.edition.has("rule_inputs"):
        inputs = queue.edition.rows(
            "from rule_inputs where transaction_id = ?", [payment["transaction_id"]]
        )
        known = inputs[0] if inputs else {}
    given = decision.payment if decision else {}
    groups = {"cat": settings.categorical, "num": settings.numeric, "keep": settings.keep}
    details = {
        name: known.get(name.lower(), given.get(f"{prefix}_{slug(name)}"))
        for prefix, names in groups.items()
        for name in names
    }
    details |= {
        name: payment[name] for name in (*settings.keep, *settings.features) if name in payment
    }
    return {name: value for name, value in details.items() if value is not None}
