"""The features of one row, worked out the slow and obvious way."""

import math
from collections import namedtuple
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from tests.features.replay import DAY, LOOKBACK_DAYS

SPANS = {"1m": 60, "10m": 600, "1h": 3600, "1d": DAY, "7d": 7 * DAY, "habit": LOOKBACK_DAYS * DAY}
Change = namedtuple("Change", "row known is_fraud was_fraud")


def label_changes(rows, labels):
    changes = []
    for row in (row for row in rows if row.status != "refund"):
        events = [e for e in labels if e.transaction_id == row.transaction_id]
        standing = None
        for known in sorted({event.known_second for event in events}):
            so_far = [e for e in events if e.known_second <= known]
            best = max(so_far, key=lambda e: (e.precedence, e.known_second, e.is_fraud))
            if best.is_fraud != standing:
                changes.append(Change(row, known, best.is_fraud, standing))
                standing = best.is_fraud
    return changes


def spend(row):
    return max(row.amount, 0)


def approved(rows):
    return [row for row in rows if row.status == "approved"]


def divide(numerator, denominator):
    return numerator / denominator if denominator else math.nan


def against_mean(row, others):
    return divide(spend(row) * len(others), sum(map(spend, others)))


def net_frauds(changes):
    return max(sum(int(change.is_fraud) - bool(change.was_fraud) for change in changes), 0)


def first_labels(changes):
    return sum(change.was_fraud is None for change in changes)


def different(column, rows):
    return len({getattr(row, column) for row in rows if pd.notna(getattr(row, column))})


def place(row):
    """A point on the unit sphere."""
    east = math.nan if row.keep_east == "n/a" else float(row.keep_east.replace(",", "."))
    north, east = math.radians(row.num_north), math.radians(east)
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


def journey(row, others):
    """Kilometres from the latest other row that has a place, and kilometres an hour."""
    placed = [other for other in others if np.isfinite(place(other)).all()]
    if not placed:
        return math.nan, math.nan
    last = max(placed, key=lambda other: (other.occurred_second, other.transaction_id))
    distance = 2 * 6371 * np.arcsin(np.linalg.norm(place(row) - place(last)) / 2)
    return distance, distance * 3600 / (row.occurred_second - last.occurred_second)


def features_of(row, rows, changes):
    now, time = row.occurred_second, datetime.fromtimestamp(row.occurred_second, UTC)
    found = {
        "row__amount": row.amount,
        "row__cents": abs(row.amount) % 1,
        "row__hour": time.hour + time.minute / 60 + time.second / 3600,
        "row__weekday": time.weekday(),
        "num__distance_km": row.num_distance_km,
        "num__north": row.num_north,
    }

    attempts = [other for other in rows if other.status != "refund"]

    def shares(other, *columns):
        return all(
            pd.notna(getattr(row, c)) and getattr(other, c) == getattr(row, c) for c in columns
        )

    def earlier(seconds, *columns):
        return [
            r for r in attempts if 0 < now - r.occurred_second <= seconds and shares(r, *columns)
        ]

    def paid(seconds, *columns):
        return approved(earlier(seconds, *columns, "currency"))

    def known(seconds, *columns):
        return [c for c in changes if 0 < now - c.known <= seconds and shares(c.row, *columns)]

    def ago(pick, others):
        return now - pick((other.occurred_second for other in others), default=math.nan)

    habit = SPANS["habit"]
    for entity in ("card", "merchant"):
        key, seen, labelled = f"{entity}_id", {}, {}
        for span, seconds in SPANS.items():
            amounts = [spend(other) for other in paid(seconds, key)]
            seen[f"count_{span}"] = len(earlier(seconds, key))
            if seconds >= 3600:
                seen[f"mean_{span}"] = divide(sum(amounts), len(amounts))
            if span in ("1h", "1d", "habit"):
                declines = sum(other.status == "declined" for other in earlier(seconds, key))
                seen[f"declines_{span}"] = declines
                seen[f"decline_share_{span}"] = divide(declines, seen[f"count_{span}"])
            if span in ("1d", "7d"):
                seen[f"max_{span}"] = max(amounts, default=math.nan)
            if span in ("7d", "habit"):
                frauds, labels = net_frauds(known(seconds, key)), first_labels(known(seconds, key))
                labelled[f"frauds_{span}"] = frauds
                labelled[f"fraud_rate_{span}"] = divide(frauds, max(labels, frauds))
        seen["total_1d"] = sum(map(spend, paid(DAY, key)))
        seen["amount_to_habit"] = against_mean(row, paid(habit, key))
        usual = [spend(other) for other in paid(habit, key)]
        for measure in ("max", "mean"):
            seen[f"{measure}_to_habit_7d"] = divide(seen[f"{measure}_7d"] * len(usual), sum(usual))
        seen["since_last"] = ago(max, earlier(habit, key))
        seen["since_first"] = ago(min, earlier(habit, key))

        genuine = [c.row for c in known(habit, key, "currency") if not c.is_fraud]
        amounts = [spend(other) for other in genuine] or [math.nan]
        labelled["amount_to_genuine"] = against_mean(row, genuine)
        labelled["amount_deviations"] = (spend(row) - np.mean(amounts)) / (
            np.var(amounts) + 1
        ) ** 0.5
        stolen = [spend(c.row) for c in known(habit, key, "currency") if c.is_fraud]
        labelled["smallest_fraud"] = min(stolen, default=math.nan)
        frauds = [c.row for c in known(habit, key) if c.is_fraud]
        last_genuine = ago(max, [c.row for c in known(habit, key) if not c.is_fraud])
        labelled["since_first_fraud"] = ago(min, frauds)
        labelled["since_last_fraud"] = ago(max, frauds)
        labelled["since_last_genuine"] = last_genuine
        labelled["fraud_after_genuine"] = last_genuine - ago(max, frauds)
        if entity == "card":
            for span in ("1d", "7d"):
                labelled[f"max_to_genuine_{span}"] = divide(seen[f"max_{span}"], max(amounts))
            for partner, column in (("merchant", "merchant_id"), ("cat_category", "cat_category")):
                together = paid(habit, key, column)
                seen[f"count_with__{partner}"] = len(earlier(habit, key, column))
                seen[f"amount_to_habit_with__{partner}"] = against_mean(row, together)
            seen["first_use__merchant"] = not earlier(habit, key, "merchant_id")
            seen["distinct_1d__merchant"] = different("merchant_id", earlier(DAY, key))
            for span in ("1d", "habit"):
                seen[f"countries_{span}"] = different("keep_land", earlier(SPANS[span], key))
            seen["distance"], seen["speed"] = journey(row, earlier(habit, key))
        else:
            for span in ("1h", "habit"):
                seen[f"cards_{span}"] = different("card_id", earlier(SPANS[span], key))
            by_others = len(earlier(habit, key)) - len(earlier(habit, key, "card_id"))
            seen["other_cards"] = by_others if shares(row, "card_id") else math.nan
        for kind, values in (("seen", seen), ("known", labelled)):
            for name, value in values.items():
                found[f"{kind}__{entity}__{name}"] = value if shares(row, key) else math.nan

    def on_earlier_day(second):
        return 0 < now // DAY - second // DAY < LOOKBACK_DAYS

    same = ("cat_category", "currency")
    others = [r for r in attempts if on_earlier_day(r.occurred_second) and shares(r, *same)]
    reports = [c for c in changes if on_earlier_day(c.known) and shares(c.row, *same)]
    found["seen__category__count__category"] = len(others)
    found["seen__category__amount_to_habit__category"] = against_mean(row, approved(others))
    found["known__category__fraud_rate__category"] = net_frauds(reports) / (
        first_labels(reports) + 10
    )
    return found
