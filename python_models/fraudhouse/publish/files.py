"""Writes the published file and its Parquet copies aside, and then swaps them in."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from duckdb import DuckDBPyConnection

from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.publish.marts import Column, Mart
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.warehouse import Warehouse

# The newest format would not open in the DuckDB 1.4 that BI drivers carry.
_STORAGE_VERSION = "v1.0.0"
_DRAFT = "fraudhouse_draft"
#: Written first. The other marts then read that copy, through the macro of the same name.
_SHARED = "scored_transactions"


def published_paths(folder: Path, marts: list[Mart]) -> list[Path]:
    copies = (folder / "parquet" / mart.name / "data.parquet" for mart in marts)
    return [folder / PUBLISHED_FILE, *copies]


def replace_published(warehouse: Warehouse, marts: list[Mart]) -> None:
    Publisher(warehouse, warehouse.connection).replace(marts)


class Publisher:
    """Publishes from DuckDB. Another engine overrides `write_rows` and `prepare_copies`."""

    #: What a mart is in the published file.
    kind = "table"

    def __init__(self, warehouse: Warehouse, connection: DuckDBPyConnection) -> None:
        self.warehouse, self.run = warehouse, connection.execute
        self.draft, self.copies = warehouse.folder / ".publishing", warehouse.folder / "parquet"

    def replace(self, marts: list[Mart]) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(parents=True)
        try:
            self._write(sorted(marts, key=lambda mart: mart.name != _SHARED))
            self._swap_in(*self.prepare_copies(marts))
        finally:
            shutil.rmtree(self.draft)

    def write_rows(self, mart: Mart, columns: list[Column], table: str) -> str:
        """The SQL that makes `table` in the drafted file, and the mart's Parquet copy."""
        _, copy = published_paths(self.draft, [mart])
        copy.parent.mkdir(parents=True)
        names = ", ".join(f"{quoted_name(c.stored_name)} as {quoted_name(c.name)}" for c in columns)
        return (
            f"create table {table} as select {names} from {mart.name};"
            f"copy {table} to {quoted_text(copy)} (format parquet, write_bloom_filter false);"
        )

    def prepare_copies(self, marts: list[Mart]) -> tuple[dict[Path, Path], set[Path]]:
        """The renames that put the new copies in place, and the folders to remove after them."""
        if self.copies.is_symlink():  # A build on Spark linked it to its storage.
            self.copies.unlink()
        _, *drafts = published_paths(self.draft, marts)
        _, *targets = published_paths(self.warehouse.folder, marts)
        retired = {path.parent for path in set(self.copies.glob("*/data.parquet")) - set(targets)}
        return dict(zip(drafts, targets, strict=True)), retired

    def _write(self, marts: list[Mart]) -> None:
        columns = [mart.columns(self.warehouse) for mart in marts]
        tables = [f"{_DRAFT}.main.{mart.name}" for mart in marts]
        # Most marts are small, and one at a time they would leave a cluster idle.
        with ThreadPoolExecutor(4) as pool:
            statements = list(pool.map(self.write_rows, marts, columns, tables))
        file = quoted_text(self.draft / PUBLISHED_FILE)
        # A draft that is not finished is thrown away, so it needs no log to recover from.
        options = f"storage_version '{_STORAGE_VERSION}', recovery_mode 'no_wal_writes'"
        self.run(f"attach {file} as {_DRAFT} ({options})")
        try:
            for mart, its_columns, table, sql in zip(
                marts, columns, tables, statements, strict=True
            ):
                self.run(f"{sql} comment on {self.kind} {table} is {quoted_text(mart.comment)}")
                for column in its_columns:
                    if column.comment:
                        name = f"{table}.{quoted_name(column.name)}"
                        self.run(f"comment on column {name} is {quoted_text(column.comment)}")
                if mart.name == _SHARED:
                    self.run(f"set variable fh_{_SHARED} = {quoted_text(table)}")
            # Closing a file checkpoints it too, but hides an error such as a full disk.
            self.run(f"checkpoint {_DRAFT}")
        finally:
            self.run(f"reset variable fh_{_SHARED}; detach {_DRAFT}")

    def _swap_in(self, copies: dict[Path, Path], retired: set[Path]) -> None:
        """All that is slow or can fail comes first, which leaves a few renames."""
        published = self.warehouse.folder / PUBLISHED_FILE
        renames = {self.draft / PUBLISHED_FILE: published} | copies
        for draft in filter(Path.is_file, renames):
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            renames[draft].parent.mkdir(parents=True, exist_ok=True)
        # Someone who wrote to the old file may have left a log that does not fit the new one.
        Path(f"{published}.wal").unlink(missing_ok=True)
        for draft, target in renames.items():
            draft.replace(target)
        for folder in retired:
            shutil.rmtree(folder)
