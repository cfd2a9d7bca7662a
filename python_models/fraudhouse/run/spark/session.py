"""Starts Spark, with the options that the models rely on."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from fraudhouse.errors import FraudhouseError
from fraudhouse.progress import say
from fraudhouse.run.spark.requirements import address_towards
from fraudhouse.run.spark.storage import SCHEMA, Storage
from fraudhouse.settings.outputs import Spark

#: With these, SQL means what it does on DuckDB. `spark.config` cannot change them.
_FIXED = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_NTZ",
    # The folders alone say what is stored, so a killed build cannot leave a catalog at odds.
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.sources.default": "parquet",
}
_DEFAULTS = {
    "spark.app.name": "fraudhouse",
    "spark.driver.memory": "4g",
    "spark.driver.maxResultSize": "0",
    "spark.ui.showConsoleProgress": "false",
    # Without it each row adds up its whole frame anew, which is quadratic in a merchant's rows.
    "spark.sql.window.segmentTree.enabled": "true",
    "spark.sql.window.segmentTree.minPartitionRows": "256",
    "spark.sql.autoBroadcastJoinThreshold": "32m",
    # Small row groups let a batch skip most of a table that is sorted by node.
    "spark.hadoop.parquet.block.size": str(32 * 2**20),
    # Each sort, sum and join takes a page at least, and Spark's own would be 64 MB.
    "spark.buffer.pageSize": "4m",
    # Waiting for a lost worker's share of a small table can outlast Spark's five minutes.
    "spark.sql.broadcastTimeout": "3600",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
}
_IDLE_IN_HADOOP = (
    r"^(yarn|ha|ftp|ipc|net|nfs|tfile|seq|mapreduce\.(?!output|fileoutput|input)|fs\.(s3|azure|a[bd]"
    r"|wasb|viewfs|ftp|gs|AbstractFileSystem\.(?!file))|hadoop\.(http|registry|ssl|zk|caller"
    r"|security\.(kms|crypto|group\.mapping\.)))"
)
_EMBEDDED = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
}


def start_session(settings: Spark, storage: Storage, log: Path) -> SparkSession:
    is_embedded = settings.master.startswith("local")
    options = _DEFAULTS | (_EMBEDDED if is_embedded else {}) | settings.config | _FIXED
    if is_embedded:
        options.setdefault("spark.local.dir", os.environ["TMPDIR"])
    options |= {"spark.master": settings.master, "spark.sql.warehouse.dir": str(storage.folder)}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # Executors call the driver back. Spark would give them the address of this machine's name,
    # which may lie on another network. `spark.driver.host` outranks the variable.
    if (address := address_towards(settings.master)) and not ip_address(address).is_loopback:
        os.environ.setdefault("SPARK_LOCAL_IP", address)
    warnings.filterwarnings("ignore", module="pyspark")
    PySparkLogger.getLogger("SQLQueryContextLogger").setLevel(logging.CRITICAL)
    # Java keeps the folder and the output that it starts with. Spark's own metastore goes there.
    with chdir(storage.folder), _output_to(log):
        try:
            spark = SparkSession.builder.config(map=options).getOrCreate()
        except Exception as error:
            raise FraudhouseError(
                f"Spark did not start on {settings.master}. Check the `spark` settings in"
                f" dbt_project.yml. The cause is in {log}."
            ) from error
    _drop_idle_hadoop_defaults(spark)
    if not is_embedded:
        say(f"Waiting for an executor of {settings.master}.")
        _check_executor(spark, storage.work)
    return spark


def enter_history(spark: SparkSession, storage: Storage) -> None:
    """Makes the stored history known to a new session."""
    spark.sql(f"create schema {SCHEMA}")
    spark.catalog.setCurrentDatabase(SCHEMA)
    for table in storage.history_tables():
        schema = StructType.fromJson(table.spark_schema())
        spark.catalog.createTable(table.folder.name, str(table.folder), schema=schema)


def open_catalog(spark: SparkSession) -> SparkSession:
    """Ends the build's session for one on the metastore, which needs no executors."""
    spark.stop()
    builder = SparkSession.builder.master("local[1]").config(map=_EMBEDDED)
    return builder.enableHiveSupport().getOrCreate()


def _drop_idle_hadoop_defaults(spark: SparkSession) -> None:
    """Every read and write compresses each of Hadoop's thousand options, to send it to its tasks.

    Most are defaults for services that a folder of files has no use for.
    """
    context: Any = spark.sparkContext
    # This class adds defaults when it is first used, which would bring the dropped ones back.
    context._jvm.org.apache.hadoop.mapred.JobConf()
    options = context._jsc.hadoopConfiguration()
    for name in options.getValByRegex(_IDLE_IN_HADOOP).keySet().toString()[1:-1].split(", "):
        if options.getPropertySources(name)[0].endswith("-default.xml"):
            options.unset(name)


def _check_executor(spark: SparkSession, folder: Path) -> None:
    def look(_: int) -> tuple[bool, bool]:
        from importlib.util import find_spec

        return bool(find_spec("fraudhouse")), folder.is_dir()

    has_package, sees_folder = spark.sparkContext.parallelize([0], 1).map(look).first()
    if not has_package:
        raise FraudhouseError(
            "The executors' Python has no fraudhouse. Install it on every worker, and name that"
            " Python in PYSPARK_PYTHON."
        )
    if not sees_folder:
        raise FraudhouseError(
            f"The executors cannot see {folder.parent}. Set `spark: storage:` to a folder that"
            " every worker mounts at the same path."
        )


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    log.parent.mkdir(exist_ok=True)
    log.write_bytes(b"")
    before = {stream: os.dup(stream) for stream in (1, 2)}
    with log.open("ab") as file:
        for stream in before:
            os.dup2(file.fileno(), stream)
    try:
        yield
    finally:
        for stream, copy in before.items():
            os.dup2(copy, stream)
            os.close(copy)
