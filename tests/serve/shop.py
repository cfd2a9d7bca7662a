"""A shop with a month of history, and the payments that come to its checkout after that."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pyarrow as pa

from fraudhouse.serve.calls import Call
from fraudhouse.simulate import simulate

_ROWS = simulate(2_600, days=36, fraud_rate=0.06).transactions
HISTORY = _ROWS[:2_200].append_column("status", [["approved"] * 2_200])
LATER = _ROWS[2_200:]
NOW = HISTORY["occurred_at"][-1].as_py()
SETTINGS = {
    "status": "status",
    "label_delay_days": 3,
    "lookback_days": 10,
    "retrain_every_days": 1000,
    "features": {
        "attempts_1d": {"aggregate": "count", "per": "card", "window": "1d"},
        "merchants_2d": {"aggregate": "distinct", "of": "merchant", "per": "card", "window": "2d"},
        "declined_1d": {
            "aggregate": "count",
            "per": "card",
            "window": "1d",
            "where": "status = 'declined'",
        },
        "frauds_3d": {"aggregate": "count", "per": "merchant", "window": "3d", "over": "frauds"},
        "last_amount": {"aggregate": "previous", "of": "amount", "per": "card"},
        "jump": {"formula": "amount / nullif(last_amount, 0)"},
    },
    "lists": {"bad_device": {"entity": "device"}},
    "rules": [
        {"name": "steep", "when": "jump > 8", "action": "decline"},
        {"name": "blocked", "when": "bad_device", "action": "decline"},
        {"name": "after a decline", "when": "declined_1d > 0"},
        {"name": "third today", "when": "attempts_1d = 2"},
        {"name": "known fraud here", "when": "frauds_3d > 0 and merchant_id like 'Test%'"},
    ],
}


def bodies_of(rows):
    payments = rows.drop_columns("is_fraud").to_pylist()
    return [json.loads(json.dumps(payment, default=str)) for payment in payments]


def as_file(rows, statuses):
    """The rows as the next day's export has them: with their outcomes, and no labels yet."""
    unlabelled = rows.drop_columns("is_fraud").append_column(
        "is_fraud", pa.nulls(len(rows), pa.bool_())
    )
    return unlabelled.append_column("status", [statuses])


def card(number):
    """A valid card number that the history does not have."""
    digits = f"510510{number:09}"
    doubled = (sum(divmod(int(d) * (2 - at % 2), 10)) for at, d in enumerate(digits))
    return digits + str(-sum(doubled) % 10)


def payment(name, number, minute=1, **changes):
    return {
        "transaction_id": name,
        "occurred_at": str(NOW + timedelta(minutes=minute)),
        "amount": 20,
        "card_number": card(number),
        "merchant": f"Test shop {number}",
        "category": "grocery",
        "channel": "in_store",
        "distance_km": 2,
    } | changes


def copy_of(project, directory):
    shutil.copytree(project.directory, directory, symlinks=True)
    return replace(project, directory=directory)


def ask(checkout, bodies, kind="decisions"):
    """One batch, below HTTP."""
    calls = [Call(kind, json.dumps(body).encode(), "test") for body in bodies]
    return [json.loads(reply.body) for reply in checkout.answer(calls)]
