"""The three ways to split labelled history into training and test rows."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pandas as pd

from fraudhouse.compare.request import Request, parse_request
from fraudhouse.learning.backtest import TEST_SHARE, Split, cut_at, split_at
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.window import EXAMPLE_LIMIT, Window

DAY = 86_400
WEEK = 7 * DAY
HANDBOOK_WEEKS = 4


def splits(window: Window, request: Request) -> Iterator[tuple[int, Split]]:
    """Each fold, with the seed that its methods are trained with."""
    for offset in range(request.seeds):
        seed = (window.settings.seed + offset) % 2**31
        if request.protocol == "holdout":
            yield seed, holdout(window.mature(limit=None), seed)
            continue
        is_backtest = request.protocol == "backtest"
        for split in rolling(window, request.cuts) if is_backtest else handbook(window):
            fold = f"{split.fold}, seed {seed}" if request.seeds > 1 else split.fold
            yield seed, replace(split, fold=fold)


def untested(window: Window) -> Examples | None:
    """What the requested evaluation may search for keys in: its earliest fold's training rows.

    A holdout has none. It reads no earlier labels, which is what keys are chosen for.
    """
    if "evaluate" not in window.warehouse.request:
        return None
    request = parse_request(window.warehouse.request["evaluate"], window.settings)
    if request.protocol == "holdout" or not len(window.mature()):
        return None
    return next(splits(window, request))[1].train


def rolling(window: Window, cuts: int) -> Iterator[Split]:
    """The last fifth of the mature rows in equal parts, with a new model for each part."""
    shares = np.linspace(1 - TEST_SHARE, 1, cuts, endpoint=False)
    mature = window.mature()
    edges = [*(cut_at(mature, share) for share in shares), np.inf]
    del mature
    for number, (cut, end) in enumerate(pairwise(edges), 1):
        yield split_at(window, cut, end, f"cut {number} of {cuts}")


def holdout(examples: Examples, seed: int) -> Split:
    """A stratified random split in which exact twins stay together.

    The random order takes the place of time, so validation rows and folds are random too.
    """
    _, group = np.unique(examples.row_hash, return_inverse=True)
    has_fraud = np.bincount(group, examples.label) > 0
    random, position = np.random.default_rng(seed), np.empty(len(has_fraud))
    for members in (has_fraud, ~has_fraud):
        position[members] = (random.permutation(members.sum()) + 0.5) / members.sum()
    shuffled = replace(examples, position=position[group])
    is_tested = shuffled.position > 1 - TEST_SHARE
    return Split("holdout", f"seed {seed}", shuffled.take(~is_tested), shuffled.take(is_tested))


def handbook(window: Window) -> Iterator[Split]:
    """The Fraud Detection Handbook's protocol, on each of the last four whole weeks."""
    settings = window.settings
    # A label column without report times is final. Where reports arrive, some are still to come.
    is_final = not (settings.labels or settings.label_time)
    last = window.now if is_final else window.now - window.delay_seconds
    # A day is whole once the data reaches its last hour.
    end = (last + 3600) // DAY * DAY
    for start in range(end - HANDBOOK_WEEKS * WEEK, end, WEEK):
        trained = f"{window.is_mature(start)} and occurred_second < {start - WEEK}"
        recent = window.labelled(
            f"occurred_second >= {start - 2 * WEEK} and occurred_second < {start + WEEK}", None
        )
        yield Split(
            "handbook",
            f"week {datetime.fromtimestamp(start, UTC):%Y-%m-%d}",
            window.labelled(trained, start, EXAMPLE_LIMIT),
            recent.take((recent.second >= start) & ~_is_blocked(recent)),
        )


def _is_blocked(examples: Examples) -> np.ndarray:
    """Whether the row's card had a fraud, among these examples, at least eight days before."""
    day = pd.Series(examples.second // DAY)
    is_card_fraud = (examples.label == 1) & (examples.card != -1)
    first_fraud_day = day.where(is_card_fraud).groupby(examples.card).transform("min")
    return (first_fraud_day <= day - 8).to_numpy()
