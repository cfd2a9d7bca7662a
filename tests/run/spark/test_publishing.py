"""Publishing from a real Spark, on two small marts and without dbt."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb

from fraudhouse.publish.files import replace_published
from fraudhouse.publish.marts import Mart
from fraudhouse.settings.outputs import Spark
from fraudhouse.settings.sources import slug
from tests.programs import QUICK_JAVA, required
from tests.warehouses import bare_warehouse

PAYMENTS = Mart("payments", "One row per payment's id.", {"amount": "What was paid."})
TOTALS = Mart("totals", "One row.", {})


def test_editions_replace_each_other_and_the_copies_from_duckdb(tmp_path):
    required(shutil.which("java"), "default-jre-headless")
    # Spark changes its process for good, so it gets one of its own.
    code = f"import {__name__} as test; test.publish_in_turn(test.Path({str(tmp_path)!r}))"
    root = Path(__file__).parents[3]
    subprocess.run(
        [sys.executable, "-c", code],
        cwd=root,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        check=True,
    )


def publish_in_turn(project):
    # With pyspark in a worker of pytest, importing Great Expectations would end that worker.
    from fraudhouse.run.spark.catalog import update_catalog
    from fraudhouse.run.spark.publishing import SparkPublisher
    from fraudhouse.run.spark.session import start_session
    from fraudhouse.run.spark.storage import Storage
    from fraudhouse.run.spark.warehouse import SparkWarehouse

    duck = bare_warehouse(project, keep=["Order No"])
    storage = Storage.of(project, duck.settings)
    storage.clear_last_run()
    config = {"spark.driver.extraJavaOptions": QUICK_JAVA}
    spark = start_session(Spark(master="local[1]", config=config), storage, project / "spark.log")
    spark.createDataFrame(duck.query("from run")).createTempView("run")
    warehouse = SparkWarehouse(spark, storage)

    def marts(run, amount):
        view = "create or replace temporary view"
        kept = f"keep_{slug('Order No')}"
        run(f"{view} {PAYMENTS.name} as select {amount} as amount, 'o' as {kept}")
        run(f"{view} {TOTALS.name} as select 1 as total")
        return [PAYMENTS, TOTALS]

    def query(sql):
        with duckdb.connect(duck.folder / "fraud.duckdb", read_only=True) as published:
            return published.sql(sql).fetchall()

    def payments():
        """From the published file, and from its Parquet copy."""
        copy = duck.folder / "parquet/payments/*.parquet"
        return query(f"""select amount, "Order No" from payments union all from '{copy}'""")

    replace_published(duck, marts(duck.connection.execute, 0))
    editions = []
    for amount in (1, 2, 3):
        SparkPublisher(warehouse).replace(marts(spark.sql, amount))
        assert payments() == [(amount, "o")] * 2
        editions.append((storage.published / "current").resolve())
    assert set(storage.published.glob("run_*")) == set(editions[1:])
    assert not (duck.folder / ".publishing").exists()
    assert (PAYMENTS.comment,) in query("select comment from duckdb_views()")

    update_catalog(warehouse)
    catalog = spark.getActiveSession()
    assert [tuple(row) for row in catalog.table("fraudhouse.payments").collect()] == [(3, "o")]
    amount, order = catalog.catalog.listColumns("fraudhouse.payments")
    assert (amount.description, order.name) == ("What was paid.", "Order No")
    update_catalog(warehouse)  # Nothing changed, so no other session starts.
    assert spark.getActiveSession() is catalog

    replace_published(duck, marts(duck.connection.execute, 4))
    assert payments() == [(4, "o")] * 2
    assert duckdb.read_parquet(f"{editions[-1]}/payments/*.parquet").fetchall() == [(3, "o")]
