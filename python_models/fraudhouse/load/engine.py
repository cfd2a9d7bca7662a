"""A DuckDB of its own for raw values. It has no file, cannot spill, and can open nothing."""

import re
import threading
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

from fraudhouse.load.few import FEW_ROWS
from fraudhouse.quoting import quoted_name

_ARROW_TYPES = {"VARCHAR": pa.string(), "DOUBLE": pa.float64(), "BOOLEAN": pa.bool_()}
_ARROW_TYPES |= {"BIGINT": pa.int64(), "INTEGER": pa.int32(), "TINYINT": pa.int8()}
_ARROW_TYPES |= {"BLOB": pa.binary()}
_SQL_TYPES = {kind: name for name, kind in _ARROW_TYPES.items()}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"temp_directory": "", "python_enable_replacements": False})
    database.execute("set global timezone = 'UTC'")
    database.execute("set enable_external_access = false")
    database.execute("set lock_configuration = true")
    return database


class _Plans(threading.local):
    """For a few rows, planning a query takes many times as long as running it."""

    def __init__(self) -> None:
        self.cursor: duckdb.DuckDBPyConnection | None = None
        self.names: dict[str, str] = {}

    def run(self, sql: str, rows: pa.Table) -> pa.Array:
        self.cursor = self.cursor or _database().cursor()
        columns = ", ".join(
            f"unnest(${n}::{_SQL_TYPES[field.type]}[]) as {quoted_name(field.name)}"
            for n, field in enumerate(rows.schema, 1)
        )
        statement = f"with batch as (select {columns}) from (\n{sql}\n)"
        if statement not in self.names:
            self.cursor.execute(f"prepare plan{len(self.names)} as {statement}")
            self.names[statement] = f"plan{len(self.names)}"
        values = ", ".join(_literal(column.to_pylist()) for column in rows.columns)
        call = f"execute {self.names[statement]}({values})"
        result = self.cursor.execute(call)
        if kind := _ARROW_TYPES.get(str(result.description[0][1])):
            return pa.array([value for (value,) in result.fetchall()], kind)
        return self.cursor.sql(call).to_arrow_table()[0].combine_chunks()


_plans = _Plans()


def query(sql: str, rows: pa.Table | None = None, **parameters: Any) -> pa.Table:
    """Runs `sql`, which reads `rows` under the name `batch`, and keeps their order."""
    with _database().cursor() as cursor:
        if rows is not None:
            cursor.register("batch", rows)
        return cursor.sql(sql, params=parameters or None).to_arrow_table()


def query_column(sql: str, rows: pa.Table, **parameters: Any) -> pa.Array:
    """As `query`, for a result of one column. It is quick enough to run for each request."""
    if not 0 < len(rows) <= FEW_ROWS or not all(kind in _SQL_TYPES for kind in rows.schema.types):
        return query(sql, rows, **parameters)[0].combine_chunks()
    if parameters:
        sql = re.sub(r"\$([a-z_]+)", lambda found: _literal(parameters[found[1]]), sql)
    return _plans.run(sql, rows)


def evaluate(sql: str, values: pa.Array, **parameters: Any) -> pa.Array:
    """Runs a query of one column over `batch`, whose one column is `v`."""
    return query_column(sql, pa.table({"v": values}), **parameters)


def _literal(value: Any) -> str:
    match value:
        case list():
            return f"[{','.join(map(_literal, value))}]"
        case str():
            return "'" + value.replace("'", "''").replace("\0", "'||chr(0)||'") + "'"
        case bytes():
            return f"unhex('{value.hex()}')"
        case float():
            return f"'{value!r}'::double"
    return "null" if value is None else str(value)
