"""Scores on the executors. Each batch reads its rows and their neighbours from the storage."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from fraudhouse.learning.score import SCORES_SCHEMA, score_new_rows
from fraudhouse.learning.window import Window
from fraudhouse.run.spark.warehouse import SparkWarehouse
from fraudhouse.warehouse import Warehouse

#: The inputs that are views. They are written out, sorted so that a batch can skip most rows.
_VIEWS = {"champion": "run_id", "node_edges": "target_node"}
#: Fewer rows are not worth loading the model once more.
_SMALLEST_BATCH = 500


def score_on_executors(warehouse: SparkWarehouse) -> DataFrame | pa.Table:
    spark = warehouse.spark
    (new,) = warehouse.rows(
        "select min(node) as low, max(node) as high from window_rows where is_new"
    )
    if new["low"] is None:
        return SCORES_SCHEMA.empty_table()
    folders = {name: warehouse.storage.work / model for name, model in warehouse.inputs.items()}
    for view, order in _VIEWS.items():
        folders[view] = warehouse.scratch()
        spark.table(view).sort(order).write.parquet(str(folders[view]))

    nodes = new["high"] + 1 - new["low"]
    share = max(math.ceil(nodes / spark.sparkContext.defaultParallelism), _SMALLEST_BATCH)
    size = min(share, Window(warehouse).batch_rows)
    starts = spark.range(new["low"], new["high"] + 1, size, math.ceil(nodes / size))
    return starts.mapInArrow(partial(_score, folders, size), from_arrow_schema(SCORES_SCHEMA))


def _score(
    folders: dict[str, Path], size: int, starts: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs the one scoring step on a warehouse whose window is just the batch."""
    for start in (start for batch in starts for start in batch["id"].to_pylist()):
        with duckdb.connect(config={"threads": 1}) as session:
            for name, folder in folders.items():
                rows = session.read_parquet(str(folder / "*.parquet"), hive_partitioning=False)
                if name == "window_rows":
                    rows = rows.filter(f"node between {start} and {start + size - 1}")
                rows.create_view(name)
            yield from score_new_rows(Warehouse(session))
