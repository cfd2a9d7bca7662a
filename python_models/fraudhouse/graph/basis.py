"""The space in which rows count as near: a scaler, components, a radius and a grid."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from fraudhouse.settings.learning import GraphSettings
from fraudhouse.warehouse import Warehouse

FITTING_ROWS = 10_000
GRID_AXES = 3
#: tau is the distance within which this share of random pairs of rows lies.
NEAR_SHARE = 0.1


def basis_in_force(warehouse: Warehouse) -> pa.Table:
    graph = warehouse.settings.graph
    names = [name for name in warehouse.columns_of("basis_inputs") if name != "node"]
    definition = json.dumps([sorted(names), graph.pca_components, graph.pca_bins])
    earlier = warehouse.rows("select * from stored_basis order by run_id")
    stored = [row for row in earlier if row["definition"] == definition]
    if stored:
        basis = stored[0]["basis"]
    else:
        earliest = warehouse.query(
            f"select * from basis_inputs where node <= {FITTING_ROWS} order by node"
        )
        values = earliest.select(names).to_pandas().to_numpy(float)
        basis = json.dumps(fit_basis(names, values, graph))
    return pa.table({"definition": [definition], "basis": [basis], "is_new": [not stored]})


def fit_basis(names: list[str], values: np.ndarray, graph: GraphSettings) -> dict[str, Any]:
    """`values` is [rows, names], with NaN where missing. No label is involved."""
    from sklearn.decomposition import PCA

    present = np.ma.masked_invalid(values)
    varies = present.std(axis=0).filled(0) > 1e-9
    if not varies.any():
        return {"inputs": [], "components": [[]], "grid": [], "tau": 0.0}
    present = present[:, varies]
    centre, scale = present.mean(axis=0), present.std(axis=0)
    standardised = ((present - centre) / scale).filled(0)
    pca = PCA(min(graph.pca_components, *standardised.shape), svd_solver="full")
    points = pca.fit_transform(standardised)
    partners = np.random.default_rng(0).permutation(points)
    cuts = np.quantile(points[:, :GRID_AXES], np.arange(1, graph.pca_bins) / graph.pca_bins, axis=0)
    return {
        "inputs": [
            {"name": str(name), "centre": float(mean), "scale": float(spread)}
            for name, mean, spread in zip(np.array(names)[varies], centre, scale, strict=True)
        ],
        "components": pca.components_.tolist(),
        "grid": cuts.T.tolist(),
        "tau": float(np.quantile(np.linalg.norm(points - partners, axis=1), NEAR_SHARE)),
    }
