"""Reads a file of any format in chunks, and turns each way that can fail into a plain error."""

import csv
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from fraudhouse.errors import FraudhouseError, Unreachable
from fraudhouse.load.cards import mask_cards, redact
from fraudhouse.load.chunks import CHUNK_ROWS, LINE_TOO_LONG, Columns, broken_chunk, chunk
from fraudhouse.load.delimited import read_delimited, take_header, text_lines
from fraudhouse.load.files import DamagedFile, check_unpacked_size, format_of, is_packed
from fraudhouse.load.places import REQUEST_BYTES, File
from fraudhouse.quoting import quoted_name
from fraudhouse.settings.sources import Files

MOST_WORKBOOK_BYTES = 2**30
_DAMAGE = (
    CalamineError,
    EOFError,
    OSError,
    csv.Error,
    duckdb.Error,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


def read_file(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    """At least one chunk. Text formats give text; the others keep their own types."""
    readers = {
        "csv": read_delimited,
        "parquet": _read_parquet,
        "jsonl": _read_json_lines,
        "excel": _read_workbook,
        "duckdb": _read_database,
    }
    with reading(file.name, files):
        reader = readers[format_of(file, files)]
        if is_packed(file):
            check_unpacked_size(file, files)
        yield from reader(file, files, columns)


@contextmanager
def reading(name: str, files: Files) -> Iterator[None]:
    """Names the file in an error. A library's message may quote a row, so it is redacted."""
    name = mask_cards(name)
    try:
        yield
    except Unreachable:
        raise
    except FraudhouseError as error:
        raise type(error)(f"Cannot read {name}: {redact(str(error))}") from None
    except (UnicodeError, *_DAMAGE) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise FraudhouseError(
                f"Cannot read {name}: it is not {files.encoding} text."
                " Set `encoding`, for example to cp1252 or utf-16."
            ) from None
        if "straddl" in str(error) or "field limit" in str(error):
            raise FraudhouseError(f"Cannot read {name}: {LINE_TOO_LONG}") from None
        cause = redact(str(error)).partition("\n")[0][:200].rstrip(".")
        raise DamagedFile(f"Cannot read {name}: {cause}. Export it again, or remove it.") from None


def read_relation(relation: duckdb.DuckDBPyRelation, columns: Columns) -> Iterator[pa.Table]:
    positions = columns.positions(relation.columns)
    wanted = ", ".join(f"#{at + 1} as c{n}" for n, at in enumerate(positions.values()))
    batches = relation.project(wanted).to_arrow_reader(CHUNK_ROWS)
    yield from numbered(
        chain(batches, [batches.schema.empty_table()]), {n: at for at, n in enumerate(positions)}
    )


def _read_parquet(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    # Each column is read through a buffer of its own.
    size = REQUEST_BYTES // 8 if file.is_remote else 2**16
    with (
        file.open_for_arrow(is_buffered=False) as stream,
        pyarrow.parquet.ParquetFile(stream, buffer_size=size, pre_buffer=False) as stored,
    ):
        schema = stored.schema_arrow
        names = {name: schema.names[at] for name, at in columns.positions(schema.names).items()}
        batches = stored.iter_batches(CHUNK_ROWS, columns=list(dict.fromkeys(names.values())))
        yield from numbered(chain(batches, [schema.empty_table()]), names)


def numbered(
    batches: Iterable[pa.RecordBatch | pa.Table], columns: dict[str, Any]
) -> Iterator[pa.Table]:
    """`columns` gives each wanted column's name or position in the batches."""
    line = 1
    for batch in batches:
        cells = {name: batch[own] for name, own in columns.items()}
        yield chunk(cells, np.arange(line, line + len(batch)))
        line += len(batch)


def _read_database(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    if file.is_remote:
        raise FraudhouseError("DuckDB opens a database only on a disk. Export it as Parquet.")
    config: dict[str, Any] = {"enable_external_access": False, "temp_directory": ""}
    with duckdb.connect(file.address, read_only=True, config=config) as database:
        found = database.sql("select table_schema, table_name from information_schema.tables")
        tables = {
            f"{schema}.{name}".removeprefix("main."): f"{quoted_name(schema)}.{quoted_name(name)}"
            for schema, name in found.fetchall()
        }
        table = tables[_choose_table(list(tables), files)]
        yield from read_relation(database.sql(f"select * from {table}"), columns)


def _choose_table(names: list[str], files: Files) -> str:
    wanted = (files.table or "").lower().removeprefix("main.")
    fitting = [name for name in names if wanted in ("", name.lower())]
    if len(fitting) != 1:
        raise FraudhouseError(
            f"set `table` to the one to read: {', '.join(names) or 'it has none'}."
        )
    return fitting[0]


def _open_workbook(file: File) -> CalamineWorkbook:
    with file.open() as stream:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_WORKBOOK_BYTES:
                    raise FraudhouseError("it unpacks to over the limit of 1 GiB. Save it as CSV.")
        stream.seek(0)
        return CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))


def sheet_sizes(file: File) -> dict[str, tuple[int, int]]:
    """The rows and columns of each sheet, where the workbook has several to choose from."""
    with _open_workbook(file) as workbook:
        names = workbook.sheet_names if len(workbook.sheet_names) > 1 else []
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return {sheet.name: (sheet.height, sheet.width) for sheet in sheets}


def sheet_rows(file: File, files: Files) -> Iterator[tuple[int, list[str]]]:
    """The rows of a sheet that are not empty, as text, with their numbers."""
    empty = [] if files.table else [n for n, size in sheet_sizes(file).items() if not size[0]]
    with _open_workbook(file) as workbook:
        names = [name for name in workbook.sheet_names if name not in empty]
        sheet = workbook.get_sheet_by_name(_choose_table(names, files), load_merged_cells=False)
        for number, cells in enumerate(sheet.iter_rows() if sheet.height else [], start=1):
            row = [_cell_text(cell, files.decimal_mark) for cell in cells]
            if "".join(row).strip():
                yield number, row


def _cell_text(cell: object, decimal_mark: str) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        # A cell keeps 15 digits. A longer number is written as 4.1e+15, and so seen to be damaged.
        return format(cell, ".15g").replace(".", decimal_mark)
    if isinstance(cell, datetime):
        # Stored as a fraction of a day, a time can fall just short of its second.
        return (cell + timedelta(milliseconds=2)).isoformat(" ", "seconds")
    return str(cell)


def _read_workbook(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    rows = sheet_rows(file, files)
    positions = columns.positions(take_header(rows, files)[1])
    while some := list(islice(rows, CHUNK_ROWS)):
        cells = {name: [row[at] or None for _, row in some] for name, at in positions.items()}
        yield chunk(_text_columns(cells), [number for number, _ in some])
    yield broken_chunk(positions, {})


class JsonRecords:
    """Numbers stay as they are written, so that a long id keeps every digit."""

    def __init__(self, decimal_mark: str) -> None:
        self._decoder = json.JSONDecoder(
            parse_int=str, parse_float=lambda text: text.replace(".", decimal_mark)
        )

    def read(self, text: str) -> dict[str, str | None] | None:
        """Every value as text, and a nested one under a name like `card.id`. None if no object."""
        try:
            return _flatten(self._decoder.decode(text))
        except (ValueError, AttributeError, RecursionError):
            return None


def _read_json_lines(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    decoder = JsonRecords(files.decimal_mark)
    lines = ((n, line) for n, line in enumerate(text_lines(file, files), 1) if line.strip())
    header: dict[str, Any] = {}
    while some := list(islice(lines, CHUNK_ROWS)):
        records, broken = {}, {}
        for number, line in some:
            if (record := decoder.read(line.rstrip().removesuffix(","))) is None:
                broken[number] = "it is not a JSON object"
            else:
                records[number] = record
                header.update(record)
        if not header:
            break
        keys = list(header)
        cells = {
            name: [record.get(keys[at]) for record in records.values()]
            for name, at in columns.positions(keys).items()
        }
        yield chunk(_text_columns(cells), list(records))
        yield broken_chunk(cells, broken)
    if not header:
        raise DamagedFile("no line of it is a JSON object. Write one transaction on each line.")


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, str | None]:
    flat: dict[str, str | None] = {}
    for key, value in record.items():
        if value is None or isinstance(value, str):
            flat[prefix + key] = value or None
        elif isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = json.dumps(value)
    return flat


def _text_columns(cells: dict[str, list[Any]]) -> dict[str, pa.Array]:
    return {name: pa.array(values, pa.string()) for name, values in cells.items()}
