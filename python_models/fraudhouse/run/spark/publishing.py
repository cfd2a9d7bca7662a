"""Publishes from Spark: the executors write an edition as Parquet, and one link swaps it in."""

import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa

from fraudhouse.publish.files import comments_on, drafted_file, drafting, replace_file
from fraudhouse.publish.marts import Column, Mart
from fraudhouse.publish.parquet import COPIES, EDITIONS
from fraudhouse.publish.step import publish_run
from fraudhouse.quoting import quoted_text
from fraudhouse.run.spark.warehouse import SparkWarehouse


def publish_from_spark(warehouse: SparkWarehouse) -> pa.Table:
    return publish_run(warehouse, lambda _, marts, plan: SparkPublisher(warehouse).replace(marts))


class SparkPublisher:
    """The published file holds only views, so no row passes through the driver."""

    def __init__(self, warehouse: SparkWarehouse) -> None:
        self.warehouse, self.editions = warehouse, warehouse.storage.published
        self.edition = self.editions / f"run_{warehouse.run_id}_{uuid.uuid4().hex[:8]}"

    def replace(self, marts: list[Mart]) -> None:
        columns = [mart.columns(self.warehouse) for mart in marts]
        # Most marts are small, and one at a time they would leave a cluster idle.
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._write_rows, marts, columns))
        with drafting(self.warehouse.folder) as draft:
            with duckdb.connect() as connection, drafted_file(connection, draft) as schema:
                for mart, its_columns in zip(marts, columns, strict=True):
                    view, files = f"{schema}.{mart.name}", self.edition / mart.name / "*.parquet"
                    rows = f"read_parquet({quoted_text(files)}, hive_partitioning = false)"
                    comments = comments_on("view", view, mart, its_columns)
                    connection.execute(f"create view {view} as from {rows}; {comments}")
            replace_file(draft)
            self._switch_copies(draft)

    def _write_rows(self, mart: Mart, columns: list[Column]) -> None:
        rows = self.warehouse.spark.table(mart.name).toDF(*(column.name for column in columns))
        rows.write.parquet(str(self.edition / mart.name))

    def _switch_copies(self, draft: Path) -> None:
        current, next_current = self.editions / "current", self.editions / ".current"
        # The edition before stays, for readers that still have it open.
        retired = set(self.editions.glob("run_*")) - {self.edition, current.resolve()}
        next_current.unlink(missing_ok=True)
        next_current.symlink_to(self.edition.name, target_is_directory=True)
        next_current.replace(current)
        (draft / COPIES).symlink_to(current, target_is_directory=True)
        copies = self.warehouse.folder / COPIES
        if copies.is_dir() and not copies.is_symlink():  # A build on DuckDB wrote it.
            shutil.rmtree(copies)
        (draft / COPIES).replace(copies)
        for folder in filter(Path.exists, {*retired, self.warehouse.folder / EDITIONS}):
            shutil.rmtree(folder)
