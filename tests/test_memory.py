import subprocess
import sys

import duckdb
import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.memory import clear_old_spills, limit_memory
from tests.warehouses import bare_warehouse


def limit(warehouse):
    query = "select parse_formatted_bytes(current_setting('memory_limit')) as bytes"
    return warehouse.rows(query)[0]["bytes"]


def test_the_setting_is_duckdbs_limit(tmp_path):
    warehouse = bare_warehouse(tmp_path, memory_limit="300MiB")
    limit_memory(warehouse.connection, warehouse.settings, 0)
    assert limit(warehouse) == 300 * 2**20


def test_without_it_the_limit_is_small_and_grows_with_the_history(tmp_path):
    warehouse = bare_warehouse(tmp_path)
    warehouse.connection.execute("set threads = 2")
    limit_memory(warehouse.connection, warehouse.settings, 0)
    small = limit(warehouse)
    limit_memory(warehouse.connection, warehouse.settings, 15_000_000)
    assert small < 1.5 * 2**30 < limit(warehouse) < 5 * 2**30


def test_duckdb_leaves_room_for_learning_and_takes_it_back(tmp_path):
    warehouse = bare_warehouse(tmp_path)
    warehouse.connection.execute("set threads = 2; create view history as from range(15000000)")
    warehouse.fit_memory("history", share=1 / 3)
    while_learning = limit(warehouse)
    warehouse.fit_memory("history")
    assert while_learning < 1.5 * 2**30 < 2.5 * while_learning < limit(warehouse)
    assert warehouse.rows("select current_setting('threads') as n") == [{"n": 2}]


@pytest.mark.parametrize(("size", "threads"), [("600MB", 1), ("1GiB", 2), ("8GiB", 4), (None, 4)])
def test_only_as_many_threads_run_as_the_limit_can_hold(tmp_path, size, threads):
    warehouse = bare_warehouse(tmp_path, memory_limit=size)
    warehouse.connection.execute("set threads = 4")
    limit_memory(warehouse.connection, warehouse.settings, 0)
    assert warehouse.rows("select current_setting('threads') as n") == [{"n": threads}]


@pytest.mark.parametrize("size", [4, "lots", "4GB'; drop table x"])
def test_a_limit_that_is_no_size_is_refused(tmp_path, size):
    with pytest.raises(FraudhouseError, match=r"`memory_limit`.*such as 4GB"):
        bare_warehouse(tmp_path, memory_limit=size)


def test_a_killed_runs_spills_are_cleared_and_this_runs_are_kept(tmp_path):
    database = str(tmp_path / "work.duckdb")
    spill = (
        "set threads = 1; set memory_limit = '20MB';"
        " create temp table t as select md5(range::text) as x from range(800000)"
    )
    killed = (
        f"import duckdb, os; c = duckdb.connect({database!r}); c.execute({spill!r}); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed], check=False)
    assert any(tmp_path.glob("work.duckdb.tmp/*.tmp"))
    with duckdb.connect(database) as connection:
        clear_old_spills(connection)
        assert not any(tmp_path.glob("work.duckdb.tmp/*"))
        connection.execute(spill)
        own = set(tmp_path.glob("work.duckdb.tmp/*"))
        clear_old_spills(connection)
        assert set(tmp_path.glob("work.duckdb.tmp/*")) == own != set()
