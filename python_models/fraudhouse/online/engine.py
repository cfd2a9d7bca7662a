"""Scores payments with one build's model, and counts each of them for those that follow."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from fraudhouse.alerts.reasons import Explainer
from fraudhouse.alerts.rule_book import RuleBook
from fraudhouse.features.catalogue import features_of
from fraudhouse.graph.rows import Reach, Rows
from fraudhouse.learning.columns import without_columns
from fraudhouse.learning.model import Model
from fraudhouse.learning.profile import read_profile
from fraudhouse.load.keys import read_key
from fraudhouse.online.habits import habits_of
from fraudhouse.online.hand_over import HandOver
from fraudhouse.online.history import History
from fraudhouse.online.labels import Label
from fraudhouse.online.past import past_of
from fraudhouse.online.payments import Payment, stored_schema
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.stores.serve import Action

#: An engine never drops a payment. After so many, a new engine leaves the oldest out.
MOST_ADDED = 100_000
#: The networks count a graph's seconds in 32 bits, so a wild time is scored apart from the rest.
_ERA_SECONDS = 2**30


@dataclass(frozen=True)
class Assessment:
    transaction_id: str
    decision: Action
    #: The names of the rules that it met.
    rules: list[str]
    #: None from a model that had no labels.
    fraud_probability: float | None
    risk: float
    is_over_threshold: bool
    #: The earlier payment of its card that an analyst has confirmed as fraud, if it counts.
    confirmed_fraud_id: str | None
    is_alert: bool
    anomaly_score: float | None
    graph_score: float | None
    #: The user's own, by name.
    features: dict[str, float | None]
    _payment: Payment = field(repr=False, compare=False)
    _number: int = field(repr=False, compare=False)


class Engine:
    """One thread at a time may use it. Its successor can be made in another."""

    def __init__(
        self,
        hand_over: HandOver,
        payments: pa.Table | Sequence[Payment] | None = None,
        labels: Iterable[Label] = (),
    ) -> None:
        """`payments` and `labels` came after the build. What it has already counts once."""
        self.hand_over, self.model_version = hand_over, hand_over.model_version
        self.settings = settings = hand_over.settings
        self._model = model = Model.from_bytes(hand_over.model())
        self._explainer = Explainer(model.detector, read_profile(hand_over.profile), settings)
        key, folder = read_key(hand_over.project_dir), hand_over.folder
        with duckdb.connect(folder / PUBLISHED_FILE, read_only=True) as published:
            self._rule_book = RuleBook(settings, key, published, folder)
        features, labels = features_of(settings, model.keys), list(labels)
        self._history = history = History(
            lambda: past_of(hand_over, [] if payments is None else payments, labels),
            settings,
            list(features.values()),
            hand_over.basis,
        )
        self._first_count = len(history.payments)
        self._own = {
            each.own_name: at for at, each in enumerate(features.values()) if each.own_name
        }
        self._columns = tuple(without_columns(list(features), model.left_out, settings))
        self._shown = np.array([list(features).index(name) for name in self._columns])
        self._node_columns = without_columns(history.neighbours.columns, model.left_out, settings)
        for label in labels:
            if (number := history.payments.number_of(label.transaction_id)) is not None:
                self._tell_rules(number, label)
        # A first score is slow, and an engine that cannot score must not replace one that can.
        if self._first_count:
            self.reasons(self.assess([history.payments.stored(self._first_count - 1)]))

    @property
    def is_outdated(self) -> bool:
        """Whether a new engine should take over."""
        added = len(self._history.payments) - self._first_count
        return added >= MOST_ADDED or self.hand_over.is_superseded

    def assess(self, payments: Sequence[Payment]) -> list[Assessment]:
        """Adds the payments whose ids are new, and scores each from all of an earlier second."""
        numbers = np.array(self._history.add(payments))
        eras = [(payment.get("occurred_second") or 0) // _ERA_SECONDS for payment in payments]
        assessed: dict[int, Assessment] = {}
        for era in set(eras):
            chosen = [at for at, its_era in enumerate(eras) if its_era == era]
            found = self._assess([payments[at] for at in chosen], numbers[chosen])
            assessed |= zip(chosen, found, strict=True)
        return [assessed[at] for at in range(len(payments))]

    def reasons(self, assessments: Sequence[Assessment]) -> list[list[str]]:
        """For each, the weightiest first. Ask before the history gains more."""
        if not assessments:
            return []
        numbers, settings = [each._number for each in assessments], self.settings
        rows, _ = self._rows(np.array(numbers))
        blank = dict.fromkeys(stored_schema(settings).names)
        transactions = [
            {**blank, **each._payment, "node": each._number, "row_id": at}
            for at, each in enumerate(assessments)
        ]
        habits = habits_of(numbers, self._history, settings)
        reasons: list[list[str]] = [[] for _ in assessments]
        for told in self._explainer.reasons(rows, transactions, habits):
            reasons[told["row_id"]].append(told["reason"])
        return reasons

    def remember(self, payments: Sequence[Payment]) -> None:
        """Adds payments that were scored elsewhere."""
        self._history.add(payments)

    def set_status(self, transaction_id: str, status: str) -> bool:
        """False if the payment is not among the recent ones."""
        if (number := self._history.payments.number_of(transaction_id)) is not None:
            self._history.set_status(number, status)
        return number is not None

    def add_label(self, label: Label) -> bool:
        """False if the payment is not among the recent ones."""
        if (number := self._history.payments.number_of(label.transaction_id)) is not None:
            self._history.add_label(number, label)
            self._tell_rules(number, label)
        return number is not None

    def second_of(self, transaction_id: str) -> int | None:
        number = self._history.payments.number_of(transaction_id)
        return None if number is None else self._history.payments.value("occurred_second", number)

    def _rows(self, numbers: np.ndarray) -> tuple[Rows, np.ndarray]:
        """What the model is shown of some payments, and all their features as doubles."""
        history, reach = self._history, self._model.detector.reach
        values = history.features.of([history.payments.row(each) for each in numbers.tolist()])
        graph = None
        if reach is not Reach.NONE:
            graph = history.neighbours.graph(numbers, reach).select(self._node_columns)
        shown = values.take(self._shown, axis=1).astype(np.float32)
        return Rows(self._columns, shown, np.full(len(numbers), np.inf), graph), values

    def _assess(self, payments: Sequence[Payment], numbers: np.ndarray) -> list[Assessment]:
        model, history = self._model, self._history
        rows, values = self._rows(numbers)
        scores = model.detector.score(rows)
        probability, is_high = model.probability(scores.risk), model.is_alert(scores.risk)
        facts: list[dict[str, Any]] = []
        for at, number in enumerate(numbers.tolist()):
            # A refund is only history: it is never fraud.
            is_attempt = history.payments.value("status", number) != "refund"
            confirmed = history.confirmed_fraud_before(number) if is_attempt else None
            is_over_threshold = is_attempt and bool(is_high[at])
            facts.append(
                {
                    "fraud_probability": _unless_nan(probability[at] * is_attempt),
                    "risk": float(scores.risk[at]),
                    "is_over_threshold": is_over_threshold,
                    "confirmed_fraud_id": confirmed,
                    "is_alert": is_over_threshold or confirmed is not None,
                    "anomaly_score": None if scores.anomaly is None else float(scores.anomaly[at]),
                    "graph_score": None if scores.graph is None else float(scores.graph[at]),
                    "features": {name: _unless_nan(values[at, i]) for name, i in self._own.items()},
                }
            )
        rulings = self._rule_book.decide(
            [
                {**payment, **found, **{f"feature_{k}": v for k, v in found["features"].items()}}
                for payment, found in zip(payments, facts, strict=True)
            ]
        )
        return [
            Assessment(
                payment["transaction_id"], *ruling, **found, _payment=payment, _number=number
            )
            for payment, ruling, found, number in zip(
                payments, rulings, facts, numbers.tolist(), strict=True
            )
        ]

    def _tell_rules(self, number: int, label: Label) -> None:
        """A label counts only where none outranks it, and a verdict can be taken back."""
        payment, standings = self._history.payments.stored(number), self._history.standings(number)
        for is_fraud, second in standings:
            self._rule_book.add_label(payment, is_fraud, second)
        if not (standings and standings[-1][0]):
            self._rule_book.add_label(payment, False, label.known_second)


def _unless_nan(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)
