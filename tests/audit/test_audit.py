import os
import subprocess
import sys

import pytest

from fraudhouse.audit import aside
from fraudhouse.audit.step import audit_run
from fraudhouse.records import FAILED_CHECKS, read_record
from tests.warehouses import bare_warehouse

CLEAN_RUN = """
create table transactions as
select 't' || range as transaction_id, range as occurred_second, range as row_hash,
    1 as load_id, 2 as run_id
from range(300);

create table new_scores as
select transaction_id, row_hash / 300 as risk, risk as fraud_probability, risk > 0.9 as is_alert,
    risk * 7 as anomaly_score, null::double as graph_score, 'live' as score_kind, 1 as model_version
from transactions;

create table new_metrics as
select 'xgboost' as method, 'backtest' as protocol, 'all' as fold, *
from (values ('f1', 0.5::double, 0.4, 0.6), ('money_saved', -20, null, null))
    as given(metric, value, ci_low, ci_high);

create table evaluation as from new_metrics;
create table stored_scores as from new_scores limit 0;
"""
NOT_NULL, UNIQUE, BETWEEN = (
    f"expect_column_values_to_{name}" for name in ("not_be_null", "be_unique", "be_between")
)
VARIED = ("fh_new_scores", "expect_column_unique_value_count_to_be_between", "risk")
ROW_COUNT = ("fh_new_scores", "expect_table_row_count_to_equal", None)


def score(change):
    return f"update new_scores set {change} where transaction_id = 't7'"


def metric(table, change):
    return f"update {table.removeprefix('fh_')} set {change} where metric = 'f1'"


FAULTS = [
    *(
        (("fh_new_scores", NOT_NULL, column), score(f"{column} = null"))
        for column in (
            *("transaction_id", "risk", "is_alert"),
            *("score_kind", "model_version", "fraud_probability"),
        )
    ),
    (("fh_new_scores", NOT_NULL, "risk"), score("risk = 'nan'")),
    (("fh_new_scores", UNIQUE, "transaction_id"), score("transaction_id = 't8'")),
    *(
        (("fh_new_scores", BETWEEN, column), score(f"{column} = '{value}'"))
        for column, value in [
            ("fraud_probability", 1.01),
            ("fraud_probability", -0.01),
            ("risk", "inf"),
            ("anomaly_score", "nan"),
            ("graph_score", "-inf"),
        ]
    ),
    (
        ("fh_new_scores", BETWEEN, "fraud_probability"),
        "update new_scores set fraud_probability = 'nan'",
    ),
    (
        ("fh_new_scores", "expect_column_values_to_be_in_set", "score_kind"),
        score("score_kind = 'guess'"),
    ),
    (VARIED, "update new_scores set risk = 0.2"),
    (ROW_COUNT, "delete from new_scores where transaction_id = 't7'"),
    (ROW_COUNT, "delete from new_scores"),
    (ROW_COUNT, "delete from transactions"),
    *(
        ((table, expectation, column), metric(table, change))
        for table in ("fh_new_metrics", "fh_evaluation")
        for expectation, column, change in [
            *(
                (NOT_NULL, column, f"{column} = null")
                for column in ("method", "protocol", "fold", "metric", "value")
            ),
            (UNIQUE, "metric_id", "metric = 'money_saved'"),
            (BETWEEN, "value", "value = 'inf'"),
            (BETWEEN, "share", "value = 1.2"),
            (BETWEEN, "interval_width", "ci_low = 0.7"),
        ]
    ),
]


@pytest.fixture
def warehouse(tmp_path):
    warehouse = bare_warehouse(tmp_path, run_id=2)
    warehouse.connection.execute(CLEAN_RUN)
    return warehouse


def outcomes(warehouse, change=None, **options):
    if change:
        warehouse.connection.execute(change)
    return {
        (row["table_name"], row["expectation"], row["column_name"]): row["success"]
        for row in audit_run(warehouse, **options).to_pylist()
    }


def failures(warehouse, change=None, **options):
    return {key for key, success in outcomes(warehouse, change, **options).items() if not success}


def test_a_clean_run_passes_and_each_of_its_expectations_has_a_planted_fault(warehouse):
    assert outcomes(warehouse) == {expectation: True for expectation, _ in FAULTS}


@pytest.mark.parametrize(("expectation", "fault"), FAULTS)
def test_a_planted_fault_fails_its_expectation(warehouse, expectation, fault):
    # The other tables only cost time.
    for table in {"fh_new_metrics", "fh_evaluation"} - {expectation[0]}:
        warehouse.connection.execute(f"delete from {table.removeprefix('fh_')}")
    assert expectation in failures(warehouse, fault)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param("update new_scores set fraud_probability = null", id="no labels"),
        pytest.param(
            "update transactions set row_hash = 1; update new_scores set risk = 0.2",
            id="identical rows",
        ),
        pytest.param(
            "update transactions set run_id = 1 where row_hash > 0;"
            "delete from new_scores where transaction_id != 't0'",
            id="one row",
        ),
        pytest.param(
            "update new_scores set risk = 0.2;insert into stored_scores from new_scores",
            id="the score that this model gives most rows",
        ),
    ],
)
def test_an_unusual_but_sound_run_passes(warehouse, change):
    assert failures(warehouse, change) == set()


def test_one_score_for_all_fails_when_the_model_used_to_give_many(warehouse):
    change = "insert into stored_scores from new_scores;update new_scores set risk = 0.2"
    assert failures(warehouse, change) == {VARIED}


def test_batches_find_twins_that_are_far_apart_and_add_up_their_counts(warehouse):
    assert failures(warehouse, batch_rows=100) == set()
    warehouse.connection.execute(score("transaction_id = 't299'"))
    rows = audit_run(warehouse, batch_rows=100).to_pylist()
    observed = {
        row["expectation"]: row["observed"] for row in rows if row["table_name"] == VARIED[0]
    }
    assert (observed[UNIQUE], observed[ROW_COUNT[1]]) == (2, 300)


def test_failures_are_kept_for_status_until_an_audit_passes(warehouse):
    failures(warehouse, score("fraud_probability = 2"))
    assert read_record(warehouse.folder, FAILED_CHECKS) == [
        f"Check failed on fh_new_scores.fraud_probability: {BETWEEN} (observed 1)."
    ]
    failures(warehouse, score("fraud_probability = 1"))
    assert read_record(warehouse.folder, FAILED_CHECKS) is None


def test_a_second_process_gives_the_same_answers_and_its_death_loses_nothing(
    warehouse, monkeypatch
):
    expected = outcomes(warehouse, score("fraud_probability = 2"))
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with monkeypatch.context() as patched:
        patched.delitem(sys.modules, "fraudhouse.audit.validator")
        aside.start_validator()
        (process,) = aside._started
        assert outcomes(warehouse) == expected
        assert "fraudhouse.audit.validator" not in sys.modules and process.poll() is not None
        aside.start_validator()
    aside._started[0].kill()
    assert outcomes(warehouse) == expected


def test_a_run_with_nothing_new_passes_without_importing_great_expectations(tmp_path):
    script = f"""
import sys
from fraudhouse.audit.step import audit_run
from tests.warehouses import bare_warehouse

warehouse = bare_warehouse({str(tmp_path)!r}, run_id=3)
warehouse.connection.execute({CLEAN_RUN!r})
for table in ("new_scores", "new_metrics", "evaluation"):
    warehouse.connection.execute("delete from " + table)
print(audit_run(warehouse)["success"].to_pylist(), "great_expectations" in sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout == "[True] False\n"
