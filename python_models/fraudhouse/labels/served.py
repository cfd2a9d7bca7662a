"""The label that an entry of a server's store is until a build loads it, and will be then."""

from typing import NamedTuple

from fraudhouse.load.served import PRECEDENCE
from fraudhouse.stores import PostedLabel, Verdict


class ServedLabel(NamedTuple):
    """Of two from one store with the same `known_second`, only the later entry counts."""

    transaction_id: str
    #: None takes back every earlier verdict on the transaction.
    is_fraud: bool | None
    known_second: int
    precedence: int
    is_verdict: bool


def posted_label(label: PostedLabel, occurred_second: int) -> ServedLabel:
    known = max(occurred_second, label.reported_second)
    precedence = PRECEDENCE["fraud_reports"]
    return ServedLabel(label.transaction_id, label.is_fraud, known, precedence, False)


def page_verdict(verdict: Verdict, occurred_second: int, now_second: int) -> ServedLabel:
    """`now_second` is the latest transaction's."""
    known = max(occurred_second, min(verdict.recorded_second, now_second))
    precedence = PRECEDENCE["verdicts"]
    return ServedLabel(verdict.transaction_id, verdict.is_fraud, known, precedence, True)
