"""Works out how a source is written, once, for `init` to put in the settings.

Paths are relative to the current folder. What fits two readings raises `FraudhouseError`.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any, Literal, NamedTuple

import chardet
import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from fsspec.implementations.memory import MemoryFileSystem

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.batches import gather
from fraudhouse.load.cards import mask_cards, redact
from fraudhouse.load.chunks import LINE, PROBLEM, Columns, column_names
from fraudhouse.load.delimited import delimiter_of, first_rows, text_lines
from fraudhouse.load.files import ends_with, find_files, format_of, is_packed, open_bytes
from fraudhouse.load.numbers import is_numeric, read_numbers, unread
from fraudhouse.load.places import File, fetching
from fraudhouse.load.postgres import open_table
from fraudhouse.load.readers import read_file, reading, sheet_rows, sheet_sizes
from fraudhouse.load.texts import as_text
from fraudhouse.load.times import joined_text, read_times
from fraudhouse.settings.addresses import is_postgres
from fraudhouse.settings.sources import Files, Origin, Source, TimeForm

_HEAD_BYTES = 4 * 2**20
_HEAD_ROWS = 200
_MOST_KEPT_BYTES = 256 * 2**20
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
#: This many more values read by one mark than by the other end the reading early.
_DECISIVE = 1_000
#: An amount, a date, an expiry date or a long number: no column is named so.
_VALUE = r"\W{0,2}\d+[.,]\d\d+|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d/\d\d|\d{9,}"
_COMPACT_TIMES = ("%Y%m%d %H%M%S", "%Y%m%d %H:%M:%S", "%Y-%m-%d %H%M%S", "%Y%m%dT%H%M%S")


class AmbiguousDates(FraudhouseError):
    """Every date of a column fits both day first and month first."""


class Survey(NamedTuple):
    source: Source
    #: The header of the first file. A column without a name is `column_<position>`.
    columns: list[str]
    #: The first rows as text, blanks as null. Card numbers are raw: print no value.
    sample: pa.Table


def survey(path: str, sample_rows: int = 50_000, table: str | None = None) -> Survey:
    """For Postgres, `table` may be a query."""
    if is_postgres(path):
        if not table:
            raise FraudhouseError(f"{path} is a database, so set `table` to the one to read.")
        is_query = re.match(r"(?i)\s*(\(|--|/\*|(select|with|table)\s)", table)
        source = Source.model_validate({"path": path, "query" if is_query else "table": table})
    else:
        source = Source(path=path, table=table)
        paths = _paths(source)
        with reading(paths[0].name, source):
            source = _with_file_settings(source, paths)
    columns = column_names(next(_chunks(source, Columns())))
    if _holds_values(columns):  # They may be secrets, so none is shown or becomes a name.
        raise FraudhouseError(
            f"The first row of {path} holds values. Add a header row with the columns' names."
        )
    parts: list[pa.Table] = []
    rows = 0
    for batch in _batches(source, Columns(columns, optional=columns)):
        parts.append(batch[: sample_rows - rows])
        rows += len(parts[-1])
        if rows >= sample_rows:
            break
    if not rows:
        broken = next(filter(len, _chunks(source, Columns())), None)
        why = f" On line {broken[LINE][0]}, {broken[PROBLEM][0]}." if broken else ""
        raise FraudhouseError(f"{path} is empty: it has a header, but no rows that fit it.{why}")
    return Survey(source, columns, _as_text(parts, columns))


def read_text(files: Files, columns: list[str]) -> pa.Table:
    """Whole columns as text, from all of the source's files. Null where a file lacks one."""
    return _as_text(_batches(files, Columns(columns, optional=columns)), columns)


def settle_time(files: Files, columns: list[str]) -> TimeForm:
    """The `time_unit` and `time_format` that read the whole of a time column."""
    forms = [TimeForm(), TimeForm(time_format="day_first"), TimeForm(time_format="month_first")]
    read = [0] * len(forms)
    written = 0
    example = ambiguous = None
    counts = []
    for batch in gather(_batches(files, Columns(columns))):
        values = [batch[name].combine_chunks() for name in columns]
        written += len(batch) - max(column.null_count for column in values)
        example = example or next(iter(joined_text([c[:100] for c in values]).drop_null()), None)
        first_numbers = read_numbers(values[0].drop_null()[:100], files.decimal_mark)
        if len(values) == 1 and len(first_numbers.drop_null()):
            counts.append(read_numbers(values[0], files.decimal_mark).drop_null())
            continue
        plain = read_times(values, forms[0], files.decimal_mark)
        left = [column.filter(plain.is_null()) for column in values]
        readings = [read_times(left, form, files.decimal_mark) for form in forms[1:]]
        for place, more in enumerate([0, *(len(each.drop_null()) for each in readings)]):
            read[place] += len(plain.drop_null()) + more
        differing = joined_text(left).filter(pc.not_equal(*readings))
        ambiguous = ambiguous or next(iter(differing), None)
    name = "+".join(columns)
    shown = repr(redact(str(ambiguous or example or "")))
    if 2 * sum(map(len, counts)) > written:
        return _form_of_counts(pa.concat_arrays(counts), name, shown)
    best = read.index(max(read))
    if 2 * read[best] <= written:
        for form in (TimeForm(time_format=pattern) for pattern in _COMPACT_TIMES):
            if example and not read_times([pa.array([example.as_py()])], form, ".").null_count:
                return form
        raise FraudhouseError(
            f"{name} holds values like {shown}, which are not times of a known form."
            " Give a strptime pattern as `time_format`, or another column."
        )
    if best and read[1] == read[2]:
        raise AmbiguousDates(
            f"{name} holds dates like {shown}, and the whole column fits both day first and month"
            " first. Set `time_format` to day_first or month_first."
        )
    return forms[best]


def settle_decimal_mark(files: Files, columns: list[str]) -> Literal[".", ","]:
    """The `decimal_mark` that reads the whole of the amount and other numeric columns."""
    lead_of_point = 0
    ambiguous = None
    for batch in _batches(files, Columns(columns, optional=columns)):
        for name in column_names(batch):
            if is_numeric(values := batch[name].combine_chunks()) or not len(values):
                continue
            by_point, by_comma = read_numbers(values, "."), read_numbers(values, ",")
            lead_of_point += (
                unread(values, by_comma).true_count - unread(values, by_point).true_count
            )
            if len(differing := values.filter(pc.not_equal(by_point, by_comma))):
                ambiguous = ambiguous or f"{name} holds numbers like {redact(str(differing[0]))!r}"
            if abs(lead_of_point) >= _DECISIVE:
                return "." if lead_of_point > 0 else ","
    if ambiguous and not lead_of_point:
        raise FraudhouseError(
            f"{ambiguous}, where the mark could be a decimal point or a thousands separator."
            " Set `decimal_mark` to '.' or ','."
        )
    return "." if lead_of_point >= 0 else ","


def _form_of_counts(counts: pa.Array, name: str, shown: str) -> TimeForm:
    # Quantiles, so that a totals row or a stray zero does not decide.
    low, high = pc.quantile(counts, [0.01, 0.99], interpolation="nearest").to_pylist()
    ranges: list[tuple[float, float, dict[str, Any]]] = [
        (32_874, 62_000, {"time_unit": "excel"}),
        (1990_01_01, 2069_12_31, {"time_format": "%Y%m%d"}),
        (6e8, 3.2e9, {"time_unit": "seconds"}),
        (1990_01_01_0000, 2069_12_31_2359, {"time_format": "%Y%m%d%H%M"}),
        (6e11, 3.2e12, {"time_unit": "milliseconds"}),
        (1990_01_01_000000, 2069_12_31_235959, {"time_format": "%Y%m%d%H%M%S"}),
    ]
    for least, most, form in ranges:
        if least <= low and high <= most:
            return TimeForm(**form)
    raise FraudhouseError(
        f"{name} holds numbers like {shown}, and their unit cannot be told."
        " Set `time_unit` to seconds, milliseconds, hours, days or order."
    )


def _paths(files: Files) -> list[File]:
    paths = find_files(files, Path()).files
    if not paths:
        raise FraudhouseError(f"No file is at {files.path}. Give a file, a folder or a glob.")
    is_kept = paths[0].is_remote and sum(path.size for path in paths) <= _MOST_KEPT_BYTES
    return _downloaded(tuple(paths)) if is_kept else paths


@lru_cache(4)
def _downloaded(objects: tuple[File, ...]) -> list[File]:
    """`init` goes through a source several times."""
    return list(fetching(objects))


def _chunks(files: Files, columns: Columns) -> Iterator[pa.Table]:
    if isinstance(files, Origin) and is_postgres(files.path):
        with open_table(files) as table:
            yield from table.chunks(columns)
    else:
        for path in fetching(_paths(files)):
            yield from read_file(path, files, columns)


def _batches(files: Files, columns: Columns) -> Iterator[pa.Table]:
    return (rows.filter(rows[PROBLEM].is_null()) for rows in _chunks(files, columns))


def _as_text(batches: Iterable[pa.Table], columns: list[str]) -> pa.Table:
    parts = [
        pa.table({name: as_text(batch[name].combine_chunks()) for name in column_names(batch)})
        for batch in gather(batches)
    ]
    empty = pa.schema((name, pa.string()) for name in columns).empty_table()
    return pa.concat_tables([empty, *parts], promote_options="default")


def _with_file_settings(source: Source, paths: list[File]) -> Source:
    path, found = paths[0], source
    kind = format_of(path, source)
    if kind in ("csv", "jsonl"):
        found = found.model_copy(update={"encoding": _encoding(paths, source)})
    if kind == "csv" and re.match(r'\s*\{\s*"', "".join(islice(text_lines(path, found), 5))):
        kind, found = "jsonl", found.model_copy(update={"format": "jsonl"})
    if kind == "excel" and not source.table and (sizes := sheet_sizes(path)):
        found = found.model_copy(update={"table": _only_table(sizes)})
    if kind == "csv":
        ends = all(each.is_remote or is_packed(each) or ends_with(each, "\r\n") for each in paths)
        sniffed = _delimiter(path, found)
        delimiter = None if sniffed == delimiter_of(path, source) else sniffed
        found = found.model_copy(update={"delimiter": delimiter, "final_line_break": ends})
    if kind in ("csv", "excel"):
        rows = (first_rows if kind == "csv" else sheet_rows)(path, found)
        head = [row for _, row in islice(rows, _HEAD_ROWS)]
        found = found.model_copy(update={"skip_rows": _title_rows(head)})
    return found


def _only_table(sizes: dict[str, tuple[int, int]]) -> str:
    """A sheet of notes, with one column or one row, is no rival."""
    tables = [name for name, size in sizes.items() if min(size) > 1]
    if len(tables) != 1:
        sheets = ", ".join(f"{name!r} ({rows:,} rows)" for name, (rows, _) in sizes.items())
        raise FraudhouseError(f"it has the sheets {sheets}. Set `table` to the one to read.")
    return tables[0]


def _encoding(paths: list[File], source: Source) -> str:
    head = b""
    for path in paths:
        with open_bytes(path, source) as stream:
            head += stream.read(_HEAD_BYTES - len(head))
        if len(head) == _HEAD_BYTES:
            break
    found = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise FraudhouseError("it is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    # A later file may have accents. The readers drop a byte order mark by themselves.
    name = codecs.lookup(found).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def _delimiter(path: File, source: Source) -> str:
    memory = MemoryFileSystem()  # The lines hold raw card numbers, so they stay off the disk.
    lines = (line.rstrip("\r\n") + "\n" for line in islice(text_lines(path, source), _HEAD_ROWS))
    memory.pipe("head.csv", "".join(lines).encode())
    with duckdb.connect() as database:
        database.register_filesystem(memory)
        # The options keep titles, totals and broken rows from misleading it.
        sniffed = database.sql(
            "select delimiter from sniff_csv("
            "'memory://head.csv', all_varchar = true, null_padding = true, ignore_errors = true)"
        )
        return str(sniffed.fetchall()[0][0])


def _title_rows(rows: list[list[str]]) -> int:
    """The header is the first row that names every column in use, but perhaps the first."""
    width = max(multimode(len(row) for row in rows if len(row) > 1), default=1)
    filled = [{at for at, cell in enumerate(row) if cell.strip()} for row in rows]
    in_use = set().union(*(own for own, row in zip(filled, rows, strict=True) if len(row) == width))
    for place, own in enumerate(filled):
        is_wide = len(own) > max(len(in_use) * 0.75, 1)
        if len(rows[place]) == width and (own | {0} >= in_use or is_wide):
            # A row of values here means that the header above it has another width.
            is_below = place and _holds_values(rows[place]) and len(filled[place - 1]) > 1
            above = (at for at in reversed(range(place)) if not _holds_values(rows[at]))
            return next(above, 0) if is_below else place
    return 0


def _holds_values(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row]
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    # A table of anonymous features may number its columns.
    are_numbered = len(numbers) > 1 and numbers[-1] - numbers[0] == len(numbers) - 1
    has_codes = not are_numbered and any(re.fullmatch(r"\d{3,}", cell) for cell in cells)
    return has_codes or any(mask_cards(c) != c or re.fullmatch(_VALUE, c) for c in cells)
