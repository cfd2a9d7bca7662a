"""How much of a kind of fraud is caught by models that were never shown it.

Each simulated pattern in turn is taken out of the training rows. The recall is that of its
payments in the backtest, among the top rows of each day.

    python -m benchmarks.unseen
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.inputs import CASES, SIMULATED, open_window
from benchmarks.measuring import print_header, print_row
from fraudhouse.learning.backtest import Tested, default_cut, split_at
from fraudhouse.settings.sources import DAY
from fraudhouse.simulate import simulate

METHODS, BUDGETS = ("hybrid_xgboost", "xgboost", "vae"), (25, 100)


@click.command(help=__doc__)
@click.option("--keep", type=click.Path(resolve_path=True, path_type=Path), help="Build in here.")
def main(keep):
    truth = simulate(**SIMULATED).truth.to_pandas().query("is_fraud")
    with tempfile.TemporaryDirectory() as folder:
        window = open_window(CASES["simulator"], Path(), (keep or Path(folder)) / "simulator")
        nodes = window.warehouse.query("select node, transaction_id from window_rows").to_pandas()
        split = split_at(window, default_cut(window.mature()))
        titles = [f"`{method}`, {budget} a day" for budget in BUDGETS for method in METHODS]
        print_header("Left out", "Payments", *titles)
        for kind, rows in truth.merge(nodes).groupby("kind", observed=True):
            without = replace(split, train=split.train.take(~np.isin(split.train.node, rows.node)))
            risks = pd.DataFrame({m: Tested.of(window, m, without).risk for m in METHODS})
            places = risks.groupby(split.test.second // DAY).rank(ascending=False)
            places = places[np.isin(split.test.node, rows.node)]
            recalls = (f"{r:.0%}" for budget in BUDGETS for r in (places <= budget).mean())
            print_row(f"`{kind}`", len(places), *recalls)


if __name__ == "__main__":
    main()
