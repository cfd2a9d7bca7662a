"""One published file, held open, with a quick way to the payments of any id."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from duckdb import DuckDBPyConnection

from fraudhouse.monitor.report.queries import Row, rows
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings import Settings

#: Beyond this many rows, reading a whole column is quicker than fetching each row.
_MOST_FETCHED = 5000
_ROW_BITS = 2**32 - 1
_CONFIG: Any = {
    "autoinstall_known_extensions": False,
    "memory_limit": "2GiB",
    "temp_directory": "",
}


class Edition:
    """It keeps reading the file that it opened, also after a build has put another in its place.

    An index or a second order in that file would cost every refresh. So this keeps the row numbers
    in memory, in the order of each id's hash, and fetches only the rows whose hash matches.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.settings = path, settings
        # DuckDB would answer `connect(path)` with the old file for as long as that is open.
        self._database = duckdb.connect(config=_CONFIG)
        self._database.execute(
            "set global timezone = 'UTC'; set enable_progress_bar = false;"
            f" attach {quoted_text(path)} as published (read_only)"
        )
        self._tables = {
            row["table_name"]: row["table_type"]
            for row in self.rows("from information_schema.tables where table_catalog = 'published'")
        }
        columns = {row["column_name"] for row in self.rows("describe scored_transactions")}
        self.entities = [name for name in settings.entities if f"{name}_id" in columns]
        [whole] = self.rows(
            "select max(occurred_at) as latest_at, count(*) as payments from scored_transactions"
        )
        self.latest_at, self.payments = whole["latest_at"], whole["payments"]
        self._indexes = self._read_indexes()

    def has(self, table: str) -> bool:
        """A file that an earlier release published lacks some."""
        return table in self._tables

    def cursor(self) -> DuckDBPyConnection:
        """Tables that it creates are kept in memory, and go with this edition."""
        return self._database.cursor().execute("set search_path = 'memory.main,published.main'")

    def rows(self, query: str, values: Any = None) -> list[Row]:
        with self.cursor() as cursor:
            return rows(cursor, query, values)

    @contextmanager
    def only(self, column: str, values: Sequence[str]) -> Iterator[DuckDBPyConnection]:
        """A cursor whose `scored_transactions` has just the payments with one of these ids."""
        source, name = "published.scored_transactions", quoted_name(column)
        with self.cursor() as cursor:
            cursor.execute("set variable wanted = $1::varchar[]", [list(values)])
            is_wanted = f"list_contains(getvariable('wanted'), {name})"
            if (numbers := self._row_numbers(cursor, column)) is not None:
                cursor.execute(
                    f"create temp table fetched as from {source}"
                    " where rowid in (select unnest($1::bigint[]))",
                    [numbers],
                )
                source = "fetched"
            cursor.execute(
                f"create temp view scored_transactions as from {source} where {is_wanted}"
            )
            yield cursor

    def _row_numbers(self, cursor: DuckDBPyConnection, column: str) -> list[int] | None:
        if (index := self._indexes.get(column)) is None:
            return None
        wanted = _hash("unnest(getvariable('wanted'))")
        hashes = np.unique(cursor.execute(f"select {wanted} as hash").fetchnumpy()["hash"])
        starts, ends = index.searchsorted(hashes), index.searchsorted(hashes | _ROW_BITS)
        if (ends - starts).sum() > _MOST_FETCHED:
            return None
        found = (index[start:end] & _ROW_BITS for start, end in zip(starts, ends, strict=True))
        return [number for numbers in found for number in numbers.tolist()]

    def _read_indexes(self) -> dict[str, np.ndarray]:
        """Spark publishes views of Parquet files, whose rows have no numbers."""
        if self._tables["scored_transactions"] == "VIEW":
            return {}
        columns = ["transaction_id", *(f"{name}_id" for name in self.entities)]
        indexes, done = np.empty((len(columns), self.payments), np.uint64), 0
        entries = ", ".join(f"{_hash(quoted_name(name))} | rowid::ubigint" for name in columns)
        with self.cursor() as cursor:
            for batch in cursor.sql(f"select {entries} from scored_transactions").to_arrow_reader():
                indexes[:, done : done + len(batch)] = [each.to_numpy() for each in batch.columns]
                done += len(batch)
        indexes.sort()
        return dict(zip(columns, indexes, strict=True))


def _hash(sql: str) -> str:
    """Its upper half, which leaves the lower one for a row's number."""
    return f"(hash({sql}) & ~{_ROW_BITS}::ubigint)"
