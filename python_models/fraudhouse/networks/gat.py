"""The hybrid's graph attention network.

Each node is embedded by its own columns. A row then attends to its neighbours as in GATv2 (Brody
and others, 2022): a message depends on both ends and on the edge, and decides its own weight.
"""

from typing import NamedTuple

import numpy as np

from fraudhouse.networks.layers import Array, Weights, dense, new_layers, noise, relu

HEADS, MESSAGE, NODE, OWN, HIDDEN, CATEGORY = 4, 32, 24, 96, 48, 8


class Encoded(NamedTuple):
    numbers: Array  # [n, width] float32
    #: [n, categories]: rows of one table that all the category columns share.
    codes: Array


class Widths(NamedTuple):
    numbers: int
    categories: int
    codes: int


def new_gat(random: np.random.Generator, own: Widths, node: Widths, facts: int) -> Weights:
    layers = new_layers(
        random,
        node_in=(node.numbers + CATEGORY * node.categories, HIDDEN),
        node_out=(HIDDEN, NODE),
        alone=(NODE, 1),
        sender=(NODE, MESSAGE),
        receiver=(NODE, MESSAGE),
        edge=(facts, MESSAGE),
        attend=(MESSAGE, HEADS),
        own=(own.numbers + CATEGORY * own.categories, OWN),
        join=(OWN + MESSAGE + NODE, HIDDEN),
        logit=(HIDDEN, 1),
    )
    # The way from a neighbour is long. Started weak, it loses to learning the rows by heart.
    for name in ("node_in", "node_out", "sender", "edge"):
        layers[name] *= 2.4
    return layers | {
        "own_codes": noise(random, 0.1, own.codes + 1, CATEGORY),
        "node_codes": noise(random, 0.3, node.codes + 1, CATEGORY),
        "empty": noise(random, 0, HEADS),
    }


def embed_nodes(xp: Array, weights: Weights, nodes: Encoded) -> Array:
    """[m, NODE]"""
    hidden = relu(dense(weights, "node_in", _flat(xp, nodes, weights["node_codes"])))
    return relu(dense(weights, "node_out", hidden))


def attend(
    xp: Array, weights: Weights, centre: Array, sent: Array, edges: Array, is_filled: Array
) -> tuple[Array, Array]:
    """The context [n, MESSAGE], and the attention [k, n, HEADS].

    `sent` is [k, n, MESSAGE] and `edges` [k, n, facts]. Attention may also go to no neighbour,
    so the context tells many suspicious neighbours from one.
    """
    slots, count, facts = edges.shape
    of_edges = (edges.reshape(-1, facts) @ weights["edge"]).reshape(slots, count, MESSAGE)
    messages = relu(sent + of_edges + dense(weights, "receiver", centre)).reshape(-1, MESSAGE)
    logits = dense(weights, "attend", messages).reshape(slots, count, HEADS)
    odds = xp.exp(logits.clip(-20, 20)) * is_filled[:, :, None]
    attention = odds / (odds.sum(0) + xp.exp(weights["empty"]))
    by_head = messages.reshape(slots, count, HEADS, MESSAGE // HEADS)
    return (by_head * attention[..., None]).sum(0).reshape(count, MESSAGE), attention


def classify(
    xp: Array, weights: Weights, own: Encoded, context: Array, centre: Array
) -> tuple[Array, Array, Array]:
    """The logit [n], and the two hidden layers before it."""
    first = relu(dense(weights, "own", _flat(xp, own, weights["own_codes"])))
    second = relu(dense(weights, "join", xp.concatenate([first, context, centre], 1)))
    return dense(weights, "logit", second)[:, 0], first, second


def own_gradient(weights: Weights, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the logit, by the row's own inputs: its numbers, then its categories' vectors."""
    by_first = ((second > 0) * weights["logit"][:, 0]) @ weights["join"][:OWN].T
    return (by_first * (first > 0)) @ weights["own"].T


def _flat(xp: Array, encoded: Encoded, table: Array) -> Array:
    count, categories = encoded.codes.shape
    if not categories:
        return encoded.numbers
    vectors = table[encoded.codes].reshape(count, categories * CATEGORY)
    return xp.concatenate([encoded.numbers, vectors], 1)
