"""The work tables on Spark, as a Python step sees them."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from fraudhouse.run.spark.storage import Storage
from fraudhouse.warehouse import Warehouse

_ROW_GROUP = 250_000
_SCRATCH_NUMBERS = count()


class SparkWarehouse(Warehouse):
    target = "spark"

    def __init__(self, spark: SparkSession, storage: Storage, **inputs: str) -> None:
        """`inputs` are the names of models, by the keywords that the step reads them under."""
        self.spark, self.storage, self.inputs = spark, storage, inputs
        for name, model in inputs.items():
            spark.table(model).createOrReplaceTempView(name)
        self._read_run()

    def query(self, sql: str, **tables: pa.Table) -> pa.Table:
        for name, table in tables.items():
            self._stored_at(self.scratch(), table).createOrReplaceTempView(name)
        try:
            return self.spark.sql(sql).toArrow()
        finally:
            for name in tables:
                self.spark.catalog.dropTempView(name)

    def fit_memory(self, table: str, share: float = 1) -> None:
        """Spark's memory is set when it starts."""

    def columns_of(self, name: str) -> list[str]:
        return self.spark.table(name).columns

    def parts(self, sql: str, part: str, parts: int) -> Iterator[pa.Table]:
        """Runs the query once, where a filter would run it for each part."""
        if parts == 1:
            yield self.query(sql)
            return
        folder, rows = self.scratch(), self.spark.sql(sql)
        numbered = rows.selectExpr("*", f"{part} as part").repartition("part")
        numbered.write.parquet(str(folder), partitionBy="part")
        schema = to_arrow_schema(rows.schema)
        for number in range(parts):
            files = folder.glob(f"part={number}/*.parquet")
            pieces = [parquet.ParquetFile(file).read().cast(schema) for file in files]
            yield pa.concat_tables([schema.empty_table(), *pieces])

    def save(self, name: str, rows: pa.Table | pa.RecordBatchReader | DataFrame) -> None:
        """Makes a step's result the table of its model."""
        if isinstance(rows, DataFrame):
            rows.write.saveAsTable(name)
        else:
            folder = self.storage.work / name
            schema = self._stored_at(folder, rows).schema
            self.spark.catalog.createTable(name, str(folder), schema=schema)

    def scratch(self) -> Path:
        """A new place that the executors can read, until the next build."""
        return self.storage.work / f"scratch_{next(_SCRATCH_NUMBERS)}"

    def _stored_at(self, folder: Path, rows: pa.Table | pa.RecordBatchReader) -> DataFrame:
        folder.mkdir()
        with parquet.ParquetWriter(folder / "rows.parquet", rows.schema) as writer:
            for batch in [rows] if isinstance(rows, pa.Table) else rows:
                if len(batch):
                    writer.write(batch, _ROW_GROUP)
        return self.spark.read.schema(from_arrow_schema(rows.schema)).parquet(str(folder))
