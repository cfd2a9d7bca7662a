"""What serves in a small real project, as its labels and its settings change."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

from fraudhouse.cli import main
from fraudhouse.learning.incumbent import comparison_in_words
from fraudhouse.learning.model import Model
from fraudhouse.settings.learning import LearningSettings
from tests.projects import forked_builds
from tests.run.scenario import CopyableProject, published_files

PER_DAY = 40
ROLES = {
    **{"id": "id", "time": ["at"], "amount": "amount", "entities": {"card": ["card"]}},
    **{"numeric": ["miles"], "categorical": [], "method": "xgboost", "retrain_every_days": 1000},
}


def payments(first_day, last_day, signal=1.0, fraud_rate=0.02):
    """`miles` tells something about fraud, and `speed` tells more."""
    number = np.arange(first_day * PER_DAY, last_day * PER_DAY)
    random, count = np.random.default_rng(first_day), len(number)
    is_fraud = random.random(count) < fraud_rate
    columns = {
        "id": [f"p{each}" for each in number],
        "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(number * 86_400 // PER_DAY, "s"),
        "amount": random.lognormal(3, 1, count).round(2),
        "card": [f"c{each}" for each in random.integers(200, size=count)],
        "miles": random.standard_normal(count) + 2.2 * signal * is_fraud,
        "speed": random.standard_normal(count) + 4 * signal * is_fraud,
        "old_score": random.standard_normal(count) + signal * is_fraud,
        "is_fraud": is_fraud,
    }
    return pa.table(columns)


def versions(project):
    return project.published("from model_versions order by model_version")


def champion(project):
    return versions(project).query("is_champion").iloc[0]


def problems(project):
    return dict(project.work("select kind, problem from fh_model_problems").values)


def test_without_mature_labels_or_without_signal_the_anomaly_ranking_serves(tmp_path):
    project = CopyableProject.create(tmp_path, **ROLES)
    project.add("first", payments(0, 25, signal=0, fraud_rate=0.05))
    assert champion(project.build()).method == "vae"
    assert "lower `label_delay_days`" in problems(project)["anomaly ranking"]

    project.add("second", payments(25, 60, signal=0, fraud_rate=0.05))
    found = versions(project.build())
    assert found.method.tolist() == ["vae", "xgboost", "vae"]
    assert found.is_champion.tolist() == [False, False, True]
    scores = project.published("from scored_transactions")
    assert scores.fraud_probability.isna().all() and 0 < scores.is_alert.mean() < 0.02

    project.add("third", payments(60, 61, signal=0, fraud_rate=0.05))
    assert len(versions(project.build())) == 3
    (problem,) = problems(project).values()
    assert "does not clearly beat chance" in problem and "`fraudhouse promote 2`" in problem

    project.add("fourth", payments(61, 62, signal=0, fraud_rate=0.05))
    with forked_builds():
        printed = CliRunner().invoke(main, ["promote", "2", "--project-dir", str(tmp_path)])
    assert printed.exit_code == 0, printed.output
    assert versions(project).is_champion.tolist() == [False, True, False]
    assert project.published("from scored_transactions").fraud_probability.count() == PER_DAY
    assert not problems(project)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    project = CopyableProject.create(
        tmp_path_factory.mktemp("small"), **ROLES, incumbent="old_score"
    )
    project.add("first", payments(0, 120))
    return project.build()


def test_a_small_honest_project_gets_a_model_and_has_no_problem(small):
    assert versions(small).method.tolist() == ["xgboost"]
    assert "It beats chance" in champion(small).reason
    assert not problems(small)


def test_the_comparison_with_the_incumbent_is_told_in_money_too(small):
    metrics = small.published("from model_metrics")
    lines = comparison_in_words(metrics.to_dict("records"), "xgboost", LearningSettings())
    saved = metrics.query("metric == 'money_saved'").set_index("method").value
    ours, theirs = saved["xgboost"], saved["incumbent"]
    assert f"{ours:,.0f} against {theirs:,.0f}, a difference of {ours - theirs:+,.0f}" in lines[-1]
    assert "Average precision" in lines[1]


@pytest.mark.slow
def test_a_gained_column_serves_and_losing_it_again_stops_the_build(small, tmp_path):
    project = small.copy(tmp_path / "project")
    project.change(numeric=["miles", "speed"])
    assert champion(project.build()).model_version == 2
    assert project.work("from fh_features").num__speed.notna().all()
    scores = "select transaction_id, fraud_probability from scored_transactions order by all"
    assert project.published(scores).equals(small.published(scores))

    before = published_files(project)
    project.change(numeric=["miles"])
    project.add("next", payments(120, 121))
    message = project.dbt("build")["fh_candidate"]
    assert "worse than version 2" in message and "`fraudhouse promote 3`" in message
    assert published_files(project) == before

    found = versions(project.build(request={"promote": 3}))
    assert found.is_champion.tolist() == [False, False, True]
    assert "overruled" in found.reason[2] and not problems(project)


@pytest.mark.slow
def test_a_worse_training_setting_leaves_the_champion_and_is_tried_once(small, tmp_path):
    project = small.copy(tmp_path / "project")
    project.change(effort=0.001, method="bagging")
    assert versions(project.build()).is_champion.tolist() == [True, False]
    assert len(versions(project.build())) == 2
    assert "changed, but version 1 still serves" in problems(project)["model refused"]

    project.change(**small.settings)
    found = versions(project.build(request={"retrain": True}))
    assert found.is_champion.tolist() == [False, False, True]
    assert "no worse than version 1" in found.reason[2] and not problems(project)


@pytest.mark.slow
def test_a_column_without_history_waits_and_is_then_taken_up(small, tmp_path):
    def learned_from_speed():
        stored = project.work("select model from fh_champion").model[0]
        return "num__speed" in Model.from_bytes(bytes(stored)).detector.encoder_.columns

    project = small.copy(tmp_path / "project")
    (project.directory / "data/first.parquet").unlink()
    project.change(numeric=["miles", "speed"])
    project.add("second", payments(120, 125))
    assert "Left out until half" in champion(project.build()).reason
    assert not learned_from_speed() and not problems(project)

    project.add("third", payments(125, 280))
    assert champion(project.build()).model_version == 3
    assert learned_from_speed()


@pytest.mark.slow
def test_a_redefined_column_of_the_users_model_trains_a_new_model(tmp_path):
    def build(miles):
        (tmp_path / "models/payments.sql").write_text(
            f"select * replace ({miles} as miles) from '{tmp_path}/data/first.parquet'"
        )
        return project.build()

    project = CopyableProject.create(tmp_path, **ROLES, transactions={"model": "payments"})
    project.add("first", payments(0, 120))
    (tmp_path / "models").mkdir(exist_ok=True)
    build("miles")
    served = champion(build("miles * 1.609"))
    assert served.model_version == 2 and served.reason.startswith("`miles` changed.")
    assert project.published("from rejected_rows").empty
    promote = "{fraudhouse_request: {promote: 1}}"
    assert "`miles` changed since" in project.dbt("build", "--vars", promote)["fh_plan"]
