"""The work database, as a dbt Python model sees it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudhouse.memory import limit_memory
from fraudhouse.settings import parse_settings


class Warehouse:
    """Runs SQL on the package's tables by their model names, and knows the current run.

    Steps keep their SQL plain, because on Spark a subclass stands behind the same methods.
    """

    target = "duckdb"

    def __init__(self, session: Any, schema: str) -> None:
        # A cursor of its own lets a step keep querying while dbt reads the step's result.
        self.connection = session.cursor()
        self.connection.execute("set search_path = ?", [f'"{schema}"'])
        self.connection.execute("set timezone = 'UTC'")
        self._read_run()
        limit_memory(self.connection, self.settings)

    @staticmethod
    def of(session: Any, schema: str) -> "Warehouse":
        """The warehouse of a model's `session`. A build on Spark hands over its own."""
        return session if isinstance(session, Warehouse) else Warehouse(session, schema)

    def _read_run(self) -> None:
        run = self.rows("select * from fh_settings")[0]
        self.run_id: int = run["run_id"]
        self.settings = parse_settings(json.loads(run["settings"]))
        #: What this one invocation was asked for, such as `{"retrain": true}`.
        self.request: dict[str, Any] = json.loads(run["request"])
        self.project_dir = Path(run["project_dir"]).resolve()
        self.folder = self.project_dir / self.settings.warehouse

    def query(self, sql: str, **tables: pa.Table) -> pa.Table:
        """The result of `sql`, which may also read `tables` by their keywords."""
        for name, table in tables.items():
            self.connection.register(name, table)
        try:
            return self.connection.sql(sql).to_arrow_table()
        finally:
            for name in tables:
                self.connection.unregister(name)

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return self.query(sql).to_pylist()

    def parts(self, sql: str, part: str, parts: int) -> Iterator[pa.Table]:
        """The result of `sql` in turn for each value of the expression `part`, from 0 up."""
        for number in range(parts):
            yield self.query(f"select * from ({sql}) where {part} = {number}")

    def has(self, table: str) -> bool:
        found = self.connection.execute(
            "select 1 from information_schema.tables where table_catalog = current_database()"
            " and table_schema = current_schema() and table_name = ?",
            [table],
        )
        return bool(found.fetchall())

    def stored(self, table: str, columns: str = "*", where: str = "true") -> list[dict[str, Any]]:
        """What earlier runs committed to a small history table, oldest first."""
        if not self.has(table):
            return []
        return self.rows(
            f"select {columns} from {table}"
            f" where run_id < {self.run_id} and ({where}) order by run_id"
        )
