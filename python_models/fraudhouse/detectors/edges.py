"""What the GAT is told of each edge into a row."""

import numpy as np

from fraudhouse.detectors.neighbours import slot_steps
from fraudhouse.graph.rows import Graph, kind_of


class Edges:
    """A neighbour's label counts only if it was known before the row's second."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.steps = graph, slot_steps(graph)[:, None]
        self.amount = graph.features[:, graph.columns.index("row__amount")]
        self.categories = [i for i, name in enumerate(graph.columns) if kind_of(name) == "cat"]
        #: [relations, k]
        self.is_of = np.arange(len(graph.relations))[:, None] == graph.slot_relation
        self.width = 8 + len(self.categories) + 2 * len(graph.relations)

    def sources(self, targets: np.ndarray) -> np.ndarray:
        """[k, n]: a node, or -1 in an empty slot."""
        return np.ascontiguousarray(self.graph.neighbours[targets].T)

    def facts(self, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """[k, n, width]. They mean nothing in an empty slot."""
        graph, relations = self.graph, len(self.is_of)
        now = graph.second[targets]
        facts = np.empty((self.width, *sources.shape), np.float32)
        facts[0] = (np.log(np.maximum(now - graph.second[sources], 1), dtype=np.float32) - 9) / 3
        facts[1] = np.abs(facts[0])
        change = self.amount[targets] - self.amount[sources]
        facts[2], facts[3] = np.where(np.isnan(change), 0, change.clip(-20, 20)), change == 0
        known = graph.label_seconds.take(sources, axis=0) < now[:, None]
        genuine, fraud, cleared = known[..., 0], known[..., 1], known[..., 2]
        facts[4], facts[5] = 2 * (fraud > cleared), cleared | (genuine > fraud)
        facts[6], facts[7] = self.steps == 1, 1 / self.steps
        for place, column in enumerate(self.categories, 8):
            facts[place] = graph.features[sources, column] == graph.features[targets, column]
        facts[-2 * relations : -relations] = self.is_of[:, :, None]
        # The card's last payment may also be the device's last.
        for place, slots in enumerate(self.is_of, self.width - relations):
            facts[place] = (sources[slots, None] == sources).any(axis=0)
        return facts.transpose(1, 2, 0)
