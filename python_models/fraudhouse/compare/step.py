"""Runs the requested methods on each fold of a protocol."""

import copy
import hashlib
import time
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pyarrow as pa

from fraudhouse.compare.protocols import splits
from fraudhouse.compare.request import MEAN_FOLD, Request, parse_request, protocol_obstacles
from fraudhouse.compare.results import Result, Results
from fraudhouse.errors import FraudhouseError
from fraudhouse.learning.backtest import Split, compared_methods, predict
from fraudhouse.learning.examples import shortage
from fraudhouse.learning.keys.step import planned_keys
from fraudhouse.learning.metrics import Estimates, estimate
from fraudhouse.learning.window import Window
from fraudhouse.progress import say
from fraudhouse.warehouse import Warehouse


def evaluate_if_requested(warehouse: Warehouse) -> pa.Table:
    """The results of this run's request, and those that a stopped run left."""
    results = Results(warehouse.folder, warehouse.run_id)
    if "evaluate" in warehouse.request:
        request = parse_request(warehouse.request["evaluate"], warehouse.settings)
        left_out = warehouse.rows("select left_out from plan")[0]["left_out"]
        keys = planned_keys(warehouse, "evaluation")
        window = Window(warehouse, request.protocol != "holdout", left_out, keys)
        reference = warehouse.rows("select method from champion")[0]["method"]
        compare(window, request, reference, results)
    return results.table()


def compare(window: Window, request: Request, reference: str, results: Results) -> None:
    folds = _supported_folds(window, request)
    methods = compared_methods([reference, *request.methods], window.settings)
    results.forget_others(request.protocol, MEAN_FOLD, digest="")
    done = 0
    for seed, split in splits(window, request):
        seeded = copy.copy(window)
        seeded.settings = window.settings.model_copy(update={"seed": seed})
        digest = _digest(seeded, split, reference)
        results.forget_others(split.protocol, split.fold, digest)
        say(
            f"{split.protocol}, {split.fold}: {split.train.frauds:,} frauds to learn from, and"
            f" {split.test.frauds:,} among {len(split.test):,} test rows."
        )
        for method in methods:
            done += 1
            result = results.kept.get((split.protocol, split.fold, method))
            outcome = "kept from a stopped run"
            if result is None:
                result = Result(split.protocol, split.fold, method, reference, digest, {})
                result, outcome = _run(seeded, split, result)
                results.add(result)
            say(f"  [{done}/{len(folds) * len(methods)}] {method}: {outcome}")
    for method in methods if len(folds) > 1 else ():
        found = [results.kept[request.protocol, fold, method].estimates for fold in folds]
        results.add(Result(request.protocol, MEAN_FOLD, method, reference, "mean", mean_of(found)))


def mean_of(folds: list[Estimates]) -> Estimates:
    """The mean of each resample over the folds. One failed fold leaves no mean to compare."""
    if failed := [fold for fold in folds if "failed" in fold]:
        return failed[0]
    shared = [metric for metric in folds[0] if all(metric in fold for fold in folds)]
    return {metric: np.mean([fold[metric] for fold in folds], axis=0) for metric in shared}


def _run(window: Window, split: Split, empty: Result) -> tuple[Result, str]:
    started = time.monotonic()
    try:
        prediction, details = predict(window, empty.method, split)
    except Exception as error:  # One method's failure must not cost the others their results.
        reason = error if isinstance(error, FraudhouseError) else repr(error)
        return replace(empty, estimates={"failed": np.ones(1)}), f"failed. {reason}"
    seconds = time.monotonic() - started
    estimates = estimate(split.outcome, prediction, window.settings.threshold.review_cost)
    result = replace(empty, estimates=estimates | {"seconds": np.array([seconds])}, details=details)
    return result, f"average precision {estimates['average_precision'][0]:.3f}, {seconds:.0f} s"


def _supported_folds(window: Window, request: Request) -> list[str]:
    """The folds' names, after a check of each, so that a refusal comes before any training."""
    mature = window.mature()
    if problem := shortage(len(mature), mature.frauds):
        raise FraudhouseError(f"No protocol can be used yet. {problem}")
    folds = []
    for _, split in splits(window, request):
        if not _is_usable(split):
            raise FraudhouseError(
                f"This data is too little for `{request.protocol}`: {split.fold} has"
                f" {split.train.frauds:,} frauds among {len(split.train):,} training rows, and"
                f" {split.test.frauds:,} among {len(split.test):,} test rows. {_advice(window)}"
            )
        folds.append(split.fold)
    return folds


def _is_usable(split: Split) -> bool:
    can_train = not shortage(len(split.train), split.train.frauds)
    return can_train and 0 < split.test.frauds < len(split.test)


def _advice(window: Window) -> str:
    usable = [
        protocol
        for protocol, obstacle in protocol_obstacles(window.settings).items()
        if not obstacle
        and all(_is_usable(split) for _, split in splits(window, Request(protocol, [], 1, 1)))
    ]
    if not usable:
        return "No protocol can be used yet: add more labelled history."
    return f"Without --cuts and --seeds, you can use: {', '.join(usable)}."


def _digest(window: Window, split: Split, reference: str) -> str:
    (rows,) = window.warehouse.rows("select count(*) as total from window_rows")
    settings = window.settings.model_dump_json()
    context = (version("fraudhouse"), settings, reference, rows, window.keys)
    digest = hashlib.sha256(repr(context).encode())
    for examples in (split.train, split.test):
        digest.update(examples.row_hash.tobytes() + examples.label.tobytes())
    return digest.hexdigest()
