"""Whatever happens to a refresh, the last good build stays, and the next one makes it whole."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import duckdb
import pyarrow.compute as pc
import pytest

from fraudhouse.monitor.failures import explain_failure
from fraudhouse.monitor.status import read_status
from tests.run import faults
from tests.run.scenario import (
    FIRST_ROWS,
    NEXT_ROWS,
    next_rows,
    published_files,
    published_rows,
)

SPOIL_A_SCORE = faults.run_sql(
    "update fh_node_scores set fraud_probability = 2"
    " where node = (select max(node) from fh_node_scores)"
)


@pytest.fixture(scope="module")
def undisturbed(built, tmp_path_factory):
    project = built.copy(tmp_path_factory.mktemp("undisturbed") / "project")
    project.add("next", next_rows())
    return published_rows(project.build())


def problems(project):
    return " ".join(read_status(project.directory / "warehouse")["problems"])


def refusal(failures):
    ((step, message),) = failures.items()
    return explain_failure(step, message)


def test_kills_in_every_stage_and_a_full_disk_lose_nothing(project, undisturbed):
    good = published_files(project)
    project.add("next", next_rows())
    # Each of these runs starts from what the one before it left.
    for stage in ("fh_runs", "fh_clock", "fh_edges", "fh_audit"):
        with pytest.raises(BrokenProcessPool):
            project.dbt("build", before={stage: faults.kill})
        assert published_files(project) == good, stage

    failures = project.dbt("build", before={"fh_transactions": faults.fill_the_disk})
    assert "The disk is full" in refusal(failures)
    assert published_files(project) == good

    half_written = faults.kill_once_there_is("warehouse/.publishing/parquet/*/*")
    with pytest.raises(BrokenProcessPool):
        project.dbt("build", before={"fh_publish": half_written})
    assert published_files(project) == good

    failures = project.dbt("run", "-s", "fh_publish", before={"fh_publish": faults.fill_the_disk})
    assert "The disk is full" in refusal(failures)
    assert published_files(project) == good

    assert published_rows(project.build()) == undisturbed
    assert not (project.directory / "warehouse/.publishing").exists()
    assert project.work("from duckdb_tables() where table_name like '%__dbt_%'").empty


def test_a_failed_expectation_stops_every_way_of_publishing_until_the_file_is_corrected(
    project, undisturbed
):
    good = published_files(project)
    wrong = next_rows()
    place = wrong.column_names.index("amount")
    project.add("next", wrong.set_column(place, "amount", pc.multiply(wrong["amount"], 2)))

    assert list(project.dbt("build", before={"fh_audit": SPOIL_A_SCORE})) == ["fh_audit_passed"]
    assert "An expectation failed, so nothing was published" in problems(project)
    assert "fh_new_scores.fraud_probability" in problems(project)
    assert "An expectation failed" in refusal(project.dbt("run", "-s", "fh_audit+"))
    assert "is not published" in refusal(project.dbt("run", "-s", "fh_publish"))
    assert published_files(project) == good

    project.add("next", next_rows())
    assert published_rows(project.build()) == undisturbed
    assert problems(project) == ""


def test_a_partial_or_damaged_run_is_not_committed(project):
    good = published_files(project)
    project.add("next", next_rows())
    assert "not been audited" in refusal(project.dbt("run", "--exclude", "fh_audit", "fh_metrics"))
    assert "left out a model" in refusal(project.dbt("run", "-s", "fh_audit", "fh_runs"))

    lose_a_score = faults.run_sql(
        "delete from fh_scores where rowid = (select max(rowid) from fh_scores)"
    )
    failures = project.dbt("run", "-s", "fh_metrics", "fh_runs", before={"fh_runs": lose_a_score})
    assert "no score" in refusal(failures)
    assert list(project.dbt("test", "-s", "fh_scores_reconcile")) == ["fh_scores_reconcile"]
    assert published_files(project) == good


def test_reconciliation_notices_a_wrong_amount(project):
    assert project.dbt("test", "-s", "fh_scores_reconcile") == {}
    off_by_a_cent = faults.run_sql(
        "alter view fh_mart_scored_transactions rename to sound;"
        "create view fh_mart_scored_transactions as"
        " select * replace (amount + 0.01 as amount) from sound"
    )
    failures = project.dbt(
        "test", "-s", "fh_scores_reconcile", before={"fh_scores_reconcile": off_by_a_cent}
    )
    assert "fh_scores_reconcile found 1 wrong row" in refusal(failures)


def test_building_again_changes_nothing_even_with_full_refresh_and_no_files(project):
    files, rows = published_files(project), published_rows(project)
    assert published_files(project.build()) == files

    (project.directory / "data/first.parquet").unlink()
    # Without the published file, the tables must come from the history.
    (project.directory / "warehouse/fraud.duckdb").unlink()
    assert published_rows(project.build("--full-refresh")) == rows


@pytest.mark.slow
def test_an_open_reader_keeps_the_old_build_and_a_backup_restores(project, undisturbed, tmp_path):
    def fraudhouse(*arguments):
        command = [sys.executable, "-m", "fraudhouse", *arguments]
        ran = subprocess.run(command, cwd=project.directory, capture_output=True, umask=0o022)
        assert ran.returncode == 0, ran.stderr
        return ran

    before = set(project.directory.iterdir())
    fraudhouse("backup", backup := tmp_path / "backup.tar")
    assert backup.stat().st_mode & 0o777 == 0o600
    assert set(project.directory.iterdir()) == before
    # A later run is published, and then the history is lost.
    project.add("next", next_rows().slice(0, 50))
    project.build()
    for lost in ("warehouse/work.duckdb", "dbt_project.yml", ".fraudhouse.key"):
        (project.directory / lost).unlink()
    shutil.rmtree(project.directory / "warehouse/parquet")
    (project.directory / "data/first.parquet").unlink()
    project.add("next", next_rows())

    count = "select count(*) from scored_transactions"
    with duckdb.connect(project.directory / "warehouse/fraud.duckdb", read_only=True) as reader:
        ran = fraudhouse("restore", backup)
        assert reader.execute(count).fetchone() == (FIRST_ROWS + 50,)
    status = json.loads(fraudhouse("status", "--format", "json").stdout)
    assert status["transactions"] == FIRST_ROWS + NEXT_ROWS
    assert b"Publishing" in ran.stderr
    assert published_rows(project) == undisturbed


def test_a_newer_format_is_refused_before_anything_is_written(project):
    work = project.directory / "warehouse/work.duckdb"
    with duckdb.connect(work) as connection:
        connection.execute("update fh_runs set format_version = 99")
    state = "select *, (select count(*) from fh_transactions) from fh_settings"
    before = project.work(state)
    project.add("next", next_rows())
    assert re.fullmatch(r"This warehouse has format 99.*Upgrade.*", refusal(project.dbt("build")))
    assert project.work(state).equals(before)


def test_a_bad_file_is_held_and_changes_no_score(project):
    good = published_rows(project)
    project.add("next", next_rows().drop_columns("amount"))
    assert published_rows(project.build())["scored_transactions"] == good["scored_transactions"]
    assert re.search(r"next\.parquet is held.*amount.*fraudhouse accept", problems(project))


def test_a_bad_setting_gives_a_short_error_under_plain_dbt_and_changes_nothing(project):
    good = published_files(project)
    project.change(lookback_dais=3)
    (message,) = project.dbt("build").values()
    assert "Traceback" not in message
    assert len(message.splitlines()) <= 4
    assert "Did you mean `lookback_days`" in problems(project)
    assert published_files(project) == good


def test_every_published_table_and_column_has_a_comment_and_a_plain_type(built):
    columns = built.published("from duckdb_columns() where not internal")
    plain = r"VARCHAR|BOOLEAN|INTEGER|BIGINT|DOUBLE|FLOAT|DATE|TIMESTAMP|DECIMAL\(\d+,\d+\)"
    wrong = columns[columns["comment"].isna() | ~columns["data_type"].str.fullmatch(plain)]
    assert wrong[["table_name", "column_name", "data_type"]].to_numpy().tolist() == []
    assert built.published("from duckdb_tables() where comment is null").empty


def test_the_commit_follows_all_history_and_tests_and_publishing_follows_every_mart(built):
    built.dbt("parse")
    manifest = json.loads((built.directory / "target/manifest.json").read_text())
    nodes, parents = manifest["nodes"], manifest["parent_map"]

    def ancestors(name):
        found, frontier = set(), {f"model.fraudhouse.{name}"}
        while frontier:
            found |= frontier
            frontier = {parent for node in frontier for parent in parents[node]} - found
        return found

    history = {id for id, node in nodes.items() if node["config"]["materialized"] == "fh_history"}
    tested = {model for id in nodes if id.startswith("test.") for model in parents[id]}
    marts = {id for id in nodes if id.startswith("model.fraudhouse.fh_mart_")}
    assert (history | tested) - ancestors("fh_runs") == set()
    assert marts - ancestors("fh_publish") == set()
    assert {id.split("fh_mart_")[1] for id in marts} == set(built.published("show tables")["name"])
