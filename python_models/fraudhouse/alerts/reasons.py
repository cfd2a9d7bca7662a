"""The reasons for a score: which topics raised it most, each told by one of its features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fraudhouse.alerts.habits import Habits
from fraudhouse.alerts.topics import ENCODED, Topics
from fraudhouse.detectors.meta import GRAPH_LOGIT
from fraudhouse.graph.rows import Rows, kind_of
from fraudhouse.learning.model import last_stage
from fraudhouse.learning.profile import Profile
from fraudhouse.settings import Settings

#: Each topic that is occluded costs one more scoring of the rows.
_OCCLUDED_TOPICS = 6

Stored = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Attribution:
    """What a detector read, and how much each value raised its row's risk."""

    inputs: Rows
    weights: np.ndarray  # [n, len(inputs.columns)]
    basis: str


class Explainer:
    """Keep one for each model: it lays out the model's topics only once."""

    def __init__(self, detector: Any, profile: Profile, settings: Settings) -> None:
        self.detector, self.profile, self.settings = detector, profile, settings
        self._topics: dict[tuple[str, ...], Topics] = {}

    def reasons(
        self, rows: Rows, transactions: Stored, habits: Habits | None = None, exact: bool = True
    ) -> list[dict[str, Any]]:
        """At least one reason for each row. `transactions` are those rows as they are stored."""
        return list(self.tell(self.attribute(rows, exact), transactions, habits))

    def attribute(self, rows: Rows, exact: bool) -> Attribution:
        booster: Any
        booster, inputs = last_stage(self.detector, rows)
        if not hasattr(booster, "contributions"):
            # A stored model has none of the features added since.
            rows = rows.select([column for column in rows.columns if column in self.profile])
            return Attribution(rows, self._occlude(rows), "occlusion")
        shap = booster.contributions(inputs, exact)
        basis = "shap" if exact else "approximate_shap"
        found = Attribution(inputs.select(shap.columns), shap.features, basis)
        if GRAPH_LOGIT not in shap.columns:
            return found
        return _through_the_graph(found, self.detector.graph_influence(rows), self.profile)

    def tell(
        self, found: Attribution, transactions: Stored, habits: Habits | None = None
    ) -> Iterator[dict[str, Any]]:
        topics = self._topics_of(found.inputs)
        told = topics.told(found.inputs.features, found.weights)
        for row, transaction in enumerate(transactions):
            for place, index in enumerate(told.columns[row, : told.counts[row]].tolist()):
                feature, wording = found.inputs.columns[index], topics.wordings[index]
                value = float(found.inputs.features[row, index])
                is_quantity = kind_of(feature) not in ENCODED and np.isfinite(value)
                habit = (
                    habits.usual(transaction["node"], feature) if habits and wording.habit else None
                )
                yield {
                    "row_id": transaction.get("row_id"),
                    "reason_rank": place + 1,
                    "topic": wording.topic,
                    "contribution": float(told.contributions[row, place]),
                    "feature": feature,
                    "reason": wording.sentence(
                        value, self.profile[feature].usual, transaction, habit
                    ),
                    "feature_value": value if is_quantity else None,
                    "basis": found.basis,
                }

    def _topics_of(self, rows: Rows) -> Topics:
        columns = tuple(rows.columns)
        if columns not in self._topics:
            self._topics[columns] = Topics(columns, self.profile, self.settings)
        return self._topics[columns]

    def _occlude(self, rows: Rows) -> np.ndarray:
        """How far the risk falls when one of a row's oddest topics is given typical values.

        The fall is put on the topic's oddest feature.
        """
        topics = self._topics_of(rows)
        oddness, topic_of = topics.oddness(rows.features), topics.topic_of
        typical = np.array([self.profile[column].typical() for column in rows.columns], np.float32)
        risk, every_row = self.detector.score(rows).risk, np.arange(len(rows))
        weights = np.zeros(rows.features.shape)
        for _ in range(min(_OCCLUDED_TOPICS, topic_of.max() + 1)):
            oddest = oddness.argmax(axis=1)
            is_occluded = topic_of == topic_of[oddest, None]
            occluded = replace(rows, features=np.where(is_occluded, typical, rows.features))
            # Where votes saturate no single topic moves the risk, and oddness breaks the tie.
            tie_break = 1e-9 * oddness[every_row, oddest]
            weights[every_row, oddest] = risk - self.detector.score(occluded).risk + tie_break
            oddness[is_occluded] = -np.inf
        return weights


def _through_the_graph(found: Attribution, influence: Rows, profile: Profile) -> Attribution:
    """Hands the GAT's part on to the features that moved it, keeping each row's sum.

    What the features do not account for, such as the neighbours' part, stays with the GAT.
    """
    columns, weights = found.inputs.columns, found.weights.copy()
    of_graph = weights[:, [kind_of(column) == "gat" for column in columns]].sum(axis=1)
    rise = found.inputs.column(GRAPH_LOGIT) - profile[GRAPH_LOGIT].typical()
    whole = np.maximum(rise, influence.features.clip(min=0).sum(axis=1)).clip(min=1e-6)
    handed_on = influence.features * (of_graph.clip(min=0) / whole)[:, None]
    weights[:, [columns.index(column) for column in influence.columns]] += handed_on
    weights[:, columns.index(GRAPH_LOGIT)] -= handed_on.sum(axis=1)
    return replace(found, weights=weights)
