"""Reads a set of rows from the work database as arrays, with the neighbours they need."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fraudhouse.graph.rows import NEVER, OWN_KINDS, Graph, Reach, kind_of
from fraudhouse.settings import Settings
from fraudhouse.warehouse import Warehouse

LABEL_SECONDS = ("genuine_second", "fraud_second", "cleared_second")


def relations(settings: Settings) -> tuple[str, ...]:
    return ("time", "pca", *sorted(settings.entities))


def read_features(warehouse: Warehouse, nodes: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The names and the [n, d] values of the features of `nodes`, which are in rising order."""
    table = read_nodes(warehouse, "features", nodes).drop_columns("node")
    return tuple(table.column_names), as_matrix(table)


def read_graph(warehouse: Warehouse, targets: np.ndarray, reach: Reach) -> Graph:
    names = relations(warehouse.settings)
    first_hop = _read_edges(warehouse, targets, names)
    sources = np.setdiff1d(_distinct(first_hop[0]), targets, assume_unique=True)
    followed = sources[:0] if reach is Reach.NEIGHBOURS else sources
    second_hop = _read_edges(warehouse, followed, names, only_nearest=reach is Reach.NEAREST)
    nodes = _distinct(np.concatenate([targets, sources, second_hop[0]]))
    places = np.empty(nodes[-1] + 1 - nodes[0], np.int32)
    places[nodes - nodes[0]] = np.arange(len(nodes))

    def local(some: np.ndarray) -> np.ndarray:
        return places[some - int(nodes[0])]

    widths = _slots_per_relation(warehouse.settings, [first_hop, second_hop])
    first_slot = (np.cumsum(widths) - widths).astype(np.int32)
    neighbours = np.full((len(nodes), widths.sum()), -1, np.int32)
    for source, target, relation, step in (first_hop, second_hop):
        neighbours[local(target), first_slot[relation] + step - 1] = local(source)

    table = read_nodes(warehouse, "nodes", nodes)
    columns = tuple(name for name in table.column_names if kind_of(name) in OWN_KINDS)
    return Graph(
        columns=columns,
        features=as_matrix(table.select(columns)),
        second=table["occurred_second"].to_numpy(),
        label_seconds=np.stack([table[name].fill_null(NEVER) for name in LABEL_SECONDS], axis=1),
        neighbours=neighbours,
        relations=names,
        slot_relation=np.repeat(np.arange(len(names)), widths),
        targets=local(targets),
    )


def read_nodes(warehouse: Warehouse, table: str, nodes: np.ndarray, columns: str = "*") -> pa.Table:
    """The rows of a table that has one for each of `nodes`, in their rising order."""
    rows = _read_matching(warehouse, f"select {columns} from {table}", "node", nodes)
    in_order = np.array_equal(rows["node"].to_numpy(), nodes)
    return rows if in_order else rows.sort_by("node")


def as_matrix(table: pa.Table) -> np.ndarray:
    if not table.num_columns:
        return np.empty((table.num_rows, 0), np.float32)
    pieces = [batch.to_tensor(null_to_nan=True).to_numpy() for batch in table.to_batches(4096)]
    return np.concatenate(pieces, dtype=np.float32)


def _distinct(nodes: np.ndarray) -> np.ndarray:
    """In rising order, with no sort. It takes memory for their span, not for all history."""
    if not len(nodes):
        return nodes
    first = nodes.min()
    is_present = np.zeros(nodes.max() + 1 - first, bool)
    is_present[nodes - first] = True
    return np.flatnonzero(is_present) + first


def _read_matching(warehouse: Warehouse, select: str, key: str, nodes: np.ndarray) -> pa.Table:
    if not len(nodes):
        return warehouse.query(f"{select} where false")
    # The range lets the engine skip most of a table that is stored in time order.
    in_range = f"{select} where {key} between {nodes[0]} and {nodes[-1]}"
    if nodes[-1] - nodes[0] + 1 == len(nodes):
        return warehouse.query(in_range)
    wanted = pa.table({"wanted_node": nodes.astype(np.int32)})
    return warehouse.query(
        f"{in_range} and {key} in (select wanted_node from wanted)", wanted=wanted
    )


def _read_edges(
    warehouse: Warehouse, targets: np.ndarray, names: Sequence[str], only_nearest: bool = False
) -> list[np.ndarray]:
    """Source, target, relation number and step of each edge into `targets`."""
    numbers = " ".join(f"when '{name}' then {number}" for number, name in enumerate(names))
    chosen = "(select * from node_edges where step = 1)" if only_nearest else "node_edges"
    select = (
        f"select source_node, target_node, cast(case relation {numbers} end as tinyint), step"
        f" from {chosen} as edges"
    )
    edges = _read_matching(warehouse, select, "target_node", targets)
    return [column.to_numpy() for column in edges.columns]


def _slots_per_relation(settings: Settings, hops: list[list[np.ndarray]]) -> np.ndarray:
    """A relation's cap, or where the cap is lifted, the most edges that a row really has."""
    graph = settings.graph
    caps = [graph.time_neighbours, graph.pca_neighbours]
    caps += [graph.entity_neighbours] * len(settings.entities)
    return np.minimum(caps, max(16, *(step.max(initial=0) for *_, step in hops)))
