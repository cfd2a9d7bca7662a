import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.memory import limit_memory
from tests.warehouses import bare_warehouse


def limit(warehouse):
    query = "select parse_formatted_bytes(current_setting('memory_limit')) as bytes"
    return warehouse.rows(query)[0]["bytes"]


def test_the_setting_is_duckdbs_limit(tmp_path):
    assert limit(bare_warehouse(tmp_path, memory_limit="300MiB")) == 300 * 2**20


def test_without_it_the_limit_is_small_and_grows_with_the_history(tmp_path):
    warehouse = bare_warehouse(tmp_path)
    warehouse.connection.execute("set threads = 2")
    limit_memory(warehouse.connection, warehouse.settings)
    small = limit(warehouse)
    warehouse.connection.execute("create table fh_transactions as select true from range(15000000)")
    limit_memory(warehouse.connection, warehouse.settings)
    assert small < 1.5 * 2**30 < limit(warehouse) < 5 * 2**30


@pytest.mark.parametrize("size", [4, "lots", "4GB'; drop table x"])
def test_a_limit_that_is_no_size_is_refused(tmp_path, size):
    with pytest.raises(FraudhouseError, match=r"`memory_limit`.*such as 4GB"):
        bare_warehouse(tmp_path, memory_limit=size)
