"""The edges of `fh_node_edges`, found by following links from each payment to earlier ones."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from fraudhouse.graph.batches import relations
from fraudhouse.graph.rows import NEVER, Graph, Reach
from fraudhouse.online.formulas import Row
from fraudhouse.online.nodes import Projection
from fraudhouse.online.payments import Payments
from fraudhouse.online.timeline import Sorted, Timeline, differs
from fraudhouse.settings import Settings

#: The number of no payment. It reaches the last row of each array, which no payment takes.
_NONE = -1
_PCA = 1
_SPARE_ROWS = 500_000
_ROWS_IN_BULK = 100_000
#: As in `read_graph`, a relation gets more slots than this only where a row fills them.
_USUAL_SLOTS = 16


class Neighbours:
    """The payments that share a relation's key form a chain, in order of time and id."""

    def __init__(self, payments: Payments, basis: Mapping[str, Any], settings: Settings) -> None:
        self._payments, self._project = payments, Projection(basis, settings)
        self.columns, self._relations = self._project.columns, relations(settings)
        graph, entities = settings.graph, self._relations[2:]
        caps = [graph.time_neighbours, graph.pca_neighbours]
        self._caps = np.array(caps + [graph.entity_neighbours] * len(entities))
        self._looked_at = np.array([caps[0], graph.pca_candidates, *self._caps[2:]])
        self._reach = np.full(len(self._relations), settings.lookback_seconds // 2)
        self._reach[0] = graph.time_window_seconds
        if not settings.time:
            self._reach[:] = 0
        self._key_places = [payments.places[f"{entity}_key"] for entity in entities]

        self._seconds = np.empty(0, np.int64)
        self._features = np.empty((0, len(self.columns)), np.float32)
        self.label_seconds = np.empty((0, 3), np.int64)
        #: By relation: the payment before each one, and the latest one of an earlier second.
        self._before = np.empty((0, len(self._relations)), np.int32)
        self._earlier = self._before.copy()
        self._make_room()
        self._timelines = self._link_first(entities)

    def add(self, numbers: Sequence[int], rows: Sequence[Row]) -> None:
        """`numbers` follow each other."""
        self._make_room()
        new, places = slice(numbers[0], numbers[-1] + 1), self._payments.places
        self._features[new], cells = self._project(
            lambda name: np.array([row[places[name]] for row in rows], float)
        )
        self._seconds[new] = seconds = [row[places["occurred_second"]] for row in rows]
        self.label_seconds[new], self._before[new], self._earlier[new] = NEVER, _NONE, _NONE
        for number, row, second, cell in zip(numbers, rows, seconds, cells.tolist(), strict=True):
            for relation, key in enumerate([0, cell, *(row[at] for at in self._key_places)]):
                if key is not None:
                    self._link(number, relation, self._timelines[relation].moment_of(key, second))

    def latest_sharing(self, number: int, relation: str, most: int) -> list[int]:
        """A payment and those before it that share an entity, the latest first."""
        before, chain = self._before[:, self._relations.index(relation)], [number]
        while len(chain) < most and (number := before.item(number)) != _NONE:
            chain.append(number)
        return chain

    def graph(self, targets: np.ndarray, reach: Reach) -> Graph:
        first_hop = self._sources(targets)
        near = np.unique(np.append(first_hop, targets))
        near = near[near != _NONE]
        sources = self._sources(near)
        if reach is Reach.NEAREST:
            is_source = np.ones(len(near), bool)
            is_source[near.searchsorted(targets)] = False
            sources[1:, is_source] = _NONE
        widths = np.minimum(self._caps, len(sources))
        slot_relation = np.repeat(np.arange(len(widths)), widths)
        steps = np.arange(len(slot_relation)) - slot_relation.searchsorted(slot_relation)
        edges = sources[steps, :, slot_relation].T
        nodes = np.unique(np.concatenate([[_NONE], near, edges.ravel()]))[1:]
        neighbours = np.full((len(nodes), len(steps)), _NONE, np.int32)
        neighbours[nodes.searchsorted(near)] = nodes.searchsorted(edges, side="right") - 1
        return Graph(
            columns=self.columns,
            features=self._features[nodes],
            second=self._seconds[nodes],
            label_seconds=self.label_seconds[nodes],
            neighbours=neighbours,
            relations=self._relations,
            slot_relation=slot_relation,
            targets=nodes.searchsorted(targets).astype(np.int32),
        )

    def _sources(self, targets: np.ndarray) -> np.ndarray:
        """[steps, targets, relations]: the source of each edge, the nearest first."""
        oldest = self._seconds[targets, None] - self._reach
        lanes, chain = np.arange(len(self._relations)), [self._earlier[targets]]
        for step in range(1, max(self._looked_at.max(), self._caps.max())):
            if step >= _USUAL_SLOTS and not np.any(
                (self._seconds[chain[-1]] >= oldest) & (step < self._looked_at)
            ):
                break
            chain.append(self._before[chain[-1], lanes])
        sources = np.array(chain)
        sources[self._seconds[sources] < oldest] = _NONE

        candidates, axes = sources[: self._looked_at[_PCA], :, _PCA], self._project.axes
        apart = self._features[targets, :axes] - self._features[candidates, :axes]
        # Added in order and as floats, so that near ties fall as they do in SQL.
        distance = np.add.accumulate(apart * apart, axis=2)[:, :, -1].astype(float)
        is_out = (distance > self._project.tau**2) | (candidates == _NONE)
        distance[is_out], candidates[is_out] = np.inf, _NONE
        nearest = candidates[distance.argsort(axis=0, kind="stable"), np.arange(len(targets))]
        sources[:, :, _PCA] = _NONE
        sources[: len(nearest), :, _PCA] = nearest
        return np.where(np.arange(len(sources))[:, None, None] < self._caps, sources, _NONE)

    def _link(self, number: int, relation: int, moment: int) -> None:
        timeline = self._timelines[relation]
        place = timeline.place_of(moment, number)
        if before := next(timeline.before(place, moment), None):
            self._before[number, relation] = before[1]
            earlier = self._earlier[before[1], relation] if before[0] == moment else before[1]
            self._earlier[number, relation] = earlier
        later = timeline.onward(place, moment)
        if following := next(later, None):
            self._before[following[1], relation] = number
            if following[0] > moment:
                ties = takewhile(lambda each: each[0] == following[0], later)
                self._earlier[[following[1], *(each[1] for each in ties)], relation] = number
        timeline.insert(place, moment, number)

    def _link_first(self, entities: Sequence[str]) -> list[Timeline]:
        first = self._payments.first
        count, cells = len(first), np.empty(len(first), np.int64)
        for start in range(0, count, _ROWS_IN_BULK):
            part = first.slice(start, _ROWS_IN_BULK)
            rows = slice(start, start + len(part))
            self._features[rows], cells[rows] = self._project(
                lambda name, part=part: part[name].to_numpy().astype(float)  # type: ignore[misc]
            )
        self._seconds[:count] = first["occurred_second"].to_numpy()
        self.label_seconds[:count], self._before[:count], self._earlier[:count] = (
            NEVER,
            _NONE,
            _NONE,
        )
        keyed = [(np.arange(count), np.zeros(count, np.int64)), (np.arange(count), cells)]
        for column in (first[f"{entity}_key"] for entity in entities):
            keyed.append((np.flatnonzero(column.is_valid()), column.fill_null(0).to_numpy()))
        timelines = []
        for relation, (numbers, keys) in enumerate(keyed):
            chain = Sorted.of(numbers, keys, self._seconds)
            timelines.append(Timeline(chain, self._payments.id_of))
            before = np.where(chain.starts_key, _NONE, np.roll(chain.events, 1))
            first_of_second = np.maximum.accumulate(
                np.arange(len(numbers)) * differs(chain.moments)
            )
            self._before[chain.events, relation] = before
            self._earlier[chain.events, relation] = before[first_of_second]
        return timelines

    def _make_room(self) -> None:
        if len(self._payments) < len(self._seconds):
            return
        for name in ("_seconds", "_features", "label_seconds", "_before", "_earlier"):
            old = getattr(self, name)
            grown = np.zeros((len(self._payments) + _SPARE_ROWS, *old.shape[1:]), old.dtype)
            grown[: len(old)] = old
            setattr(self, name, grown)
        self._seconds[_NONE], self._before[_NONE] = -NEVER, _NONE
