"""Times the GAT beside stock torch-geometric, on the graph of a built project."""

import timeit
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import torch

from benchmarks.yardstick.gat import stock_gat
from fraudhouse.detectors.base import VALIDATION_SHARE
from fraudhouse.detectors.gat import GatDetector
from fraudhouse.detectors.neighbours import with_neighbour_features
from fraudhouse.detectors.rows import Reach
from fraudhouse.learning.window import Window
from fraudhouse.networks.gat import HIDDEN
from fraudhouse.warehouse import Warehouse

SCORED_ROWS, LAYER_ROWS = 200_000, 50_000


def compare_gat(project: Path) -> dict[str, tuple[float, float]]:
    """Our seconds and the stock ones, for the whole network and for one attention layer."""
    with duckdb.connect(project / "warehouse" / "work.duckdb") as work:
        window = Window(Warehouse(work, "main"))
        settings, mature = window.settings, window.mature()
        sample = window.training_rows(mature.sample(settings.training_rows), Reach.NEAREST)
        train, validation = with_neighbour_features(sample).split(VALIDATION_SHARE)
        scored = with_neighbour_features(window.rows(mature.node[-SCORED_ROWS:], Reach.NEAREST))

    ours, stock = GatDetector(settings), GatDetector(settings)
    our_training = _best(lambda: ours.fit_prepared(train, validation))
    with stock_gat():
        stock_training = _best(lambda: stock.fit_prepared(train, validation))
    stock.network_.load_state_dict(ours.network_.state_dict())
    np.testing.assert_allclose(stock.outputs(scored)[0], ours.outputs(scored)[0], atol=1e-3)
    return {
        "network, scoring": (
            _best(lambda: ours.outputs(scored)),
            _best(lambda: stock.outputs(scored)),
        ),
        "network, training": (our_training, stock_training),
        **_compare_layer(ours.network_.second, stock.network_.second, scored.graph),
    }


def _compare_layer(ours, stock, graph) -> dict[str, tuple[float, float]]:
    neighbours = graph.neighbours[graph.targets[-LAYER_ROWS:]]
    used, place = np.unique(neighbours, return_inverse=True)
    slots = torch.from_numpy(np.where(neighbours < 0, -1, place).T.astype(np.int32)).contiguous()
    sources = torch.randn(len(used), HIDDEN, requires_grad=True)
    targets = torch.randn(len(neighbours), HIDDEN, requires_grad=True)
    edges = torch.randn(*slots.shape, stock.edge_dim)
    target, slot = (slots.T >= 0).nonzero(as_tuple=True)
    edge_list = torch.stack([slots[slot, target], target]), edges[slot, target]
    layers = (
        lambda: ours(ours.prepare(sources), targets, slots, edges)[0],
        lambda: stock((sources, targets), *edge_list),
    )
    return {
        "one layer, scoring": tuple(_best(torch.no_grad()(layer)) for layer in layers),
        "one layer, training": tuple(
            _best(lambda layer=layer: layer().square().sum().backward()) for layer in layers
        ),
    }


def _best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))
