"""What a row's nearest neighbours say about it, as plain features."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from fraudhouse.detectors.rows import Graph, Rows, kind_of
from fraudhouse.networks.gat import EDGE_FACTS, GraphTensors
from fraudhouse.networks.training import predict, tensor

NEAREST = 4


def graph_of(rows: Rows) -> Graph:
    """The rows' graph; rows that come without one stand alone."""
    count = len(rows)
    return rows.graph or Graph(
        columns=("row__amount",),
        features=np.zeros((count, 1), np.float32),
        second=np.zeros(count, np.int64),
        label_seconds=np.zeros((count, 3), np.int64),
        neighbours=np.empty((count, 0), np.int32),
        relations=("time",),
        slot_relation=np.empty(0, np.int64),
        targets=np.arange(count),
    )


def slot_steps(graph: Graph) -> np.ndarray:
    """[k]: 1 for the nearest slot of each relation, 2 for the next, and so on."""
    first = np.searchsorted(graph.slot_relation, graph.slot_relation)
    return np.arange(len(first)) - first + 1


def without_relations(rows: Rows, dropped: str) -> Rows:
    """`dropped` is `time`, `pca`, or `entity` for all the others."""
    graph = graph_of(rows)
    kinds = np.array([name if name in ("time", "pca") else "entity" for name in graph.relations])
    kept = kinds[graph.slot_relation] != dropped
    graph = replace(
        graph, neighbours=graph.neighbours[:, kept], slot_relation=graph.slot_relation[kept]
    )
    return replace(rows, graph=graph)


def with_neighbour_features(rows: Rows) -> Rows:
    """Adds `near__<relation>__<fact>_<step>` for the nearest rows that share an entity."""
    graph = graph_of(rows)
    steps, relation = slot_steps(graph), np.array(graph.relations)[graph.slot_relation]
    slots = np.flatnonzero((steps <= NEAREST) & ~np.isin(relation, ["time", "pca"]))
    if not len(slots):
        return rows
    tensors = GraphTensors.of(graph, graph.features)
    categories = [index for index, name in enumerate(graph.columns) if kind_of(name) == "cat"][:1]
    codes = tensors.features[:, categories]
    facts = (*EDGE_FACTS, "same_category")[: len(EDGE_FACTS) + len(categories)]

    def describe(targets: Tensor) -> Tensor:
        sources, edges = tensors.edges(targets, tensor(slots))
        values = edges[..., : len(facts)]
        values[..., len(EDGE_FACTS) :] = codes[sources] == codes[targets]
        return values.masked_fill((sources < 0).unsqueeze(2), np.nan).transpose(0, 1).flatten(1)

    names = [f"near__{relation[slot]}__{fact}_{steps[slot]}" for slot in slots for fact in facts]
    return rows.extended(names, predict(describe, tensor(graph.targets)))
