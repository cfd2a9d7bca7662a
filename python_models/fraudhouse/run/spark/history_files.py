"""The Parquet files of a history table: which of them count, and how small ones become one.

A merged file names the files that it replaces in its own footer. So the rename that puts it in
place is the whole commit, and whoever comes next removes what a kill has left of the others.
"""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pyarrow import parquet

#: A file of this size is left alone, so a merge does not grow with the history.
FULL_BYTES = 32 * 2**20
#: So many smaller files may follow each other before they are merged.
MOST_SMALL_FILES = 8
_ROW_GROUP = 120_000
_REPLACES = b"fraudhouse.replaces"
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_RUN_ID = {"name": "run_id", "type": "integer", "nullable": True, "metadata": {}}


@dataclass(frozen=True)
class _File:
    path: Path
    size: int
    schema: pa.Schema
    #: The least and the greatest run of its rows, or nothing if it has none.
    runs: tuple[int, ...]

    @classmethod
    def at(cls, path: Path) -> Self:
        with parquet.ParquetFile(path) as file:
            schema, footer = file.schema_arrow, file.metadata
        if "run_id" in schema.names:
            column = footer.schema.names.index("run_id")
            groups = (footer.row_group(number) for number in range(footer.num_row_groups))
            ranges = [group.column(column).statistics for group in groups if group.num_rows]
            runs = [run for each in ranges for run in (each.min, each.max)]
        else:
            runs = [int(path.parent.name.removeprefix("run_id="))]
        return cls(path, path.stat().st_size, schema, (min(runs), max(runs)) if runs else ())

    @property
    def lacks_run_id(self) -> bool:
        """Earlier releases gave each run a folder, and the run's number only in that one's name."""
        return "run_id" not in self.schema.names

    def note(self, key: bytes) -> Any:
        return json.loads((self.schema.metadata or {}).get(key, "{}"))


class HistoryFiles:
    """Only between builds may it change anything."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def last_run(self) -> int:
        return max((run for file in self._files() for run in file.runs), default=0)

    def spark_schema(self) -> dict[str, Any]:
        """As Spark's JSON. A new role adds a column, which older files lack."""
        return _spark_schema(self._files())

    def settle(self, committed: int) -> None:
        """Leaves each committed row once, in few files, and nothing else."""
        shutil.rmtree(self.folder / "_temporary", ignore_errors=True)
        files = self._files()
        _remove(self.folder.glob(".*.draft"))
        _remove(self.folder / name for file in files for name in file.note(_REPLACES))
        _remove(file.path for file in files if set(file.runs) == {committed + 1})
        files = [file for file in files if file.path.exists()]
        for group in _to_merge(files):
            self._merge(group)
        for emptied in self.folder.glob("run_id=*") if files else [self.folder]:
            shutil.rmtree(emptied)

    def _files(self) -> list[_File]:
        paths = [*self.folder.glob("*.parquet"), *self.folder.glob("run_id=*/*.parquet")]
        return sorted(map(_File.at, paths), key=lambda file: (file.runs, file.path))

    def _merge(self, files: list[_File]) -> None:
        notes = {
            _SPARK_SCHEMA: _spark_schema(files),
            _REPLACES: [file.path.relative_to(self.folder).as_posix() for file in files],
        }
        types = {field.name: field.type for file in files for field in file.schema}
        # Those are Spark's times with a zone, which it cannot read as nanoseconds.
        types |= {n: pa.timestamp("us", "UTC") for n, t in types.items() if t == pa.timestamp("ns")}
        schema = pa.schema(
            types | {"run_id": pa.int32()}, {key: json.dumps(note) for key, note in notes.items()}
        )
        merged = self.folder / f"merged-{uuid.uuid4().hex}.parquet"
        draft = merged.with_name(f".{merged.name}.draft")
        with parquet.ParquetWriter(draft, schema) as writer:
            for rows in _row_groups(files, schema):
                writer.write_table(rows)
        _sync(draft)
        draft.replace(merged)
        _sync(self.folder)  # After a power cut, the others must not be gone without it.
        _remove(file.path for file in files)


def _to_merge(files: list[_File]) -> Iterator[list[_File]]:
    """Only neighbouring runs are joined, so a filter on the run, or an expiry, skips most files."""
    for is_small, neighbours in groupby(files, lambda f: f.size < FULL_BYTES or f.lacks_run_id):
        small = list(neighbours) if is_small else []
        if len(small) <= MOST_SMALL_FILES and not any(file.lacks_run_id for file in small):
            continue
        group: list[_File] = []
        for file in small:
            group.append(file)
            if file is small[-1] or sum(each.size for each in group) >= FULL_BYTES:
                yield group
                group = []


def _row_groups(files: list[_File], schema: pa.Schema) -> Iterator[pa.Table]:
    waiting = schema.empty_table()
    for file in files:
        with parquet.ParquetFile(file.path) as stored:
            for rows in stored.iter_batches(_ROW_GROUP):
                columns = {field.name: pa.nulls(len(rows), field.type) for field in schema}
                if file.lacks_run_id:
                    columns["run_id"] = pa.repeat(file.runs[0], len(rows))
                columns |= zip(rows.schema.names, rows.columns, strict=True)
                waiting = pa.concat_tables([waiting, pa.table(columns, schema)])
                if len(waiting) >= _ROW_GROUP:
                    yield waiting
                    waiting = schema.empty_table()
    if len(waiting):
        yield waiting


def _spark_schema(files: list[_File]) -> dict[str, Any]:
    fields = [field for file in files for field in file.note(_SPARK_SCHEMA).get("fields", ())]
    by_name = {field["name"]: field | {"nullable": True} for field in (*fields, _RUN_ID)}
    return {"type": "struct", "fields": list(by_name.values())}


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        path.with_name(f".{path.name}.crc").unlink(missing_ok=True)
        path.unlink(missing_ok=True)
