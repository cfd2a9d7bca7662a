"""The work database, as a dbt Python model sees it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudhouse.memory import limit_memory
from fraudhouse.project_file import own_folder, with_withheld
from fraudhouse.settings import parse_settings


class Warehouse:
    """Runs SQL on the `ref()`s that a model passes, each under its keyword.

    A step can therefore read only what dbt's lineage shows. `run` is always `fh_settings`. Steps
    keep their SQL plain, because on Spark a subclass stands behind the same methods.
    """

    target = "duckdb"

    def __init__(self, session: Any, **inputs: Any) -> None:
        # A cursor of its own lets a step keep querying while dbt reads the step's result.
        self.connection = session.cursor()
        self.inputs = inputs
        views = [f"create temp view {name} as {rows.sql_query()}" for name, rows in inputs.items()]
        self.connection.execute(";\n".join(["set timezone = 'UTC'", *views]))
        self._read_run()

    @staticmethod
    def of(session: Any, **inputs: Any) -> "Warehouse":
        """On Spark, `session` is a function that makes that engine's warehouse."""
        return session(**inputs) if callable(session) else Warehouse(session, **inputs)

    def _read_run(self) -> None:
        run = self.rows("select * from run")[0]
        self.invocation_id: str = run["invocation_id"]
        self.run_id: int = run["run_id"]
        #: What this one invocation was asked for, such as `{"retrain": true}`.
        self.request: dict[str, Any] = json.loads(run["request"])
        self.project_dir = Path(run["project_dir"]).resolve()
        self.settings = parse_settings(with_withheld(json.loads(run["settings"]), self.project_dir))
        #: Its `name`, `profile` and `profiles_dir`. Empty on Spark, which uses no user's profile.
        self.dbt_target: dict[str, str] = json.loads(run.get("dbt_target", "{}"))
        self.first_folder = self.project_dir / self.settings.warehouse

    @property
    def folder(self) -> Path:
        """Where this build publishes. It has a folder of its own once `claim_places` made one."""
        if self.dbt_target:
            own = own_folder(self.first_folder, self.dbt_target["name"])
            if own.is_dir():
                return own
        return self.first_folder

    def query(self, sql: str, **tables: pa.Table) -> pa.Table:
        """The result of `sql`, which may also read `tables` by their keywords."""
        for name, table in tables.items():
            self.connection.register(name, table)
        try:
            return self.connection.sql(sql).to_arrow_table()
        finally:
            for name in tables:
                self.connection.unregister(name)

    def fit_memory(self, table: str, share: float = 1) -> None:
        """Gives DuckDB a share of the memory that SQL on the rows of `table` may take."""
        (counted,) = self.rows(f"select count(*) as row_count from {table}")
        limit_memory(self.connection, self.settings, int(share * counted["row_count"]))

    def columns_of(self, name: str) -> list[str]:
        """The names of an input's columns, without a query of its rows."""
        return (self.inputs[name] if name in self.inputs else self.connection.table(name)).columns

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return self.query(sql).to_pylist()

    def parts(self, sql: str, part: str, parts: int) -> Iterator[pa.Table]:
        """The result of `sql` in turn for each value of the expression `part`, from 0 up."""
        for number in range(parts):
            yield self.query(f"select * from ({sql}) where {part} = {number}")
