import json

import duckdb
import pytest
from click.testing import CliRunner
from filelock import FileLock

from fraudhouse.cli import main
from fraudhouse.monitor.summary import describe_published, describe_run
from fraudhouse.records import (
    BUILD_LOCK,
    FAILED_CHECKS,
    LAST_FAILURE,
    LAST_GOOD_BUILD,
    read_record,
    write_record,
)
from tests.warehouses import bare_warehouse

PUBLISHED = """
create table scored_transactions as
select day::timestamp as occurred_at, fraud_probability::double as fraud_probability,
    uuid()::text as transaction_id, fraud_probability > 0.5 as is_alert,
    is_fraud, score_kind, model_version
from (values
    ('2024-03-01', 0.9, true, 'live', 2),
    ('2024-03-02', 0.8, false, 'live', 2),
    ('2024-03-03', 0.7, false, 'live', 2),
    ('2024-03-04', 0.2, true, 'live', 2),
    -- None of these count: unknown, backfill, another model, too old, not yet mature.
    ('2024-03-05', 0.9, null, 'live', 2),
    ('2024-03-05', 0.9, true, 'backfill', 2),
    ('2024-03-05', 0.9, true, 'live', 1),
    ('2024-01-01', 0.9, true, 'live', 2),
    ('2024-03-20', 0.9, true, 'live', 2)
) as given(day, fraud_probability, is_fraud, score_kind, model_version);

create table model_versions as
select range as model_version, 'xgboost' as method, timestamp '2023-12-01' as trained_through,
    0.5::double as threshold, range = 2 as is_champion, range as run_id
from range(1, 4);

create table model_metrics (
    run_id int, method text, protocol text, fold text, metric text, value double, ci_low double
);

create table loads (
    load_id int, run_id int, source text, path text, loaded_at timestamp, rows_read int,
    rows_new int, rows_rejected int, rows_skipped int, is_withdrawn bool, held_reason text,
    copy_of int
);

create table daily_performance (day date, score_kind text, frauds int, frauds_caught int);

create table label_events as
select unnest([timestamp '2024-03-19', timestamp '2024-03-27']) as known_at;

create table drift as
select day::date as day, description, feature_kind, psi::double as psi, psi > 0.3 as is_drifted,
    'live' as score_kind, 2 as model_version, day < '2024-03-20' as is_whole_day
from (values
    ('2024-03-19', 'The amount', 'own', 0.9),
    ('2024-03-19', 'The time of day', 'own', 0.1),
    -- None of these warn: a history feature, an earlier day, a day that has only begun.
    ('2024-03-19', 'Payments on this card', 'history', 2),
    ('2024-03-18', 'The score', 'score', 2),
    ('2024-03-20', 'The time of day', 'own', 2)
) as given(day, description, feature_kind, psi);
"""


def record_build(folder, feed_problem=None, note=None, held=None):
    warehouse = bare_warehouse(folder.parent, run_id=4)
    for table, kind, text in (("model", "blocked", note), ("source", "held file", held)):
        warehouse.connection.execute(
            f"create table {table}_problems as"
            " select ? as kind, '7' as subject, ?::text as problem where problem is not null",
            [kind, text],
        )
    warehouse.connection.execute(
        "create table feed_health as"
        " select 'chargebacks' as feed, 10 as reports, 9 as matched, ?::text as problem",
        [feed_problem],
    )
    published = describe_published(folder / "fraud.duckdb", label_delay_days=7)
    run = describe_run(warehouse, published)
    write_record(folder, LAST_GOOD_BUILD, run | {"published": published})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("vars: {fraudhouse: {}}")
    folder = tmp_path / "warehouse"
    folder.mkdir()
    with duckdb.connect(folder / "fraud.duckdb") as published:
        published.execute(PUBLISHED)
    record_build(folder)
    return folder


def status(folder, *options):
    arguments = ["status", "--project-dir", str(folder.parent), *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def problems(folder, *options):
    as_json, as_text = status(folder, "--format", "json", *options), status(folder, *options)
    found = json.loads(as_json.stdout)["problems"]
    assert as_json.exit_code == as_text.exit_code == bool(found)
    assert all(problem in as_text.stdout for problem in found)
    return " | ".join(found)


def test_a_healthy_project_shows_its_data_champion_and_live_performance(folder):
    assert problems(folder, "--max-age-hours", "1") == ""
    state = json.loads(status(folder, "--format", "json").stdout)
    assert state["last_good_build"]["run_id"] == 4
    assert state["latest_transaction_at"] == "2024-03-20 00:00:00"
    assert state["latest_label_at"] == "2024-03-19 00:00:00"
    assert state["champion"]["model_version"] == 2
    assert state["live_performance"] == pytest.approx(
        {
            "days": 30,
            "transactions": 4,
            "frauds": 2,
            "cases": 2,
            "average_precision": (1 / 1 + 2 / 4) / 2,
            "precision": 1 / 3,
            "recall": 1 / 2,
        }
    )
    lines = status(folder).stdout.splitlines()
    assert any("chargebacks: 9 of 10 matched" in line for line in lines)
    assert all("  " in line for line in lines)


def test_feed_problems_and_blocked_retraining_need_a_person(folder):
    record_build(folder, "It has gone quiet.", "Retraining is blocked.")
    assert problems(folder) == "Feed chargebacks: It has gone quiet. | Retraining is blocked."


def test_a_held_file_needs_a_person_under_a_lasting_key(folder):
    record_build(folder, held="a.csv is held.")
    assert problems(folder) == "a.csv is held."
    assert json.loads(status(folder, "--format", "json").stdout)["problem_keys"] == ["held file: 7"]


def test_the_problems_of_a_format_1_build_still_show(folder):
    old = read_record(folder, LAST_GOOD_BUILD) | {"problems": ["Retraining is blocked."]}
    write_record(folder, LAST_GOOD_BUILD, old)
    assert problems(folder) == "Retraining is blocked."


def test_failures_and_failed_checks_need_a_person(folder):
    write_record(folder, LAST_FAILURE, {"started_at": "then", "message": "No such file."})
    write_record(folder, FAILED_CHECKS, ["Check failed."])
    assert problems(folder) == "The build of then UTC failed: No such file. | Check failed."


def test_an_unfinished_build_is_a_problem_only_once_it_is_no_longer_running(folder):
    write_record(folder, LAST_FAILURE, {"started_at": "then"})
    with FileLock(folder / BUILD_LOCK):
        assert problems(folder) == ""
        assert "A build is running" in status(folder).stdout
    assert "stopped before it finished" in problems(folder)


def test_an_old_build_is_a_problem_when_an_age_is_given(folder):
    old = read_record(folder, LAST_GOOD_BUILD) | {"finished_at": "2020-01-01 00:00:00"}
    write_record(folder, LAST_GOOD_BUILD, old)
    assert problems(folder) == ""
    assert "more than 26 hours old" in problems(folder, "--max-age-hours", "26")


@pytest.mark.parametrize("missing", ["fraud.duckdb", LAST_GOOD_BUILD])
def test_nothing_published_needs_a_person(folder, missing):
    (folder / missing).unlink()
    assert "`fraudhouse build`" in problems(folder)


def test_drift_of_the_latest_whole_day_is_a_warning_and_no_failure(folder):
    result = status(folder)
    assert "WARNING: unlike training on 2024-03-19: The amount (PSI 0.90). See" in result.stdout
    assert result.exit_code == 0
