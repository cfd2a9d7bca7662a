"""Every command on a project whose transactions are in Postgres, and its labels in S3."""

import os
from unittest import mock

import pytest
from click.testing import CliRunner

from fraudhouse.cli import main
from fraudhouse.project_file import given_settings
from fraudhouse.simulate import simulate
from tests.erase.searching import traces
from tests.postgres import PASSWORD, postgres_in_the_environment, run_sql, session
from tests.projects import QUICK, Project, forked_builds
from tests.s3 import KEY_ID, SECRET, bucket_on_loopback
from tests.serve.shop import bodies_of
from tests.servers import Server


@pytest.mark.slow
def test_the_commands_work_with_remote_sources(tmp_path, monkeypatch):
    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    def arrive(start, end):
        run_sql(f"insert into sales select * from later where nr > {start} and nr <= {end}")

    def count(where="true"):
        return project.published(f"select count(*) from scored_transactions where {where}").iat[
            0, 0
        ]

    rows = simulate(2_600, days=36, fraud_rate=0.06).transactions
    frame = rows[:2_200].to_pandas()
    frauds = frame[frame.is_fraud.astype(bool)][["transaction_id"]]
    (folder := tmp_path / "shop").mkdir()
    monkeypatch.chdir(folder)
    with postgres_in_the_environment(), bucket_on_loopback() as bucket, forked_builds():
        with session(autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("later", rows.drop_columns("is_fraud"))
        run_sql("alter table later add nr serial", "create table sales (like later)")
        arrive(0, 2_200)
        bucket.put("chargebacks/a.csv", frauds.to_csv(index=False))
        source = ("--transactions", "postgresql://", "--table", "sales", "--rising", "nr")
        run("init", ".", *source, "--labels", "s3://shop/chargebacks", "--label-delay-days", "3")
        project = Project(folder, given_settings(folder))
        project.change(**QUICK, lookback_days=10)
        run("build")
        run("backup", str(tmp_path / "backup.tar"))

        arrive(2_200, 2_300)
        with mock.patch.dict(os.environ, PGPASSWORD="hunter2"):
            assert "password authentication failed" in run("build", status=1)
            assert "PGPASSWORD" in run("status", status=1)
        run("build")
        assert count() == 2_300

        card = frame[project.settings["entities"]["card"][0]].iloc[-1]
        run("forget", "card", "--from", "-", input=f"{card}\n")
        left = count()
        assert left < 2_300
        run("unload", "sales, part 2 (nr to 2300)")
        assert 2_100 < count() == count("load_id = 1") < left

        left = count()
        run("restore", str(tmp_path / "backup.tar"), "--replace")
        assert left < count() < 2_300
        token = run("token", "till", "--role", "checkout").split()[0]

    # The sources' servers have stopped by now.
    with Server("serve", folder) as server:
        answer = server.client(token).post("/v1/decisions", json=bodies_of(rows[2_300:2_301])[0])
        assert answer.status_code == 200, answer.text
    assert traces(folder, [str(card), PASSWORD, "hunter2", KEY_ID, SECRET]) == {}
