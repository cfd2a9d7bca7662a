"""The features of each new model, in words, with how far each moves its scores."""

import numpy as np
import pyarrow as pa

from fraudhouse.alerts.reasons import Explainer
from fraudhouse.features.catalogue import feature_named
from fraudhouse.features.wording import wording_of
from fraudhouse.learning.model import Model
from fraudhouse.learning.profile import PROFILE_DAYS, read_profile
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

#: Of frauds, and of other rows. A plain sample would hardly show what finds fraud.
ROWS_OF_EACH_CLASS = 500
_SCHEMA = pa.schema(
    {"model_version": pa.int32()}
    | dict.fromkeys(("feature", "own_name", "topic", "description", "definition"), pa.string())
    | {"importance": pa.float64(), "basis": pa.string()}
)


def describe_new_models(warehouse: Warehouse) -> pa.Table:
    settings, described = warehouse.settings, []
    for trained in warehouse.rows(
        "select model_version, model, trained_through_second, profile"
        " from candidate inner join new_profiles using (model_version)"
    ):
        model = Model.from_bytes(trained["model"])
        detector = model.detector
        nodes = _sample(warehouse, trained["trained_through_second"])
        rows = model.window_on(warehouse).rows(nodes, detector.reach)
        explainer = Explainer(detector, read_profile(trained["profile"]), settings)
        found = explainer.attribute(rows, exact=False)
        moved = np.abs(found.weights).mean(axis=0)
        for name, share in zip(found.inputs.columns, moved / (moved.sum() or 1), strict=True):
            wording, declared = wording_of(name, settings), feature_named(name, settings)
            described.append(
                {
                    "model_version": trained["model_version"],
                    "feature": name,
                    "own_name": declared and declared.own_name,
                    "topic": wording.topic,
                    "description": wording.title,
                    "definition": wording.slots.get("definition", wording.title),
                    "importance": float(share),
                    "basis": found.basis,
                }
            )
    return pa.Table.from_pylist(described, _SCHEMA)


def _sample(warehouse: Warehouse, through: int) -> np.ndarray:
    """Rows from the end of training where it has enough of them, as the profile's are."""
    is_older = f"occurred_second <= {through - PROFILE_DAYS * DAY}"
    nodes = [
        warehouse.query(
            f"select node from training_rows where occurred_second <= {through}"
            f" and superseded_second is null and coalesce(is_fraud, false) = {is_fraud}"
            f" order by {is_older}, lot, node limit {ROWS_OF_EACH_CLASS}"
        )["node"].to_numpy()
        for is_fraud in ("true", "false")
    ]
    return np.sort(np.concatenate(nodes))
