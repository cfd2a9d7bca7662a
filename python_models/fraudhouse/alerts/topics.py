"""Groups a model's inputs into topics, and puts each row's topics in the order of their telling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fraudhouse.alerts.oddness import UNUSUAL, Oddness
from fraudhouse.detectors.meta import GRAPH_LOGIT
from fraudhouse.features.wording import wording_of
from fraudhouse.graph.rows import kind_of
from fraudhouse.learning.profile import Profile
from fraudhouse.settings import Settings

MOST_REASONS = 5
#: Kinds of feature whose stored value means nothing to a reader.
ENCODED = ("cat", "near", "gat", "look")
#: A topic with less than this share of the strongest one's contribution is left out.
_WEAKEST_SHARE = 0.05
#: A card is in a burst if the wait since its last payment is this oddly short.
_BURST = 2.25
#: A network's outputs make one reason, told by this one. They sum up the other features and name
#: no fact, so they come last.
_NETWORK_OUTPUTS = {"vae": "vae__error", "look": "look__own", "gat": GRAPH_LOGIT}


class Told(NamedTuple):
    """Each is [n, reasons], but for `counts`, which says how many of them a row has."""

    columns: np.ndarray
    contributions: np.ndarray
    counts: np.ndarray


class Topics:
    """Made once for a model's columns."""

    def __init__(self, columns: Sequence[str], profile: Profile, settings: Settings) -> None:
        self.wordings = [wording_of(column, settings) for column in columns]
        self.oddness = Oddness([profile[column] for column in columns])
        keys = [
            (wording.topic, _NETWORK_OUTPUTS.get(kind_of(column)))
            for column, wording in zip(columns, self.wordings, strict=True)
        ]
        topics = list(dict.fromkeys(keys))
        #: [columns]: the topic of each.
        self.topic_of = np.array([topics.index(key) for key in keys])
        self._is_member = self.topic_of[:, None] == np.arange(len(topics))
        self._members = [
            np.array([columns.index(output)]) if output else np.flatnonzero(members)
            for (_, output), members in zip(topics, self._is_member.T, strict=True)
        ]
        self._is_summary = np.array([output is not None for _, output in topics])
        self._clarity = np.array([0.25 if kind_of(column) in ENCODED else 1 for column in columns])
        self._is_vague = np.array([wording.phrase.is_vague for wording in self.wordings])
        first = [self.wordings[at] for at in self._is_member.argmax(axis=0)]
        subjects = np.array([wording.subject for wording in first])
        self._is_same_subject = subjects[:, None] == subjects
        self._is_of_card = subjects == "card"
        self._gaps = [at for at, wording in enumerate(self.wordings) if wording.habit == "gap"]
        self._usual_gaps = [(profile[columns[at]].usual or [0])[0] for at in self._gaps]
        self._is_novelty = np.array([name.startswith(("new ", "card and ")) for name, _ in topics])
        #: For each entity but the card: its column of other cards' payments, and its topics.
        self._entities = [
            (at, subjects == self.wordings[at].subject)
            for at, column in enumerate(columns)
            if column.endswith("__other_cards")
        ]

    def told(self, values: np.ndarray, weights: np.ndarray) -> Told:
        totals, oddness = weights @ self._is_member, self.oddness(values)
        # A topic is told by a feature that both raised the risk and has a value worth telling.
        merit = weights * self._clarity * (oddness.clip(0, 3) ** 2 + 0.05)
        tellers = np.stack([own[merit[:, own].argmax(axis=1)] for own in self._members], axis=1)
        is_short = values[:, self._gaps] < self._usual_gaps
        is_burst = (is_short & (oddness[:, self._gaps] >= _BURST)).sum(axis=1) > 0
        oddness = np.take_along_axis(oddness, tellers, axis=1)
        strongest = (totals * ~self._is_summary).max(axis=1, keepdims=True, initial=0)
        is_weak = totals <= _WEAKEST_SHARE * strongest
        tier = np.select([is_weak, self._is_summary, oddness <= UNUSUAL], [3, 2, 1], 0)
        weight, is_vague = self._subjects(values, totals.clip(min=0), is_burst)
        first = np.lexsort((-totals, self._is_vague[tellers], is_vague, -weight, tier))[:, :1]
        order = np.lexsort((-totals, tier, np.arange(totals.shape[1]) != first))[:, :MOST_REASONS]
        return Told(
            np.take_along_axis(tellers, order, axis=1),
            np.take_along_axis(totals, order, axis=1),
            (~is_weak).sum(axis=1).clip(1, MOST_REASONS),
        )

    def _subjects(
        self, values: np.ndarray, raised: np.ndarray, is_burst: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """[n, topics]: the weight of each topic's subject, and whether another tells it better.

        What a device does is spread over several topics, each of which may lose to a single column
        that weighs far less than they do together. So the first reason comes from the subject that
        raised the risk most.

        The history of a device that no other card has used is a copy of this card's. In a burst it
        counts for the card. Otherwise all that it shows is that the device is new.
        """
        weight = (raised[:, None, :] * self._is_same_subject).sum(axis=2)
        is_vague = np.zeros(raised.shape, bool)
        for other_cards, is_own in self._entities:
            is_unshared, is_history = values[:, [other_cards]] == 0, is_own & ~self._is_novelty
            echo = (raised * is_history * is_unshared).sum(axis=1) * is_burst
            weight = weight + echo[:, None] * (self._is_of_card.astype(int) - is_own)
            is_vague |= np.where(is_unshared, is_history, is_own & self._is_novelty)
        return weight, is_vague
