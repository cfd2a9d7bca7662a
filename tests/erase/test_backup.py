"""The files of a backup. test_erasing.py restores a real project."""

import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from fraudhouse.backup import back_up, restore
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.keys import KEY_FILE, read_key
from fraudhouse.project_file import read_settings
from fraudhouse.records import LAST_GOOD_BUILD, write_record
from fraudhouse.stores import Decision, ReviewStore, ServeStore, Verdict
from tests.projects import Project

VERDICT = Verdict(transaction_id="a", verdict="fraud", reviewer="analyst")
#: It ends as a killed build does, with its last rows only in the log.
WRITER = """
import duckdb, os, sys
work = duckdb.connect(sys.argv[1])
work.execute("create table history as select 7 as n")
print(flush=True)
sys.stdin.read()
os._exit(0)
"""


def writer(project):
    command = [sys.executable, "-c", WRITER, project.directory / "warehouse" / "work.duckdb"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def decision(number):
    return Decision(transaction_id=str(number), payment={}, decision="approve")


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path / "old")
    write_record(project.directory / "warehouse", LAST_GOOD_BUILD, {"target": "duckdb"})
    return project


@pytest.fixture
def built(project):
    with duckdb.connect(project.directory / "warehouse" / "work.duckdb") as work:
        work.execute("create table history as select 7 as n")
    return project


def test_a_backup_waits_for_no_server_and_has_what_a_killed_build_logged(project, tmp_path):
    folder, backup = project.directory / "warehouse", tmp_path / "backup.tar"
    with writer(project) as dbt:
        dbt.stdout.readline()
        with pytest.raises(FraudhouseError, match="If dbt is running"):
            back_up(project.directory, backup)
    assert (folder / "work.duckdb.wal").exists()
    served = ServeStore(folder)
    served.record([decision(0)])
    ReviewStore(folder).record([VERDICT])
    Forgotten(project.directory).add("card_id", ["a"])
    with ThreadPoolExecutor(1) as server:
        writes = server.map(lambda number: served.record([decision(number)]), range(1, 50))
        back_up(project.directory, backup)
        assert len(list(writes)) == 49
    assert backup.stat().st_mode & 0o777 == 0o600
    assert not list(folder.glob("*/"))

    new = Project.create(tmp_path / "new", seed=5)
    folder, its_key = new.directory / "warehouse", read_key(new.directory)
    ReviewStore(folder).record([VERDICT, VERDICT])
    assert restore(new.directory, backup, may_replace=False) == "duckdb"
    assert new.work("from history")["n"].tolist() == [7]
    for name in (KEY_FILE, "dbt_project.yml"):
        assert (new.directory / name).read_bytes() == (project.directory / name).read_bytes()
    assert [read_key(path.parent) for path in folder.glob(f"*/{KEY_FILE}")] == [its_key]
    assert [Forgotten(new.directory).holds({"card_id": card}) for card in "ab"] == [True, False]
    # A lost store comes back, and a live one is spared.
    assert len(ReviewStore(folder).read(Verdict)) == 2
    store = ServeStore(folder)
    assert store.read(Decision) == served.read(Decision, until=store.position()) != []
    assert store.query("pragma journal_mode") == [("wal",)]
    for path in (store.path, folder / "work.duckdb", new.directory / KEY_FILE):
        assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("damage", ["a byte", "cut in a file", "cut between files", "text"])
def test_a_damaged_backup_changes_nothing(built, tmp_path, damage):
    back_up(built.directory, backup := tmp_path / "backup.tar")
    with tarfile.open(backup) as archive:
        work, content = archive.getmember("warehouse/work.duckdb"), backup.read_bytes()
    at = work.offset_data + 100
    damaged = {
        "a byte": content[:at] + b"?" + content[at + 1 :],
        "cut in a file": content[:at],
        "cut between files": content[: work.offset_data + work.size],
        "text": b"no backup",
    }
    backup.write_bytes(damaged[damage])
    new = Project.create(tmp_path / "new")
    key = read_key(new.directory)
    with pytest.raises(FraudhouseError, match="is not a whole backup"):
        restore(new.directory, backup, may_replace=True)
    assert read_key(new.directory) == key
    assert not list(new.directory.rglob("work.duckdb"))


def test_a_backup_that_fails_leaves_the_one_before(built, tmp_path):
    back_up(built.directory, backup := tmp_path / "backup.tar")
    before = backup.read_bytes()
    (built.directory / "warehouse" / "serve.sqlite").write_text("no database, " * 100)
    with pytest.raises(FraudhouseError, match=r"serve\.sqlite is damaged"):
        back_up(built.directory, backup)
    assert backup.read_bytes() == before


@pytest.mark.parametrize(("then", "now"), [(None, 200), (400, 200), (200, 400), (200, None)])
def test_a_restore_keeps_the_shorter_retention(built, tmp_path, then, now):
    built.change(retention_days=then, seed=1)
    back_up(built.directory, tmp_path / "backup.tar")
    built.change(retention_days=now, seed=2)
    restore(built.directory, tmp_path / "backup.tar", may_replace=True)
    settings = read_settings(built.directory)
    assert (settings.retention_days, settings.seed) == (200, 1)


def test_what_the_tar_command_of_an_earlier_release_wrote_restores(built, tmp_path):
    names = ["warehouse/work.duckdb", "dbt_project.yml", KEY_FILE]
    subprocess.run(["tar", "-cf", "../backup.tar", *names], cwd=built.directory, check=True)
    new = Project.create(tmp_path / "new")
    restore(new.directory, tmp_path / "backup.tar", may_replace=False)
    assert new.work("from history")["n"].tolist() == [7]
    assert read_key(new.directory) == read_key(built.directory)


def test_sparks_history_comes_back_whole_and_alone(project, tmp_path):
    project.change(spark={"storage": str(tmp_path / "mount")})
    write_record(project.directory / "warehouse", LAST_GOOD_BUILD, {"target": "spark"})
    run = tmp_path / "mount" / "history" / "fh_runs" / "run_id=1"
    run.mkdir(parents=True)
    (run / "part.parquet").write_text("rows")
    back_up(project.directory, backup := tmp_path / "backup.tar")
    shutil.move(run, run.with_name("run_id=2"))
    assert restore(project.directory, backup, may_replace=True) == "spark"
    assert list((tmp_path / "mount").rglob("*.*")) == [run / "part.parquet"]
