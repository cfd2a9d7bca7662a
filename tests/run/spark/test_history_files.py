"""Merging the small files of Spark's history. `test_both_engines` has Spark read the result."""

import itertools
import os
from contextlib import suppress

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet

from fraudhouse.run.spark import history_files
from fraudhouse.run.spark.history_files import MOST_SMALL_FILES
from fraudhouse.run.spark.storage import Storage


class Killed(BaseException):
    pass


def append(storage, run, is_committed=True, is_in_folders=False):
    """As Spark does it. From the third run on, there is a column more."""
    scores = {"value": [run * 10, run * 10 + 1]} | ({"added": ["a", "b"]} if run > 2 else {})
    for table, columns in {"fh_scores": scores, "fh_runs": {"format_version": [2]}}.items():
        if table == "fh_runs" and not is_committed:
            return
        folder, rows = storage.history / table, pa.table(columns)
        if is_in_folders:
            folder /= f"run_id={run}"
        else:
            rows = rows.append_column("run_id", pa.repeat(pa.scalar(run, pa.int32()), len(rows)))
        folder.mkdir(parents=True, exist_ok=True)
        parquet.write_table(rows, folder / f"part-{run}.parquet")
        (folder / f".part-{run}.parquet.crc").touch()


def assert_holds(storage, runs):
    sql = f"from read_parquet('{storage.history}/fh_scores/*.parquet', union_by_name = true)"
    assert duckdb.sql(f"select run_id, value, added {sql} order by value").fetchall() == [
        (run, run * 10 + n, added if run > 2 else None)
        for run in range(1, runs + 1)
        for n, added in enumerate("ab")
    ]


def test_files_stay_few_and_full_ones_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(history_files, "FULL_BYTES", 10_000)
    storage, full = Storage(tmp_path), tmp_path / "history/fh_scores/full.parquet"
    full.parent.mkdir(parents=True)
    no_rows = pa.schema({"run_id": pa.int32()}, {"padding": os.urandom(9000).hex()}).empty_table()
    parquet.write_table(no_rows, full)
    for run in range(1, 30):
        append(storage, run)
        storage.clear_last_run()
        assert len(list(full.parent.glob("*.parquet"))) <= MOST_SMALL_FILES + 1
    assert_holds(storage, 29)
    assert full.exists()
    assert len(list(full.parent.glob("*.crc"))) < MOST_SMALL_FILES


@pytest.mark.parametrize("is_in_folders", [False, True], ids=["today's", "of earlier releases"])
def test_a_kill_at_any_step_loses_and_doubles_nothing(tmp_path, monkeypatch, is_in_folders):
    monkeypatch.setattr(history_files, "MOST_SMALL_FILES", 2)
    for last_step in itertools.count():
        storage, steps = Storage(tmp_path / str(last_step)), itertools.count()
        for run in range(1, 5):
            append(storage, run, run < 4, is_in_folders)

        def until_killed(change, steps=steps, last_step=last_step):
            def changed(*arguments, **options):
                if next(steps) >= last_step:
                    raise Killed
                return change(*arguments, **options)

            return changed

        with monkeypatch.context() as patch, suppress(Killed):
            for name in ("unlink", "replace", "rmdir", "fsync"):
                patch.setattr(os, name, until_killed(getattr(os, name)))
            storage.clear_last_run()
            break
        storage.clear_last_run()
        assert_holds(storage, 3)
        assert [path.suffix for path in (storage.history / "fh_scores").iterdir()] == [".parquet"]
    assert last_step > 15
    assert_holds(storage, 3)


def test_a_first_run_that_was_killed_leaves_no_table(tmp_path):
    append(storage := Storage(tmp_path), 1, is_committed=False)
    storage.clear_last_run()
    assert storage.history_tables() == []
