"""The stored tables of each engine, as a purge or an erasure reads and changes them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fraudhouse.quoting import quoted_name, quoted_text

Cleaner = Callable[[pa.RecordBatch], pa.RecordBatch]
_BATCH_ROWS = 120_000
_BLOCK_BYTES = 2**18
_SCRATCH = "fh_purge_scratch"


class Edit(NamedTuple):
    #: Conditions in SQL. A row goes if it meets any.
    removed: list[str]
    #: By column, a table of its `old` values and their `new` ones.
    replaced: dict[str, pa.Table]


class Store(ABC):
    connection: duckdb.DuckDBPyConnection
    #: The tables that keep rows from one run to the next.
    history: list[str]

    @abstractmethod
    def relation(self, table: str) -> str:
        """Its name in a query."""

    @abstractmethod
    def overwrite(self, cleaners: Mapping[str, Cleaner]) -> None:
        """Passes the rows of each table through its cleaner, and leaves no byte of the old ones."""

    @abstractmethod
    def edit(self, edits: Mapping[str, Edit], **tables: pa.Table) -> None:
        """Its conditions may read `tables`. Old bytes can stay until the next `overwrite`."""

    def columns(self, table: str) -> list[str]:
        return self.connection.sql(f"from {self.relation(table)}").columns

    def batches(self, table: str, where: str = "true") -> Iterator[pa.RecordBatch]:
        with self.connection.cursor() as cursor:
            rows = cursor.sql(f"from {self.relation(table)} where {where}")
            yield from rows.to_arrow_reader(_BATCH_ROWS)

    def query(self, sql: str, **tables: pa.Table) -> pa.Table:
        with self._cursor(tables) as cursor:
            return cursor.sql(sql).to_arrow_table()

    @contextmanager
    def _cursor(self, tables: Mapping[str, pa.Table]) -> Iterator[duckdb.DuckDBPyConnection]:
        with self.connection.cursor() as cursor:
            for name, rows in tables.items():
                cursor.register(name, rows)
            yield cursor


class DatabaseStore(Store):
    """The package's tables in a DuckDB file, which dbt holds open and so cannot be replaced."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        place: tuple[str, str],
        history: Collection[str],
        in_use: Collection[str],
    ) -> None:
        """`in_use` may have been built by this run. All other work tables are the last run's."""
        self.connection, self.place, self.in_use = connection, place, in_use
        self.history = [name for name in self._names("table") if name in history]

    def _names(self, kind: str) -> list[str]:
        found = self.connection.execute(
            f"select {kind}_name from duckdb_{kind}s() where database_name = ? and schema_name = ?"
            f" and starts_with({kind}_name, 'fh_')",
            self.place,
        )
        return [name for (name,) in found.fetchall()]

    def relation(self, table: str) -> str:
        return ".".join(map(quoted_name, (*self.place, table)))

    def edit(self, edits: Mapping[str, Edit], **tables: pa.Table) -> None:
        with self._cursor(tables) as cursor:
            cursor.begin()
            for name, edit in edits.items():
                table = self.relation(name)
                # Taken one by one, each condition skips the row groups that cannot meet it.
                for condition in edit.removed:
                    cursor.execute(f"delete from {table} where {condition}")
                for column, changes in edit.replaced.items():
                    cursor.register("changes", changes)
                    cursor.execute(
                        f"update {table} set {column} = changes.new from changes"
                        f" where {column} = changes.old"
                    )
            cursor.commit()

    def overwrite(self, cleaners: Mapping[str, Cleaner]) -> None:
        run = self.connection.execute
        # One transaction, as ids must change in all tables or in none. Every table is copied,
        # because small ones share their blocks.
        run("begin")
        for view in set(self._names("view")) - set(self.in_use):
            run(f"create or replace view {self.relation(view)} as select 1 as emptied where false")
        for name in self._names("table"):
            table = self.relation(name)
            is_copied = name not in cleaners and (name in self.history or name in self.in_use)
            run(f"create or replace table {table} as from {table} {'' if is_copied else 'limit 0'}")
            # Another cursor still sees the rows that were there before this transaction.
            for batch in self.batches(name) if name in cleaners else ():
                self.connection.register("cleaned", cleaners[name](batch))
                run(f"insert into {table} from cleaned")
                self.connection.unregister("cleaned")
        run("commit")
        self._fill_free_blocks()

    def _fill_free_blocks(self) -> None:
        """A freed block keeps its bytes until it is used again, so noise is stored in them all."""
        run, scratch = self.connection.execute, self.relation(_SCRATCH)
        checkpoint = f"force checkpoint {quoted_name(self.place[0])}"
        size = "select free_blocks * block_size from pragma_database_size() where database_name = ?"
        run(f"create or replace table {scratch} (noise ubigint); {checkpoint}")
        # The catalog, with the SQL of views and each column's least and greatest value, has free
        # space of its own, which a long comment takes up.
        [(blocks,)] = run("select count(*) from pragma_metadata_info(?)", self.place[:1]).fetchall()
        run(f"comment on table {scratch} is '{'-' * blocks * _BLOCK_BYTES}'")
        # A checkpoint frees a few blocks of its own, which by the second time hold nothing old.
        for _ in range(2):
            [(free,)] = run(size, self.place[:1]).fetchall()
            rows = (free + 2**21) // 8
            run(f"insert into {scratch} select hash(random()) from range({rows}); {checkpoint}")
        run(f"drop table {scratch}; {checkpoint}")


class ParquetStore(Store):
    """Spark's history, a folder for each table. Each build removes the last one's work tables."""

    def __init__(self, folder: Path, on_change: Callable[[str], None]) -> None:
        self.folder, self.on_change = folder, on_change
        self.connection = duckdb.connect(config={"temp_directory": ""})
        self.history = sorted({file.parent.name for file in folder.glob("*/*.parquet")})

    def relation(self, table: str) -> str:
        files = quoted_text(self.folder / table / "*.parquet")
        return f"read_parquet({files}, union_by_name = true, hive_partitioning = false)"

    def overwrite(self, cleaners: Mapping[str, Cleaner]) -> None:
        for table in _in_turn(cleaners):
            for path in sorted(self.folder.glob(f"{table}/*.parquet")):
                _rewrite(path, partial(map, cleaners[table]))
            self.on_change(table)

    def edit(self, edits: Mapping[str, Edit], **tables: pa.Table) -> None:
        """Writes only the files that change."""
        for table in _in_turn(edits):
            edit, removed = edits[table], defaultdict(list)
            places = f"select filename, list(file_row_number) from {self.relation(table)}"
            for condition in edit.removed:
                found = self.query(f"{places} where {condition} group by 1", **tables)
                for file, numbers in zip(*found.columns, strict=True):
                    removed[file.as_py()].append(numbers.values.to_numpy())
            files = set(removed)
            for column, changes in edit.replaced.items():
                sql = f"{places} where {column} in (select old from changes) group by 1"
                files.update(self.query(sql, changes=changes)[0].to_pylist())
            for file in sorted(files):
                _rewrite(Path(file), partial(_edited, removed[file], edit.replaced))
            if files:
                self.on_change(table)


def _in_turn(tables: Iterable[str]) -> list[str]:
    """A change that is cut short starts again from what it finds in the transactions."""
    return sorted(tables, key=lambda table: table == "fh_transactions")


def _edited(
    removed: list[np.ndarray], replaced: dict[str, pa.Table], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    places, start = np.concatenate([np.empty(0, np.int64), *removed]), 0
    for batch in batches:
        stays = np.isin(np.arange(start, start := start + len(batch)), places, invert=True)
        columns = dict(zip(batch.schema.names, batch.filter(stays).columns, strict=True))
        for name in replaced.keys() & columns.keys():
            old, new = (replaced[name][each].combine_chunks() for each in ("old", "new"))
            columns[name] = pc.coalesce(new.take(pc.index_in(columns[name], old)), columns[name])
        yield pa.record_batch(columns, schema=batch.schema)


def _rewrite(
    path: Path, change: Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]
) -> None:
    draft = path.with_name(f".{path.name}.draft")
    with parquet.ParquetFile(path) as file:
        # Spark writes its times so, and cannot read the nanoseconds that they would become.
        is_int96 = any(column.physical_type == "INT96" for column in file.schema)
        options = {"use_deprecated_int96_timestamps": is_int96}
        with parquet.ParquetWriter(draft, file.schema_arrow, **options) as writer:
            for batch in change(file.iter_batches(_BATCH_ROWS)):
                writer.write_batch(batch)
    path.with_name(f".{path.name}.crc").unlink(missing_ok=True)
    draft.replace(path)
