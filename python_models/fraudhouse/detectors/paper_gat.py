"""The paper's GAT as a detector."""

import json
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.encoding import Encoder
from fraudhouse.detectors.neighbours import graph_of, slot_steps, with_neighbour_features
from fraudhouse.graph.rows import Reach, Rows, thinned_classes
from fraudhouse.networks import training
from fraudhouse.networks.paper_gat import Gat, GraphTensors
from fraudhouse.networks.training import tensor

BATCH_ROWS, STOPPING_ROWS = 256, 1_500


class PaperGat(Detector):
    wants_hard_rows = True

    @property
    def reach(self) -> Reach:
        # Models of formats 1 and 2 hold this network without `paper_settings` too.
        return Reach.ALL if self.settings.paper_settings else Reach.NEAREST

    def fit(self, train: Rows, validation: Rows) -> Self:
        return self.fit_prepared(*map(with_neighbour_features, (train, validation)))

    def score(self, rows: Rows) -> Scores:
        logit = self.outputs(with_neighbour_features(rows))[0][:, 0]
        return Scores(logit, graph=expit(logit))

    def fit_prepared(self, train: Rows, validation: Rows) -> Self:
        """`fit` on rows that already have their neighbour features."""
        graph = graph_of(train)
        self.relations_ = len(graph.relations)
        self.encoder_ = Encoder.fit(train.columns, train.features)
        self.node_encoder_ = Encoder.fit(graph.columns, graph.features[graph.targets])
        tensors, targets, own, slots = self._inputs(train)
        later = validation.take(thinned_classes(validation.label, STOPPING_ROWS))
        shares_graph = graph_of(later).features is graph.features
        later_inputs = self._inputs(later, tensors if shares_graph else None)
        label, later_label = (tensor(rows.label).float() for rows in (train, later))
        weight, later_weight = map(_class_weights, (label, later_label))

        def batch_loss(batch: Tensor) -> Tensor:
            logit = self.network_(tensors, targets[batch], own[batch], slots)[0][:, 0]
            return binary_cross_entropy_with_logits(logit, label[batch], weight[batch])

        def draw_epoch() -> Tensor:
            return torch.randperm(len(label))

        def validation_loss() -> float:
            logit = self.network_(*later_inputs)[0][:, 0]
            return binary_cross_entropy_with_logits(logit, later_label, later_weight).item()

        schedule = training.Schedule(self.scaled(100), BATCH_ROWS, 1e-3)
        with training.seeded(self.settings.seed):
            self.network_ = self._new_network()
            training.train(self.network_, batch_loss, draw_epoch, validation_loss, schedule)
        return self

    def outputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """For prepared rows: the logit and embedding [n, 9], and each slot's attention [n, k]."""
        with torch.no_grad():
            output, attention = self.network_(*self._inputs(rows))
        return output.cpu().numpy(), attention.cpu().numpy()

    def influence(self, rows: Rows) -> np.ndarray:
        """For prepared rows: gradient times input of the logit, [n, len(encoder_.columns)]."""
        tensors, targets, own, slots = self._inputs(rows)
        network = self.network_.requires_grad_(False)
        logit = network(tensors, targets, own.requires_grad_(), slots)[0][:, 0]
        (gradient,) = torch.autograd.grad(logit.sum(), own)
        return (gradient * own).detach().cpu().numpy()[:, : len(self.encoder_.columns)]

    def _new_network(self) -> Gat:
        widths = (self.encoder_.width, self.node_encoder_.width, self.relations_)
        return Gat(*widths, dropout=0.2).to(training.DEVICE)

    def _inputs(
        self, rows: Rows, tensors: GraphTensors | None = None
    ) -> tuple[GraphTensors, Tensor, Tensor, tuple[Tensor, Tensor]]:
        """The arguments of `Gat.forward`. `tensors` is the rows' graph, if already encoded."""
        graph = graph_of(rows)
        if tensors is None:
            nodes = graph.select(self.node_encoder_.columns).features
            tensors = GraphTensors.of(graph, self.node_encoder_.for_networks(nodes))
        own = tensor(self.encoder_.for_networks(rows.select(self.encoder_.columns).features))
        # The inner hop reads every slot, and the outer hop may read only the nearest.
        inner = np.arange(len(graph.slot_relation))
        outer = inner if self.reach is Reach.ALL else inner[slot_steps(graph) == 1]
        return tensors, tensor(graph.targets.astype(np.int32)), own, (tensor(outer), tensor(inner))

    def save(self, folder: Path) -> None:
        (folder / "relations.json").write_text(json.dumps(self.relations_))
        self.encoder_.save(folder / "encoder.json")
        self.node_encoder_.save(folder / "node_encoder.json")
        training.save_weights(self.network_, folder / "gat.safetensors")

    def load(self, folder: Path) -> Self:
        self.relations_ = json.loads((folder / "relations.json").read_text())
        self.encoder_ = Encoder.load(folder / "encoder.json")
        self.node_encoder_ = Encoder.load(folder / "node_encoder.json")
        self.network_ = self._new_network()
        training.load_weights(self.network_, folder / "gat.safetensors")
        return self


def _class_weights(label: Tensor) -> Tensor:
    """Weights with mean 1 that give each class half of the total."""
    rate = label.mean()
    return torch.where(label == 1, 0.5 / rate, 0.5 / (1 - rate))
