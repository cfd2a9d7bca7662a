"""A model's life in a real project: trained, serving, challenged, pinned and replaced."""

import re
import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from fraudhouse.learning.backtest import split_at
from fraudhouse.learning.champion import Champion
from fraudhouse.learning.gate import Evidence, is_no_worse
from fraudhouse.learning.window import Window
from fraudhouse.simulate import simulate
from fraudhouse.warehouse import Warehouse
from tests.projects import Project

ROWS, FIRST = 12_000, 7_000
HISTORY = simulate(ROWS, days=90, fraud_rate=0.04).transactions
SCORES = "select * exclude (scored_at, load_id) from scored_transactions order by transaction_id"
VERSIONS = "select * from model_versions order by model_version"


def copy_of(project, folders):
    directory = folders.mktemp("copy") / "project"
    shutil.copytree(project.directory, directory, symlinks=True)
    return replace(project, directory=directory)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("trained"),
        lookback_days=10,
        label_delay_days=3,
        retrain_every_days=1000,
    )
    project.add("first", HISTORY[:FIRST])
    return project.build()


@pytest.fixture(scope="module")
def refreshed(trained, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory)
    project.add("rest", HISTORY[FIRST:])
    return project.build()


def test_the_first_build_backtests_beside_plain_xgboost(trained):
    precision = trained.published(
        "select method, value from model_metrics"
        " where metric = 'average_precision' and protocol = 'backtest'"
    ).set_index("method")["value"]
    assert precision["hybrid_xgboost"] > precision["plain_xgboost"] > 0.04


def test_only_rows_after_the_training_are_live(trained, refreshed):
    before, after = trained.published(SCORES), refreshed.published(SCORES)
    was_there = after.transaction_id.isin(before.transaction_id)
    assert (len(before), len(after)) == (FIRST, ROWS)
    assert (after.score_kind == np.where(was_there, "backfill", "live")).all()
    assert (after.fraud_probability[was_there].values == before.fraud_probability).all()


def test_backfill_scores_do_not_flatter_and_live_ones_are_calibrated(refreshed):
    scores = refreshed.published(SCORES).dropna(subset="is_fraud")
    precision = {
        kind: average_precision_score(rows.is_fraud.astype(bool), rows.fraud_probability)
        for kind, rows in scores.groupby("score_kind")
    }
    assert precision["live"] > 0.3
    assert precision["backfill"] < precision["live"] + 0.15
    live = refreshed.published("select * from calibration where score_kind = 'live'")
    assert live.expected_frauds.sum() == pytest.approx(live.frauds.sum(), rel=0.35)


@settings(max_examples=1, derandomize=True, deadline=None, phases=[Phase.explicit, Phase.generate])
@given(seed=st.integers(0, 10**6))
def test_neither_batching_nor_order_changes_a_score(trained, refreshed, tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    project, rest = copy_of(trained, tmp_path_factory), HISTORY[FIRST:]
    times = rest["occurred_at"].to_numpy()
    batch = np.searchsorted(np.sort(random.choice(times, 2)), times)
    for number in np.unique(batch):
        project.add(
            f"batch{number}", rest.take(random.permutation(np.flatnonzero(batch == number)))
        )
        project.build()
    pd.testing.assert_frame_equal(project.published(SCORES), refreshed.published(SCORES), atol=1e-4)


@pytest.mark.slow
def test_the_same_rows_in_another_order_train_the_same_model(trained, tmp_path):
    project = Project.create(tmp_path, **trained.settings)
    project.add("first", HISTORY[:FIRST].take(np.random.default_rng(0).permutation(FIRST)))
    # Each project has a key of its own.
    again, first = (p.published(SCORES).drop(columns="card_id") for p in (project.build(), trained))
    pd.testing.assert_frame_equal(again, first, check_exact=True)


@pytest.mark.slow
def test_challengers_pins_and_changed_roles(refreshed, tmp_path_factory):
    project = copy_of(refreshed, tmp_path_factory)
    project.change(retrain_every_days=20)
    versions = project.build().published(VERSIONS)
    reason = versions.reason[1]
    figures = re.search(r"later rows .* precision (\S+) against (\S+), where (\S+) counts", reason)
    new, old, noise = map(float, figures.groups())
    passed = new >= old - noise
    assert reason.startswith("Scheduled.")
    assert versions.is_champion.tolist() == [not passed, passed]
    assert project.work("from fh_model_problems").empty

    pinned = 1 if passed else 2
    project.change(pinned_version=pinned)
    more = HISTORY[-5:].to_pandas()
    more = more.assign(transaction_id=more.transaction_id.astype(str) + "x", amount=more.amount + 1)
    project.add("more", pa.Table.from_pandas(more))
    scores = project.build().published(SCORES)
    assert scores[scores.transaction_id.str.endswith("x")].model_version.tolist() == [pinned] * 5

    project.change(categorical=["channel"], method="xgboost")
    assert "`categorical` changed since" in project.dbt("build")["fh_plan"]
    project.change(pinned_version=None)
    versions = project.build().published(VERSIONS)
    assert versions.is_champion.tolist() == [False, False, True]
    assert versions.method[2] == "xgboost"
    assert versions.reason[2].startswith("`categorical` changed. It beats chance")
    pd.testing.assert_frame_equal(project.published(SCORES), scores)


@pytest.mark.parametrize("is_better", [True, False])
def test_a_challenger_is_promoted_only_if_it_is_no_worse(refreshed, tmp_path_factory, is_better):
    project = copy_of(refreshed, tmp_path_factory)
    with duckdb.connect(project.directory / "warehouse" / "work.duckdb") as connection:
        connection.execute("update fh_plan set training_from_second = 0")
    assert not project.dbt("run", "--select", "fh_training_rows")
    with duckdb.connect(project.directory / "warehouse" / "work.duckdb") as connection:
        connection.execute("update fh_settings set run_id = run_id + 1")
        models = {"run": "fh_settings", "window_rows": "fh_window", "stored_scores": "fh_scores"}
        models |= {"clock": "fh_clock", "training_rows": "fh_training_rows"}
        models |= {"stored_models": "fh_models"}
        inputs = {name: connection.sql(f"from {model}") for name, model in models.items()}
        window = Window(Warehouse(connection, **inputs))
        champion = Champion(window, 1)
        split = split_at(window, champion.fair_cut(window.mature()))
        guess = split.test.label if is_better else split.test.lot
        evidence = Evidence(split.test, guess.astype(float), "later rows")
        finding = is_no_worse(evidence, champion.live_scores(split.test), 1)
    assert finding.passed == is_better
    assert f"({split.test.frauds} frauds)" in finding.words
    assert split.train.second.max() < split.test.second.min()


def test_without_labels_time_or_entities_the_vae_ranks_until_labels_come(tmp_path):
    project = Project.create(tmp_path, time=[], entities={}, label_delay_days=0)
    blank = pa.nulls(2000, pa.string())
    project.add(
        "unlabelled", HISTORY[:2000].drop_columns("is_fraud").append_column("is_fraud", blank)
    )
    scores = project.build().published(SCORES)
    assert scores.fraud_probability.isna().all() and scores.anomaly_score.nunique() > 1000
    assert scores.is_alert.mean() == pytest.approx(0.01, abs=0.002)

    project.add("labelled", HISTORY[2000:6000])
    versions = project.build().published(VERSIONS)
    assert versions.method.tolist() == ["vae", "hybrid_xgboost"]
    assert project.published(SCORES).fraud_probability.count() == 4000
    assert set(project.published("select protocol from model_metrics").protocol) == {"holdout"}


def test_an_edge_back_in_time_fails_its_test(trained, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory)
    with duckdb.connect(project.directory / "warehouse" / "work.duckdb") as connection:
        connection.execute("insert into fh_edges_time values (500, 20, 'time', 1)")
    assert list(project.dbt("test", "--select", "fh_node_edges")) == ["fh_edges_point_forward"]
