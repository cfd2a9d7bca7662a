"""Explains this run's candidates for the queue, before their features are gone."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fraudhouse.alerts.habits import Habits
from fraudhouse.alerts.reasons import Explainer
from fraudhouse.graph.rows import Rows
from fraudhouse.learning.model import Model
from fraudhouse.learning.profile import champion_profile
from fraudhouse.learning.score import Scorer
from fraudhouse.learning.window import Window
from fraudhouse.progress import say
from fraudhouse.warehouse import Warehouse

#: Exact SHAP costs milliseconds a row, so only a run's latest candidates get it.
EXACT_ROWS = 1000
_REASONS = pa.schema(
    {"row_id": pa.int64(), "reason_rank": pa.int32()}
    | dict.fromkeys(("topic", "feature", "reason", "basis"), pa.string())
    | dict.fromkeys(("contribution", "feature_value"), pa.float64())
)
_ATTENTION = pa.schema(
    {"node": pa.int32(), "relation": pa.string(), "step": pa.int32(), "attention": pa.float64()}
)


def find_reasons(warehouse: Warehouse) -> pa.Table:
    candidates = warehouse.query("select * from candidates order by node")
    if not len(candidates):
        return _REASONS.empty_table()
    say(f"Explaining {len(candidates):,} flag{'s' * (len(candidates) != 1)}.")
    profile, settings = champion_profile(warehouse), warehouse.settings
    all_nodes = candidates["node"].to_numpy()
    exact_from = all_nodes[-EXACT_ROWS:][0]
    habits, parts = Habits.of_candidates(warehouse), []
    for model, nodes, rows in _with_their_models(warehouse, all_nodes):
        explainer = Explainer(model.detector, profile, settings)
        for exact in np.unique(nodes >= exact_from).tolist():
            chosen = (nodes >= exact_from) == exact
            stored = candidates.take(np.searchsorted(all_nodes, nodes[chosen])).to_pylist()
            reasons = explainer.reasons(rows.take(chosen), stored, habits, exact)
            parts.append(pa.Table.from_pylist(reasons, _REASONS))
    return pa.concat_tables(parts)


def find_attention(warehouse: Warehouse) -> pa.Table:
    """The GAT's attention to each edge into a candidate. No rows for a method without a GAT."""
    all_nodes = warehouse.query("select node from candidates order by node")["node"].to_numpy()
    parts = [_ATTENTION.empty_table()]
    for model, nodes, rows in _with_their_models(warehouse, all_nodes):
        if (graph := rows.graph) and hasattr(model.detector, "attention"):
            from fraudhouse.detectors.neighbours import slot_steps

            row, slot = np.nonzero(graph.neighbours[graph.targets] >= 0)
            relations = pa.array(graph.relations).take(graph.slot_relation[slot])
            weights = model.detector.attention(rows)[row, slot]
            columns = [nodes[row], relations, slot_steps(graph)[slot], weights]
            parts.append(pa.table(columns, names=_ATTENTION.names).cast(_ATTENTION))
    return pa.concat_tables(parts)


def _with_their_models(
    warehouse: Warehouse, nodes: np.ndarray
) -> Iterator[tuple[Model, np.ndarray, Rows]]:
    return Scorer(Window(warehouse)).by_model(nodes) if len(nodes) else iter(())
