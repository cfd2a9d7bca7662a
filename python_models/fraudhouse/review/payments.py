"""Finds payments, whether a build has published them or `serve` has only just seen them."""

from collections.abc import Sequence
from datetime import datetime

from fraudhouse.monitor.report.queries import Row, rows
from fraudhouse.review import checkout
from fraudhouse.review.queue import Queue


def by_id(queue: Queue, transaction_ids: Sequence[str]) -> dict[str, Row]:
    if not transaction_ids:
        return {}
    with queue.edition.only("transaction_id", transaction_ids) as cursor:
        found = {row["transaction_id"]: row for row in rows(cursor, "from scored_transactions")}
    decisions = queue.served.decisions_for([each for each in transaction_ids if each not in found])
    entities = queue.edition.entities
    return found | {name: checkout.as_payment(each, entities) for name, each in decisions.items()}


def with_verdicts(queue: Queue, payments: Sequence[Row]) -> list[Row]:
    """Adds `verdict` and `reviewer`. A verdict labels its payment before any build has read it."""
    standing = queue.standing([each["transaction_id"] for each in payments])
    judged = []
    for payment in payments:
        stands = standing.get(payment["transaction_id"], {})
        verdict, label = stands.get("verdict"), payment["is_fraud"]
        judged.append(
            payment
            | {
                "verdict": verdict,
                "reviewer": stands.get("reviewer"),
                "label": label,
                "is_fraud": {"fraud": True, "genuine": False}.get(verdict or "", label),
            }
        )
    return judged


def merged(*groups: Sequence[Row]) -> list[Row]:
    """Oldest first, and each payment once, as the last group that has it gives it."""
    each_once = {row["transaction_id"]: row for group in groups for row in group}
    return sorted(each_once.values(), key=lambda row: row["occurred_at"] or datetime.min)
