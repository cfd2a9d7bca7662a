"""The GAT as a detector."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.edges import Edges
from fraudhouse.detectors.encoding import pieces_of
from fraudhouse.detectors.neighbours import graph_of
from fraudhouse.detectors.ramps import Ramps
from fraudhouse.graph.rows import Graph, Reach, Rows
from fraudhouse.networks import gat
from fraudhouse.networks.layers import Array, Weights, dense, descend

BATCH_ROWS = 256
#: The share of frauds in a batch. It takes the place of the paper's class weights.
FRAUD_SHARE = 0.15
#: With few frauds, more steps would only learn them by heart.
FRAUDS_PER_STEP, FEWEST_STEPS, MOST_STEPS = 6, 100, 600
OWN_RAMPS = 4
#: The share of a row's own values that each step of training replaces by their means.
HIDDEN_SHARE = 0.1
#: A node has few columns, so the amount and the hour can be finely cut.
NODE_RAMPS = {"row__amount": 32, "row__hour_sin": 8, "row__hour_cos": 8}
PIECE_ROWS = 512


class Piece(NamedTuple):
    """What the network makes of some rows."""

    own: gat.Encoded
    attention: np.ndarray
    logit: np.ndarray
    first: np.ndarray
    second: np.ndarray


class GatDetector(Detector):
    wants_hard_rows = True
    reach = Reach.NEIGHBOURS

    def fit(self, train: Rows, validation: Rows) -> Self:
        graph = graph_of(train)
        self.own_ = Ramps.fit(train.columns, train.features, lambda _: OWN_RAMPS)
        nodes = graph.features[graph.targets]
        self.node_ = Ramps.fit(graph.columns, nodes, lambda name: NODE_RAMPS.get(name, 0))
        return self._learn(train, None, share_of_steps=1)

    def refit(self, rows: Rows) -> Self:
        """Brief, since it only scores the past."""
        return copy.copy(self)._learn(rows, None, share_of_steps=0.5)

    def extend(self, rows: Rows) -> Self:
        return copy.copy(self)._learn(rows, self.weights_, share_of_steps=0.35)

    def _learn(self, rows: Rows, start: Weights | None, share_of_steps: float) -> Self:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        from fraudhouse.networks.training import tensor

        steps = np.clip(rows.label.sum() / FRAUDS_PER_STEP, FEWEST_STEPS, MOST_STEPS)
        steps, random = (
            self.scaled(share_of_steps * steps),
            np.random.default_rng(self.settings.seed),
        )
        graph, features = self._graph(rows), rows.select(self.own_.encoder.columns).features
        edges, own = Edges(graph), self.own_.compact(features)
        used, place = _used_nodes(graph)
        nodes = self.node_.compact(graph.features[used])
        classes = [np.flatnonzero(rows.label == label) for label in (0, 1)]
        frauds = round(FRAUD_SHARE * BATCH_ROWS)
        label = tensor((np.arange(BATCH_ROWS) >= BATCH_ROWS - frauds).astype(np.float32))

        def loss(weights: Weights) -> Array:
            batch = np.concatenate([*map(random.choice, classes, [BATCH_ROWS - frauds, frauds])])
            targets = graph.targets[batch]
            sources = edges.sources(targets)
            wanted = place[np.r_[targets, sources.flatten()]]
            inputs = self.node_.spread(gat.Encoded(nodes.numbers[wanted], nodes.codes[wanted]))
            embedded = gat.embed_nodes(torch, weights, gat.Encoded(*map(tensor, inputs)))
            centre, around = embedded[:BATCH_ROWS], embedded[BATCH_ROWS:]
            sent = dense(weights, "sender", around).reshape(*sources.shape, gat.MESSAGE)
            facts, is_filled = tensor(edges.facts(targets, sources)), tensor(sources >= 0)
            context, _ = gat.attend(torch, weights, centre, sent, facts, is_filled)
            shown = random.random((BATCH_ROWS, own.numbers.shape[1]), np.float32) >= HIDDEN_SHARE
            partly = gat.Encoded(own.numbers[batch] * shown, own.codes[batch])
            itself = gat.Encoded(*map(tensor, self.own_.spread(partly)))
            logit = gat.classify(torch, weights, itself, context, centre)[0]
            # A node that learns to look like fraud by itself tells its card's next payments so,
            # weeks before its label arrives.
            alone = dense(weights, "alone", centre)[:, 0]
            return cross_entropy(logit, label) + cross_entropy(alone, label) / 2

        if start:
            self.weights_ = descend(start, loss, steps, rate=4e-3, decay=0.2)
        else:
            new = gat.new_gat(random, self.own_.widths, self.node_.widths, edges.width)
            self.weights_ = descend(new, loss, steps, rate=1e-2, decay=share_of_steps)
        return self

    def score(self, rows: Rows) -> Scores:
        logit = np.concatenate([piece.logit for piece in self._pieces(rows)])
        return Scores(logit, graph=expit(logit))

    def attention(self, rows: Rows) -> np.ndarray:
        """[n, k]: each slot's share of the attention that went to neighbours."""
        weights = np.concatenate([piece.attention.sum(2).T for piece in self._pieces(rows)])
        return weights / weights.sum(1, keepdims=True).clip(min=1e-30)

    def influence(self, rows: Rows) -> Rows:
        """How much each feature raised the logit: the gradient times its way from the typical."""
        ramps, columns = self.own_, tuple(self.own_.encoder.columns)
        width, influence = ramps.widths.numbers, []
        typical = np.zeros(width, np.float32)
        typical[width - len(ramps.column) :] = (-ramps.middle * ramps.slope).clip(-0.5, 0.5)
        belongs_to = np.eye(len(columns), dtype=np.float32)[ramps.sources]
        for piece in self._pieces(rows):
            gradient = gat.own_gradient(self.weights_, piece.first, piece.second)
            by_column = (gradient[:, :width] * (piece.own.numbers - typical)) @ belongs_to
            vectors = self.weights_["own_codes"][piece.own.codes]
            by_category = gradient[:, width:].reshape(vectors.shape) * vectors
            by_column[:, ramps.categories] += by_category.sum(2)
            influence.append(by_column)
        return replace(rows, columns=columns, features=np.concatenate(influence))

    def _pieces(self, rows: Rows) -> Iterator[Piece]:
        graph, weights = self._graph(rows), self.weights_
        edges, (used, place) = Edges(graph), _used_nodes(graph)
        embedded = np.concatenate(
            [
                gat.embed_nodes(np, weights, self.node_(graph.features[used[piece]]))
                for piece in pieces_of(len(used), 8 * PIECE_ROWS)
            ]
        )
        sent = dense(weights, "sender", embedded)
        features = rows.select(self.own_.encoder.columns).features
        for piece in pieces_of(len(rows), PIECE_ROWS):
            targets, own = graph.targets[piece], self.own_(features[piece])
            sources, centre = edges.sources(targets), embedded[place[targets]]
            facts, around = edges.facts(targets, sources), sent.take(place[sources], axis=0)
            context, attention = gat.attend(np, weights, centre, around, facts, sources >= 0)
            yield Piece(own, attention, *gat.classify(np, weights, own, context, centre))

    def _graph(self, rows: Rows) -> Graph:
        return graph_of(rows).select(self.node_.encoder.columns)

    def save(self, folder: Path) -> None:
        self.own_.save(folder / "own")
        self.node_.save(folder / "node")
        save_file(self.weights_, folder / "gat.safetensors")

    def load(self, folder: Path) -> Self:
        self.own_, self.node_ = Ramps.load(folder / "own"), Ramps.load(folder / "node")
        self.weights_ = load_file(folder / "gat.safetensors")
        return self


def _used_nodes(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The rows and their neighbours, and each node's place among them. An empty slot gets 0."""
    place = np.zeros(len(graph.second) + 1, np.int64)
    place[graph.targets] = place[graph.neighbours[graph.targets]] = 1
    place[-1] = 0
    used = np.flatnonzero(place)
    place[used] = np.arange(len(used))
    return used, place
