"""Enters the published tables in Spark's metastore, where other Spark programs find them."""

import duckdb

from fraudhouse.errors import FraudhouseError
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.records import read_record, write_record
from fraudhouse.run.spark.session import open_catalog
from fraudhouse.run.spark.warehouse import SparkWarehouse

#: What the catalog was last told. It follows a link, so only a change of columns concerns it.
_RECORD = "catalog.json"
_MARK = "Published by fraudhouse."
_TABLES = """
select view_name, views.comment,
    list([column_name, data_type, coalesce(columns.comment, '')] order by column_index)
from duckdb_views() as views inner join duckdb_columns() as columns on view_oid = table_oid
where not views.internal group by all order by all
"""


def update_catalog(warehouse: SparkWarehouse) -> None:
    """The last thing that a build does, as it may end the session."""
    editions, settings = warehouse.storage.published, warehouse.settings.spark
    current = editions / "current"
    with duckdb.connect(warehouse.folder / PUBLISHED_FILE, read_only=True) as published:
        tables = [list(table) for table in published.sql(_TABLES).fetchall()]
    wanted = {"schema": settings.schema_name, "location": str(current), "tables": tables}
    if (told := read_record(editions, _RECORD) or {}) == wanted:
        return
    if told | {"tables": tables} == wanted:
        tables = [table for table in tables if table not in told["tables"]]
    spark = open_catalog(warehouse.spark)
    spark.sql(f"create schema if not exists {settings.schema_name}")
    for name, comment, columns in tables:
        schema = spark.read.parquet(str(current / name)).schema
        for field, (_, _, column_comment) in zip(schema, columns, strict=True):
            field.metadata = {"comment": column_comment}
        full_name = f"{settings.schema_name}.{name}"
        if spark.catalog.tableExists(full_name):
            _require_ours(spark.catalog.getTable(full_name).description, full_name)
            spark.sql(f"drop table {full_name}")
        spark.catalog.createTable(
            full_name, str(current / name), schema=schema, description=f"{comment} {_MARK}"
        )
    write_record(editions, _RECORD, wanted)


def _require_ours(description: str | None, name: str) -> None:
    if not (description or "").endswith(_MARK):
        raise FraudhouseError(
            f"Spark's catalog has a {name} that fraudhouse did not make. Set"
            " `spark: schema_name:` to a schema of its own."
        )
