"""The decisions of `fraudhouse serve`, in the shape of published payments."""

import json
from datetime import datetime, timedelta

from fraudhouse.monitor.report.queries import Row
from fraudhouse.review.edition import Edition
from fraudhouse.stores import Decision, ServeStore

#: The store has no index of entities, so only so many of its latest decisions are searched.
_SEARCHED = 20_000


def as_payment(decision: Decision, entities: list[str]) -> Row:
    given = decision.payment
    second, amount = given.get("occurred_second"), given.get("amount")
    status = given.get("status") or ("declined" if decision.answered == "decline" else "approved")
    probability, expected_loss = decision.fraud_probability, None
    if probability is not None and amount is not None:
        expected_loss = probability * max(amount, 0) * (status == "approved")
    return {f"{name}_id": given.get(f"{name}_id") for name in entities} | {
        "transaction_id": decision.transaction_id,
        "occurred_at": None if second is None else datetime(1970, 1, 1) + timedelta(seconds=second),
        "amount": amount,
        "currency": given.get("currency"),
        "status": status,
        "card_last4": given.get("card_last4"),
        "fraud_probability": probability,
        "anomaly_score": decision.anomaly_score,
        "expected_loss": expected_loss,
        "is_alert": decision.is_over_threshold,
        "is_fraud": None,
    }


def reasons_of(decision: Decision) -> list[str]:
    by_rules = [f'Meets the rule "{name}"' for name in decision.rules]
    return list(dict.fromkeys(by_rules + decision.reasons))


def decision_on(edition: Edition, store: ServeStore, transaction_id: str) -> Decision | None:
    """The store drops a decision some days after a build has published it."""
    if stored := store.decisions_for([transaction_id]).get(transaction_id):
        return stored
    for row in edition.rows("from decisions where transaction_id = ?", [transaction_id]):
        return Decision(
            transaction_id=transaction_id,
            payment={},
            decision=row["decision"],
            is_shadow=row["is_shadow"],
            rules=json.loads(row["rules"]),
            reasons=json.loads(row["reasons"]),
        )
    return None


def latest_of(store: ServeStore, entity: str, value: str, entities: list[str]) -> list[Row]:
    """The entity's payments among the latest decisions, whatever was decided."""
    before = store.query(
        "select position from decisions order by position desc limit 1 offset ?", _SEARCHED
    )
    found = store.decisions_with(f"{entity}_id", value, before[0][0] if before else 0)
    return [as_payment(decision, entities) for decision in found]
