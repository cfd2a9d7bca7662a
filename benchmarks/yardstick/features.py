"""The columns of `fh_features`, from rolling windows."""

import numpy as np
import pandas as pd

from benchmarks.yardstick.payments import DAY
from benchmarks.yardstick.windows import PandasWindows
from fraudhouse.settings import Settings

PAIRED_CATEGORIES = 2


def compute_features(rows: pd.DataFrame, settings: Settings, windows=PandasWindows) -> pd.DataFrame:
    rows = rows.assign(one=1.0, moment=rows["second"].astype(float))
    habit = settings.lookback_days * DAY
    entities = sorted(settings.entities)
    labels = _known_labels(rows, settings)
    parts = [_own(rows, settings)]
    for name in settings.categorical:
        parts.append(_category(rows, labels, name, habit, windows))
    for entity in entities:
        parts += [
            _activity(rows, entity, habit, windows),
            _label_history(rows, labels, entity, habit, windows),
        ]
    categories = [f"cat_{name}" for name in settings.categorical[:PAIRED_CATEGORIES]]
    for partner in [entity for entity in entities if entity != "card"] + categories:
        parts.append(_card_pair(rows, partner, habit, windows))
    features = pd.concat(parts, axis=1)
    other_cards = {
        f"seen__{entity}__other_cards": features[f"seen__{entity}__count_habit"]
        - features[f"seen__card__count_with__{entity}"]
        for entity in entities
        if entity != "card"
    }
    return features.assign(**other_cards)


def _features(columns: dict[str, pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(columns, dtype="float32")


def _ratio(numerator: pd.Series, denominator: pd.Series) -> pd.Series:
    return numerator / denominator.where(denominator.abs() > 1e-9)


def _known_labels(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Each label, at the second when it becomes known."""
    known = rows.assign(second=rows["second"] + settings.label_delay_seconds)
    return known[known["second"] < rows["second"].max()]


def _own(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return _features(
        {
            "row__amount": rows["amount"],
            "row__cents": rows["amount"].abs() % 1,
            "row__hour": rows["second"] % DAY / 3600,
            "row__weekday": (rows["second"] // DAY + 3) % 7,
            **{f"num__{name}": rows[f"num_{name}"] for name in settings.numeric},
            **{f"cat__{name}": rows[f"cat_{name}"] for name in settings.categorical},
        }
    )


def _category(rows, labels, name: str, habit: int, windows) -> pd.DataFrame:
    def by_day(frame: pd.DataFrame):
        return frame.groupby([f"cat_{name}", frame["second"] // DAY * DAY])

    days = pd.concat(
        [
            by_day(rows)[["one", "spend"]].sum(),
            by_day(labels)["is_fraud"].agg(frauds="sum", labels="size"),
        ],
        axis=1,
    ).fillna(0)
    sums = list(days.columns)
    past = windows(days.reset_index(), [f"cat_{name}"], sums).earlier(habit - DAY, sum=sums)
    keys = [rows[f"cat_{name}"], rows["second"] // DAY * DAY]
    past = past.set_index(days.index).reindex(pd.MultiIndex.from_arrays(keys)).set_index(rows.index)
    past = past.fillna(0)
    return _features(
        {
            f"seen__category__count__{name}": past["sum_one"],
            f"seen__category__amount_to_habit__{name}": _ratio(
                rows["spend"] * past["sum_one"], past["sum_spend"]
            ),
            f"known__category__fraud_rate__{name}": past["sum_frauds"] / (past["sum_labels"] + 10),
        }
    )


def _activity(rows, entity: str, habit: int, windows) -> pd.DataFrame:
    timeline = windows(rows, [entity], ["one", "spend", "moment"])
    sums = ["one", "spend"]
    past = {
        "1h": timeline.earlier(3600, sum=sums),
        "1d": timeline.earlier(DAY, sum=sums, max=["spend"]),
        "7d": timeline.earlier(7 * DAY, sum=sums, max=["spend"]),
        "habit": timeline.earlier(habit, sum=sums, min=["moment"], max=["moment"]),
    }
    columns = {}
    for span, window in past.items():
        columns[f"count_{span}"] = window["sum_one"].fillna(0)
        columns[f"mean_{span}"] = window["sum_spend"] / window["sum_one"]
        if "max_spend" in window:
            columns[f"max_{span}"] = window["max_spend"]
    columns |= {
        "total_1d": past["1d"]["sum_spend"].fillna(0),
        "amount_to_habit": _ratio(rows["spend"], columns["mean_habit"]),
        "max_to_habit_7d": _ratio(columns["max_7d"], columns["mean_habit"]),
        "mean_to_habit_7d": _ratio(columns["mean_7d"], columns["mean_habit"]),
        "since_last": rows["second"] - past["habit"]["max_moment"],
        "since_first": rows["second"] - past["habit"]["min_moment"],
    }
    return _features(columns).add_prefix(f"seen__{entity}__")


def _card_pair(rows, partner: str, habit: int, windows) -> pd.DataFrame:
    past = windows(rows, ["card", partner], ["one", "spend"]).earlier(habit, sum=["one", "spend"])
    return _features(
        {
            f"seen__card__count_with__{partner}": past["sum_one"].fillna(0),
            f"seen__card__amount_to_habit_with__{partner}": _ratio(
                rows["spend"] * past["sum_one"], past["sum_spend"]
            ),
        }
    )


def _label_history(rows, labels, entity: str, habit: int, windows) -> pd.DataFrame:
    is_fraud = labels["is_fraud"]
    steps = {
        "labels": labels["one"],
        "frauds": is_fraud.astype(float),
        "spend": labels["spend"].mask(is_fraud),
        "square": labels["spend"].mask(is_fraud) ** 2,
        "fraud_spend": labels["spend"].where(is_fraud),
        "fraud_at": labels["moment"].where(is_fraud),
        "genuine_at": labels["moment"].mask(is_fraud),
    }
    keys = [entity, "second"]
    events = pd.concat([rows[keys], labels[keys].assign(**steps)], ignore_index=True)
    timeline = windows(events, [entity], list(steps))
    week = timeline.earlier(7 * DAY, sum=["labels", "frauds"])[: len(rows)]
    past = timeline.earlier(
        habit,
        sum=["labels", "frauds", "spend", "square"],
        min=["fraud_at", "fraud_spend"],
        max=["fraud_at", "genuine_at"],
    )[: len(rows)]
    columns = {}
    for span, window in {"7d": week, "habit": past}.items():
        columns[f"frauds_{span}"] = window["sum_frauds"].fillna(0)
        columns[f"fraud_rate_{span}"] = window["sum_frauds"] / window["sum_labels"]
    genuine = past["sum_labels"] - past["sum_frauds"]
    mean = _ratio(past["sum_spend"], genuine)
    variance = (_ratio(past["sum_square"], genuine) - mean**2).clip(lower=0)
    columns |= {
        "amount_to_genuine": _ratio(rows["spend"], mean),
        "amount_deviations": (rows["spend"] - mean) / np.sqrt(variance + 1),
        "smallest_fraud": past["min_fraud_spend"],
        "since_first_fraud": rows["second"] - past["min_fraud_at"],
        "since_last_fraud": rows["second"] - past["max_fraud_at"],
        "since_last_genuine": rows["second"] - past["max_genuine_at"],
        "fraud_after_genuine": past["max_fraud_at"] - past["max_genuine_at"],
    }
    return _features(columns).add_prefix(f"known__{entity}__")
