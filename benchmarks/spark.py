"""Builds and refreshes on a Spark master with two workers, and on DuckDB beside it.

The refresh runs a second time from the same state, and one worker is lost while it computes the
features: on loopback it is killed, and with --namespaces its network is cut. One merchant has three
in ten of the rows.

OMP_NUM_THREADS=1 python -m benchmarks.spark [--rows N] [--namespaces] [--keep FOLDER]
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

import click
import duckdb
import numpy as np
import pyarrow.compute as pc
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from benchmarks.hosts import NAMES, Host, in_namespaces
from fraudhouse import simulate
from fraudhouse.init.scaffold import write_project
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.publish.reader import open_published

BUSIEST_SHARE = 0.3
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
CORES = max((os.cpu_count() or 2) // 2, 1)
CLUSTER_OPTIONS = {
    "spark.ui.enabled": False,
    "spark.executor.memory": "3g",
    # The driver mostly plans, and its optimising compiler would take the workers' cores.
    "spark.driver.extraJavaOptions": f"{QUICK_JAVA} -Xms1g -XX:MetaspaceSize=512m",
    "spark.sql.shuffle.partitions": 8 * CORES,
}
#: On few rows, compiling a query takes longer than running it.
FEW_ROWS_OPTIONS = {
    "spark.executor.extraJavaOptions": QUICK_JAVA,
    "spark.sql.shuffle.partitions": 4,
    "spark.sql.codegen.wholeStage": False,
    "spark.sql.constraintPropagation.enabled": False,
}
CLOCK_TIMES = "'scored_at', 'raised_at', 'loaded_at'"


def write_projects(folder: Path, rows: int, master: str) -> Callable[[], int]:
    """Both projects read one folder. What is returned adds a last day to it."""
    total = round(rows * simulate.DAYS / (simulate.DAYS - 1))
    simulation = simulate.simulate(total)
    table = simulation.transactions.drop_columns("is_fraud")
    is_busiest = np.random.default_rng(0).random(total) < BUSIEST_SHARE
    merchants = pc.if_else(is_busiest, table["merchant"][0], table["merchant"])
    table = table.set_column(table.column_names.index("merchant"), "merchant", merchants)

    def add(name: str, start: int, stop: int) -> int:
        times = table["occurred_at"]
        is_due = pc.field("reported_at") <= times[stop - 1]
        is_due &= pc.field("reported_at") > times[max(start - 1, 0)]
        parts = {
            "transactions": table[start:stop],
            "chargebacks": simulation.reports.filter(is_due),
        }
        for kind, part in parts.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            parquet.write_table(part, folder / kind / f"{name}.parquet")
        return stop - start

    add("history", 0, rows)
    # Training is the same work on both engines, so it is kept short.
    feed = {"path": str(folder / "chargebacks"), "reported_at": ["reported_at"]}
    source = {"transactions": {"path": str(folder / "transactions")}, "labels": [feed]}
    settings = simulate.roles() | source | {"effort": 0.25}
    write_project(folder / "duckdb", settings)
    spark = {
        "master": master,
        "config": CLUSTER_OPTIONS | (FEW_ROWS_OPTIONS if rows < 100_000 else {}),
    }
    write_project(folder / "spark", settings | {"spark": spark})
    shutil.copy(folder / "duckdb" / KEY_FILE, folder / "spark")
    return lambda: add("last_day", rows, total)


@contextmanager
def daemon(
    host: Host, log: Path, ready: str, name: str, *arguments: str
) -> Iterator[Callable[[], None]]:
    """Starts one of Spark's daemons, and gives what kills it with its executors."""
    program = Path(sys.executable).with_name("spark-class")
    addresses = ["--host", host.address, "--webui-port", "0"]
    environment = {
        "SPARK_LOCAL_IP": host.address,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "SPARK_LOCAL_DIRS": str(log.parent / "shuffle"),
    }
    with log.open("w") as output:
        process = subprocess.Popen(
            host.command(program, f"org.apache.spark.deploy.{name}", *addresses, *arguments),
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def kill() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    try:
        while ready not in log.read_text():
            if process.poll() is not None:
                raise click.ClickException(f"{name} did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield kill
    finally:
        kill()
        process.wait()


def build(host: Host, project: Path, title: str, meanwhile: Callable = lambda: None) -> None:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            host.command(sys.executable, "-m", "fraudhouse", "build", "--target", project.name),
            cwd=project,
            env=os.environ | ({} if host.namespace else {"SPARK_LOCAL_IP": host.address}),
            stderr=output,
        )
        while process.poll() is None:
            meanwhile()
            time.sleep(0.1)
        output.seek(0)
        said = output.read()
    if process.returncode:
        raise click.ClickException(said)
    stages = re.findall(r"\[ *(\d+) s\] (.*)", said)
    times = [f"{name} {int(end) - int(start)}" for (start, name), (end, _) in pairwise(stages)]
    print(f"{title} on {project.name}: {time.perf_counter() - started:.0f} s")
    print(f"  Start {stages[0][0]}, {', '.join(times)}", flush=True)


def compare_engines(folder: Path) -> None:
    """Nodes are numbered alike on both engines, so their work tables compare as they are."""
    with duckdb.connect(folder / "duckdb/warehouse/work.duckdb", read_only=True) as work:
        stored = folder / "spark/warehouse/spark/work.db"
        for view, tables in (("other_features", "fh_features"), ("other_edges", "fh_edges_*")):
            work.execute(f"create temp view {view} as from '{stored}/{tables}/*.parquet'")
        is_close = " and ".join(
            f"coalesce(abs(ours.{name} - other.{name}) <= 1e-5 * (1 + abs(ours.{name})),"
            f" ours.{name} is null and other.{name} is null)"
            for name in work.table("fh_features").columns
        )
        [(rows, different)] = work.sql(
            f"select count(*), count(*) filter (not ({is_close}))"
            " from fh_features as ours full join other_features as other on ours.node = other.node"
        ).fetchall()
        [(edges, lone)] = work.sql(
            "select count(*), count(*) filter (ours.step is null or other.step is null)"
            " from fh_node_edges as ours"
            " full join other_edges as other using (source_node, target_node, relation)"
        ).fetchall()
    print(f"  Between the engines {different:,} of {rows:,} rows of features differ,", end=" ")
    print(f"and {lone:,} of {edges:,} edges.", flush=True)


def published(project: Path) -> dict:
    with open_published(project) as connection:
        columns = f"columns(lambda name: name not in ({CLOCK_TIMES}))"
        return {
            table: connection.sql(f"select {columns} from {table} order by all").df()
            for (table,) in connection.sql("show tables").fetchall()
        }


def refresh_with_a_loss(host: Host, project: Path, before: Path, lose_worker: Callable) -> None:
    undisturbed = published(project)
    shutil.rmtree(project / "warehouse")
    before.rename(project / "warehouse")
    features = project / "warehouse/spark/work.db/fh_features"
    build(host, project, "The same with a worker lost", lambda: features.exists() and lose_worker())
    if "Lost executor" not in (project / "logs/spark.log").read_text():
        raise click.ClickException("Spark lost no executor, so this run shows nothing.")
    disturbed = published(project)
    for table, rows in undisturbed.items():
        assert_frame_equal(rows, disturbed[table], rtol=1e-6, atol=1e-6, obj=table)
    print(f"  All {len(undisturbed)} published tables are the same.")


def measure(folder: Path, rows: int, hosts: dict[str, Host]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    master = f"spark://{hosts['master'].address}:{port}"
    add_last_day = write_projects(folder, rows, master)
    duck, spark = folder / "duckdb", folder / "spark"
    with ExitStack() as daemons:
        start = daemons.enter_context
        start(
            daemon(hosts["master"], folder / "master.log", "ALIVE", "master.Master", "--port", port)
        )
        for name in ("worker_1", "worker_2"):
            share = ["--cores", str(CORES), "--memory", "3g", "--work-dir", str(folder / name)]
            host, log = hosts[name], folder / f"{name}.log"
            kill = start(daemon(host, log, "registered with", "worker.Worker", *share, master))
        driver, lose_worker = hosts["driver"], cache(host.cut_off if host.namespace else kill)
        for project in (duck, spark):
            build(driver, project, f"A first build of {rows:,} rows")
        compare_engines(folder)
        stored = spark / "warehouse/spark"
        for part in ("history", "work.db", "published"):
            size = sum(file.stat().st_size for file in (stored / part).rglob("*.parquet"))
            print(f"  Spark's {part}: {size / rows:.0f} bytes a row")

        before = folder / "before_the_refresh"
        shutil.copytree(spark / "warehouse", before, True, shutil.ignore_patterns("work.db"))
        added = add_last_day()
        for project in (duck, spark):
            build(driver, project, f"A refresh of {added:,} rows")
        compare_engines(folder)
        refresh_with_a_loss(driver, spark, before, lose_worker)


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000, show_default=True, help="Rows of the first build.")
@click.option("--namespaces", is_flag=True, help="Give each host a network of its own. Needs root.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the projects in this folder.")
def main(rows, namespaces, keep):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that all is taken down.
    network = in_namespaces() if namespaces else nullcontext(dict.fromkeys(NAMES, Host()))
    with tempfile.TemporaryDirectory() as scratch, network as hosts:
        measure((keep or Path(scratch)).resolve(), rows, hosts)


if __name__ == "__main__":
    main()
