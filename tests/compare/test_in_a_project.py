"""One real project: `bagging` in service, an evaluation, then `hasc_cnn_lstm` in service."""

import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner

from fraudhouse.cli import main
from fraudhouse.simulate import simulate
from tests.projects import Project, forked_builds

pytestmark = pytest.mark.slow

ROWS, LATER_ROWS = 6000, 400


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    payments = simulate(ROWS, fraud_rate=0.04).transactions
    old_score = payments["is_fraud"].to_numpy() + np.random.default_rng(0).standard_normal(ROWS)
    payments = payments.append_column("old_score", pa.array(old_score))
    project = Project.create(
        tmp_path_factory.mktemp("project"), method="bagging", incumbent="old_score"
    )
    project.add("first", payments[: ROWS - 2 * LATER_ROWS])
    project.build()
    project.change(method="hasc_cnn_lstm")
    project.add("second", payments[ROWS - 2 * LATER_ROWS : ROWS - LATER_ROWS])
    flags = [
        "--methods",
        "hasc_cnn_lstm,xgboost",
        "--cuts",
        "2",
        "--project-dir",
        project.directory,
    ]
    with forked_builds():
        printed = CliRunner().invoke(main, ["evaluate", *map(str, flags)])
    assert printed.exit_code == 0, printed.output
    project.add("third", payments[ROWS - LATER_ROWS :])
    request = {"retrain": True, "evaluate": {"protocol": "holdout"}}
    project.build("--select", "@fh_evaluation", request=request)
    return project, printed.output


def test_the_command_prints_the_published_mean_of_each_method(story):
    project, printed = story
    published = project.published(
        "select method, value from model_metrics"
        " where fold = 'mean' and metric = 'average_precision' order by value desc"
    )
    assert set(published["method"]) == {"hasc_cnn_lstm", "bagging", "xgboost", "incumbent"}
    lines = [line.split()[:2] for line in printed.splitlines()]
    first = lines.index(["backtest,", "mean"]) + 3
    assert lines[first : first + 4] == [[name, f"{value:.3f}"] for name, value in published.values]


def test_each_run_publishes_its_own_folds_once_with_the_incumbent(story):
    found = story[0].published(
        "select run_id, fold from model_metrics"
        " where method = 'incumbent' and metric = 'roc_auc_difference' order by all"
    )
    assert found.values.tolist() == [
        [1, "1"],
        [2, "cut 1 of 2"],
        [2, "cut 2 of 2"],
        [2, "mean"],
        [3, "1"],
        [3, "seed 0"],
    ]


def test_both_methods_serve_and_evaluating_alone_replaces_neither(story):
    loads = story[0].published(
        "select method, count(*) as scored,"
        " avg(fraud_probability) filter (is_fraud) / avg(fraud_probability) as lift"
        " from scored_transactions join model_versions using (model_version)"
        " group by load_id, method order by load_id"
    )
    assert loads["method"].tolist() == ["bagging", "bagging", "hasc_cnn_lstm"]
    assert loads["scored"].sum() == ROWS
    assert loads["lift"][0] > 2


def test_bagging_alerts_by_majority_vote(story):
    project, _ = story
    scores = project.work(
        "select risk, is_alert from fh_scores where model_version = 1 and score_kind = 'live'"
    )
    assert scores["is_alert"].any()
    assert scores["is_alert"].equals(scores["risk"] > 0)


def test_the_search_and_the_winners_are_published(story):
    project, _ = story
    for table in ("feature_search", "selected_features"):
        fits = project.published(
            f"select distinct coalesce(model_version::text, fold) as fit from {table} order by 1"
        )
        assert fits["fit"].tolist() == ["2", "cut 1 of 2", "cut 2 of 2", "seed 0"]
    curve = project.published("from feature_search where model_version = 2 order by round")
    chosen = project.published("from selected_features where model_version = 2 and is_selected")
    assert len(chosen) == curve["selected_features"].iloc[-1]
    winners = project.published("from bagging_winners where fold = 'cut 1 of 2'")
    assert winners["sample_number"].tolist() == [1, 2, 3]
    assert winners["cnn_f1"].between(0, 1).all()
