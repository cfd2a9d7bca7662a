"""Settles whose keys a run computes features for: the new model's, and the champion's."""

import json
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from fraudhouse.features.catalogue import features_of
from fraudhouse.features.columns import stored_as
from fraudhouse.features.keys import START_OF, Key, in_words, keys_from, possible_parts
from fraudhouse.features.passes import feature_plan
from fraudhouse.graph.batches import read_nodes
from fraudhouse.learning.backtest import default_cut
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.window import Window
from fraudhouse.progress import say
from fraudhouse.warehouse import Warehouse

#: With fewer columns, or fewer rows of either class, there is no search.
FEWEST_COLUMNS, FEWEST_OF_A_CLASS = 4, 500
MOST_ROWS, ROWS_PER_FRAUD = 60_000, 4
#: A sample of a longer period would hold too few rows of any one person.
MOST_LOOKBACKS, ENOUGH_FRAUDS = 3, 5_000
_SCHEMA = pa.schema(dict.fromkeys(("training", "evaluation", "feature_plan"), pa.string()))
_FIRST_KNOWN = (
    "(select node, min(case when is_fraud then known_second end) as fraud_second,"
    " min(case when not is_fraud then known_second end) as genuine_second"
    " from training_rows group by node) as first_known"
)


def plan_keys(warehouse: Warehouse, untested: Callable[[Window], Examples | None]) -> pa.Table:
    """`untested` gives the rows that no fold of this run's evaluation tests on, if it has any."""
    (plan,) = warehouse.rows("select * from plan")
    training: tuple[Key, ...] = ()
    evaluation: tuple[Key, ...] = ()
    if plan["training_from_second"] is not None and warehouse.settings.uses_labels:
        window = Window(warehouse, left_out=plan["left_out"])
        learned = before_the_backtest(window) if plan["training"] == "labelled" else None
        training = search_in(window, learned)
        earlier = untested(window)
        is_same = learned and earlier and np.array_equal(learned.node, earlier.node)
        evaluation = training if is_same else search_in(window, earlier)
    keys = list(dict.fromkeys([*training, *evaluation, *_champions_keys(warehouse, plan)]))
    row = {"training": json.dumps(training), "evaluation": json.dumps(evaluation)}
    if keys:
        features = features_of(warehouse.settings, keys).values()
        row["feature_plan"] = json.dumps(feature_plan(features))
    return pa.Table.from_pylist([row], _SCHEMA)


def planned_keys(warehouse: Warehouse, use: Literal["training", "evaluation"]) -> tuple[Key, ...]:
    return keys_from(json.loads(warehouse.rows(f"select {use} from run_keys")[0][use]))


def before_the_backtest(window: Window) -> Examples | None:
    """The labels known at the earliest cut that a backtest makes."""
    mature = window.mature()
    return window.mature(int(default_cut(mature))) if len(mature) else None


def search_in(window: Window, examples: Examples | None) -> tuple[Key, ...]:
    settings = window.settings
    columns = {
        name: f"cast({part.name} as {'float' if part.type == 'float' else 'double'}) as {name}"
        for name, part in possible_parts(settings).items()
        if not name.startswith(START_OF) and stored_as(part.name) not in window.left_out
    }
    if not examples or len(columns) < FEWEST_COLUMNS or not _has_both_classes(examples):
        return ()
    from fraudhouse.learning.keys.search import Sample, find_keys

    examples = _latest(examples, settings.lookback_seconds)
    examples = examples.sample(min(MOST_ROWS, ROWS_PER_FRAUD * examples.frauds))
    if not _has_both_classes(examples):
        return ()
    selected = ", ".join(["node", *columns.values()])
    values = read_nodes(window.warehouse, "window_rows", examples.node, selected)
    known = read_nodes(window.warehouse, _FIRST_KNOWN, examples.node)
    fraud, genuine = (known[f"{c}_second"].fill_null(0).to_numpy() for c in ("fraud", "genuine"))
    known_second = np.maximum(np.where(examples.label, fraud, genuine), examples.second)
    parts = {name: values[name].to_numpy() for name in columns}
    sample = Sample(examples.second, known_second, examples.label, parts)
    keys = find_keys(sample, settings.lookback_seconds, settings.seed)
    if keys:
        say(f"Searched {len(columns)} columns for keys. {in_words(keys, settings)}")
    return keys


def _has_both_classes(examples: Examples) -> bool:
    return min(examples.frauds, len(examples) - examples.frauds) >= FEWEST_OF_A_CLASS


def _latest(examples: Examples, lookback_seconds: int) -> Examples:
    with_enough_frauds = examples.second[examples.label == 1][-ENOUGH_FRAUDS:][0]
    since = min(examples.second[-1] - MOST_LOOKBACKS * lookback_seconds, with_enough_frauds)
    return examples.take(examples.second >= since)


def _champions_keys(warehouse: Warehouse, plan: dict[str, Any]) -> tuple[Key, ...]:
    """It scores this run's rows unless a new model takes its place."""
    if not plan["champion_can_serve"]:
        return ()
    (champion,) = warehouse.rows(
        f"select key_parts from stored_models where model_version = {plan['champion_version']}"
    )
    return keys_from(json.loads(champion["key_parts"] or "[]"))
