"""How much fraud the default model catches, beside its own parts and the baselines.

DATA holds creditcard.csv, train_transaction.csv (with train_identity.csv), handbook.parquet and
sparkov.parquet. Each case goes through `fraudhouse init` and dbt, and is then split and trained
on as `fraudhouse evaluate` does it. Figures are means over the folds and the seeds.

    python -m benchmarks.detection DATA [--case NAME]...
"""

import copy
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture

from benchmarks.inputs import CASES, SETS, open_window
from benchmarks.measuring import print_header, print_row
from fraudhouse.compare.protocols import splits
from fraudhouse.compare.request import Request
from fraudhouse.compare.step import mean_of
from fraudhouse.detectors.base import precision_of
from fraudhouse.detectors.encoding import Encoder
from fraudhouse.detectors.meta import ANOMALY, GRAPH_LOGIT
from fraudhouse.detectors.sampling import genuine_sample
from fraudhouse.graph.rows import Reach, Rows, kind_of
from fraudhouse.learning.backtest import Split, predict
from fraudhouse.learning.intervals import interval
from fraudhouse.learning.metrics import Prediction, estimate
from fraudhouse.learning.train import Training, train_model
from fraudhouse.learning.window import Window

HYBRID = "hybrid_xgboost"
METRICS = ("roc_auc", "f1", "card_precision_at_100", "expected_frauds_ratio")


def parts_of(training: Training):
    """The hybrid, each network alone, and the hybrid without each, as functions of its inputs.

    The trees and the networks learn apart, so leaving one out only has the mix chosen again.
    """
    hybrid, (check,) = training.model.detector, training.checks
    validation = check.detector.meta_inputs(
        training.rows.take(training.rows.position >= check.start)
    )
    mixes = {HYBRID: hybrid.meta_.mix_}
    for name, column in (("vae", ANOMALY), ("gat", GRAPH_LOGIT)):
        without = validation.select([each for each in validation.columns if each != column])
        mixes[f"hybrid_without_{name}"] = check.detector.meta_.best_mix(without)

    def score(rows: Rows) -> dict[str, np.ndarray]:
        stacked = hybrid.meta_inputs(rows)
        margin = hybrid.meta_.booster.score(stacked).risk
        alone = {"gat": stacked.column(GRAPH_LOGIT), "vae": stacked.column(ANOMALY)}
        return {name: mix.risk(margin, stacked) for name, mix in mixes.items()} | alone

    return score


def density_model(training: Training, candidates: list):
    """Fitted on the VAE's rows and columns. Validation rows choose its scaling, as the VAE's."""
    rows, start = training.rows, training.checks[0].start
    rows = rows.select([column for column in rows.columns if kind_of(column) != "known"])
    train, validation = rows.take(rows.position < start), rows.take(rows.position >= start)
    genuine = genuine_sample(train)

    def fitted(model, is_squashed: bool):
        encoder = Encoder.fit(genuine.columns, genuine.features, is_squashed)

        def inputs(some: Rows) -> np.ndarray:
            return encoder.standardised(some.select(genuine.columns).features, 30).astype(float)

        model.fit(inputs(genuine))
        return lambda some: -model.score_samples(inputs(some))

    scorers = [fitted(*candidate) for candidate in candidates]
    return max(scorers, key=lambda scorer: precision_of(scorer(validation), validation))


def flaml_model(training: Training, seconds: int, seed: int):
    """FLAML's own search, on the same sample of the same features and the same validation rows."""
    from flaml import AutoML

    rows, search = training.rows, AutoML()
    encode = Encoder.fit(rows.columns, rows.features).for_trees
    is_later = rows.position >= training.checks[0].start
    search.fit(
        *(encode(rows.features), rows.label),
        **{"task": "classification", "metric": "ap", "time_budget": seconds, "seed": seed},
        **{"eval_method": "holdout", "split_type": "time", "split_ratio": float(is_later.mean())},
        **{"estimator_list": ["lgbm", "xgboost", "xgb_limitdepth"], "verbose": 0},
    )
    return lambda some: search.predict_proba(encode(some.features))[:, 1]


def predictions(
    window: Window, split: Split, methods: list[str], flaml_seconds: int, densities: bool
) -> Iterator[tuple[str, Prediction]]:
    training, seed = train_model(window, HYBRID, split.train), window.settings.seed
    parts, others = parts_of(training), {}
    if densities:
        mixtures = [GaussianMixture(4, reg_covar=1e-2, max_iter=20, random_state=seed)] * 2
        candidates = [*zip(map(copy.copy, mixtures), (True, False), strict=True)]
        others["gaussian_mixture"] = density_model(training, candidates)
        forest = IsolationForest(random_state=seed)
        others["isolation_forest"] = density_model(training, [(forest, True)])
    if flaml_seconds:
        others["flaml"] = flaml_model(training, flaml_seconds, seed)
    risks = defaultdict(list)
    for nodes in window.batches(split.test.node):
        rows = window.rows(nodes, Reach.NEIGHBOURS)
        for name, risk in (parts(rows) | {n: score(rows) for n, score in others.items()}).items():
            risks[name].append(risk)
    risk, model = np.concatenate(risks.pop(HYBRID)), training.model
    yield HYBRID, Prediction(model.probability(risk), model.is_alert(risk))
    for name, pieces in risks.items():
        yield name, Prediction(np.concatenate(pieces), None, is_calibrated=False)
    for method in methods:
        yield method, predict(window, method, split)[0]


def print_table(name: str, results: dict[str, dict]):
    """A method that ran on the first fold alone is paired with the hybrid of that fold."""
    counts = mean_of([*results[HYBRID].values()])
    print(f"\n{name}: fraud rate {counts['test_frauds'][0] / counts['test_rows'][0]:.4f}")
    print_header("Method", "AP", "The hybrid's lead", *METRICS)
    for method, folds in results.items():
        own, hybrid = (mean_of([results[m][fold] for fold in folds]) for m in (method, HYBRID))
        precision = own["average_precision"]
        lead = hybrid["average_precision"] - precision
        print_row(
            f"`{method}`",
            "{:.3f} ({:.3f} to {:.3f})".format(precision[0], *interval(precision)),
            "{:.4f} ({:.4f} to {:.4f})".format(lead[0], *interval(lead)),
            *(f"{own[metric][0]:.3f}" if metric in own else "" for metric in METRICS),
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--case", "names", multiple=True, type=click.Choice(list(CASES)), default=list(SETS))
@click.option("--seeds", default=3)
@click.option("--flaml-seconds", default=0, help="It needs `flaml[automl]`.")
@click.option("--keep", type=click.Path(resolve_path=True, path_type=Path), help="Build in here.")
def main(data, names, seeds, flaml_seconds, keep):
    for name in names:
        case, results = CASES[name], defaultdict(dict)
        with tempfile.TemporaryDirectory() as folder:
            window = open_window(case, data, (keep or Path(folder)) / name)
            for seed, split in splits(window, Request(case.protocol, [], seeds, 1)):
                seeded = copy.copy(window)
                seeded.settings = window.settings.model_copy(update={"seed": seed})
                # A holdout's folds are small. Elsewhere the dearer baselines run on the first.
                is_full = not results or case.protocol == "holdout"
                methods = ["xgboost", "plain_xgboost"][: 1 + is_full]
                found = predictions(seeded, split, methods, flaml_seconds * is_full, is_full)
                for method, prediction in found:
                    results[method][split.fold] = estimate(split.outcome, prediction, 0)
        print_table(name, results)


if __name__ == "__main__":
    main()
