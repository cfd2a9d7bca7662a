"""Reads CSV and TSV as text. The settings give the encoding, the delimiter and the header."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice, tee
from statistics import multimode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, InvalidRow, ParseOptions, ReadOptions, open_csv, read_csv

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import LINE_TOO_LONG, MOST_LINE_BYTES, Columns, broken_chunk, chunk
from fraudhouse.load.few import written
from fraudhouse.load.files import DamagedFile, inner_ending, is_packed, open_bytes
from fraudhouse.load.places import File
from fraudhouse.settings.sources import Files

OPEN_QUOTE = "a quote is not closed, so several lines ran together"
_MOST_SKIPPED = 100_000
_FIRST_ROWS = 50
LINE_BREAK = r"\r\n|\r|\n"


def delimiter_of(file: File, files: Files) -> str:
    return files.delimiter or ("\t" if inner_ending(file, files) == ".tsv" else ",")


def text_lines(file: File, files: Files) -> Iterator[str]:
    with (
        open_bytes(file, files) as stream,
        io.TextIOWrapper(stream, files.encoding, newline="") as text,
    ):
        while line := text.readline(MOST_LINE_BYTES):
            if len(line) == MOST_LINE_BYTES:
                raise FraudhouseError(LINE_TOO_LONG)
            yield line.lstrip("\ufeff")


def _quote_of(text: Iterator[str], delimiter: str) -> str:
    """A single quote, where most of the first lines have a whole field between two of them."""
    lines = list(islice(filter(str.strip, text), _FIRST_ROWS))
    if lines and "'" not in "".join(lines):
        return '"'
    edge = re.escape(delimiter)
    quoted = sum(bool(re.search(rf"(^|{edge})'[^']*'({edge}|\s*$)", line)) for line in lines)
    has_double_quotes = any(re.search(f'(^|{edge})"', line) for line in lines)
    return "'" if 2 * quoted >= len(lines) and not has_double_quotes else '"'


def first_rows(file: File, files: Files) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, of any width, with their numbers. Slow: for headers only."""
    yield from _head(file, files, delimiter_of(file, files))[1]


def _head(file: File, files: Files, delimiter: str) -> tuple[str, Iterator[tuple[int, list[str]]]]:
    """The quote character and the first rows, from one reading of the file."""
    ahead, text = tee(text_lines(file, files))
    quote = _quote_of(ahead, delimiter)
    rows = enumerate(csv.reader(text, delimiter=delimiter, quotechar=quote), start=1)
    return quote, ((number, row) for number, row in rows if "".join(row).strip())


def take_header(rows: Iterator[tuple[int, list[str]]], files: Files) -> tuple[int, list[str]]:
    for header in islice(rows, files.skip_rows, None):
        return header
    raise DamagedFile("it is empty. Export it again, or remove it.")


def _width(header: list[str], rows: list[list[str]]) -> int:
    """Some programs end the header with a delimiter and not the rows, and some do the reverse."""
    usual = multimode(map(len, rows)) or [len(header)]
    if len(header) in usual:
        return len(header)
    width = usual[0]
    surplus = [*header[width:], *(c for r in rows if len(r) == width for c in r[len(header) :])]
    return len(header) if "".join(surplus).strip() else width


def read_delimited(file: File, files: Files, columns: Columns) -> Iterator[pa.Table]:
    delimiter = delimiter_of(file, files)
    if (rows := _read_plain(file, files, delimiter, columns)) is not None:
        yield rows
    else:
        yield from _read_any(file, files, delimiter, columns)


def _read_plain(file: File, files: Files, delimiter: str, columns: Columns) -> pa.Table | None:
    """A small file with a header and then one full row on each line, or None for any other.

    Looking for all that can be odd in a file takes several times as long as parsing such a one.
    """
    content = file.content
    if not content or len(content) >= MOST_LINE_BYTES or is_packed(file):
        return None
    if files.encoding != "utf-8" or files.skip_rows or not _has_plain_lines(content, delimiter):
        return None
    first_line, _, body = content.partition(b"\n")
    if body.startswith(codecs.BOM_UTF8):
        return None
    try:
        options, positions = _plain_form(first_line, delimiter, columns)
        rows = read_csv(pa.BufferReader(body), *options)
    except (FraudhouseError, ValueError, csv.Error):
        return None
    first = rows[0].chunk(0)
    may_be_empty = first.null_count or pc.utf8_is_space(first).true_count
    if may_be_empty or len(rows) != body.count(b"\n", 0, -1) + 1:
        return None
    return chunk({name: rows[at] for name, at in positions.items()}, np.arange(2, len(rows) + 2))


def _has_plain_lines(content: bytes, delimiter: str) -> bool:
    """No field starts with a single quote, no double one stays open, and lines end with LF."""
    if b"'" in content and re.search(f"(?m)(^|\ufeff|{re.escape(delimiter)})'".encode(), content):
        return False
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        return False
    return b'"' not in content or content.count(b'"') % 2 == 0


@lru_cache(16)
def _plain_form(
    first_line: bytes, delimiter: str, columns: Columns
) -> tuple[tuple[ReadOptions, ParseOptions, ConvertOptions], dict[str, int]]:
    [header] = csv.reader([first_line.decode().lstrip("\ufeff")], delimiter=delimiter, strict=True)
    if not "".join(header).strip():
        raise ValueError("The header is further down.")
    return _options(len(header), "utf-8", delimiter, '"'), columns.positions(header)


def _read_any(file: File, files: Files, delimiter: str, columns: Columns) -> Iterator[pa.Table]:
    quote, head = _head(file, files, delimiter)
    header_number, header = take_header(head, files)
    width = _width(header, [row for _, row in islice(head, _FIRST_ROWS)])
    positions = columns.positions(header[:width])
    first_row = first_line = 1
    for batch, skipped in _parse(file, files, delimiter, quote, width):
        # A row's line is the sum of the heights of all rows before it, skipped ones included.
        heights = np.ones(len(batch) + len(skipped), np.int64)
        parsed = np.arange(len(heights))
        if skipped:
            parsed = np.delete(parsed, [row.number - first_row for row in skipped])
        breaks, ran_together = _quoted_breaks(batch, delimiter)
        heights[parsed] += breaks
        faults = dict.fromkeys(parsed[ran_together], OPEN_QUOTE)
        for row in skipped:
            at = row.number - first_row
            heights[at] += len(re.findall(LINE_BREAK, row.text))
            if row.number > header_number and row.text.replace(delimiter, "").strip():
                faults[at] = OPEN_QUOTE if heights[at] > 1 else f"it has {_widths(row)}"
        lines = first_line + np.cumsum(heights) - heights
        is_data = (first_row + parsed > header_number) & ~_is_empty(batch) & ~ran_together
        rows = chunk({name: batch[at] for name, at in positions.items()}, lines[parsed])
        yield rows if is_data.all() else rows.filter(is_data)
        if broken := {lines[at] + n: faults[at] for at in faults for n in range(heights[at])}:
            yield broken_chunk(positions, broken)
        first_row += len(heights)
        first_line += heights.sum()


def _parse(
    file: File, files: Files, delimiter: str, quote: str, width: int
) -> Iterator[tuple[pa.RecordBatch, list[InvalidRow]]]:
    """Batches of the rows with `width` fields, each with the other rows that lie among them."""
    waiting: deque[InvalidRow] = deque()

    def skip(row: InvalidRow) -> str:
        # The parser hands over nothing until a row fits, so a hopeless file is stopped early.
        waiting.append(row)
        return "skip" if len(waiting) < _MOST_SKIPPED else "error"

    no_rows = _no_rows(width)
    try:
        with open_bytes(file, files) if is_packed(file) else file.open_for_arrow() as stream:
            batches = open_csv(stream, *_options(width, files.encoding, delimiter, quote, skip))
            rows = 0
            # The empty batch collects the rows that are skipped at the end of the file.
            for batch in chain(batches, [no_rows]):
                rows += len(batch)
                skipped = []
                while waiting and waiting[0].number <= rows + 1:
                    skipped.append(waiting.popleft())
                    rows += 1
                if len(batch) or skipped:
                    yield batch, skipped
    except pa.ArrowInvalid:
        if len(waiting) < _MOST_SKIPPED:
            raise
        raise FraudhouseError(
            f"most rows are broken: row {waiting[-1].number:,} has {_widths(waiting[-1])}."
            " Check `delimiter` and `skip_rows`."
        ) from None


def _options(
    width: int, encoding: str, delimiter: str, quote: str, skip: Callable[..., str] | None = None
) -> tuple[ReadOptions, ParseOptions, ConvertOptions]:
    schema = _no_rows(width).schema
    return (
        # Only a single thread numbers the rows that it skips.
        ReadOptions(
            column_names=schema.names,
            encoding=encoding,
            block_size=MOST_LINE_BYTES,
            use_threads=False,
        ),
        ParseOptions(
            delimiter=delimiter,
            quote_char=quote,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip,
        ),
        ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )


@cache
def _no_rows(width: int) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], pa.schema((str(n), pa.string()) for n in range(width)))


def _widths(row: InvalidRow) -> str:
    return f"{row.actual_columns} fields, and the header has {row.expected_columns}"


def _quoted_breaks(batch: pa.RecordBatch, delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    """The line breaks in each row's values, and whether an open quote put them there."""
    breaks = np.zeros(len(batch), np.int64)
    ran_together = np.zeros(len(batch), bool)
    for column in batch.columns:
        text = written(column)
        if b"\n" in text or b"\r" in text:
            column = column.fill_null("")
            own_breaks = pc.count_substring_regex(column, LINE_BREAK).to_numpy()
            delimiters = pc.count_substring(column, delimiter).to_numpy()
            breaks += own_breaks
            # A value with a row's worth of delimiters for each line break has swallowed rows.
            whole_rows = np.maximum(own_breaks - 1, 1) * max(batch.num_columns - 1, 3)
            ran_together |= (own_breaks > 0) & (delimiters >= whole_rows)
    return breaks, ran_together


def _is_empty(batch: pa.RecordBatch) -> np.ndarray:
    empty = np.ones(len(batch), bool)
    for column in batch.columns:
        blank = pc.utf8_is_space(column).fill_null(True)
        empty &= blank.to_numpy(zero_copy_only=False)
        if not empty.any():
            break
    return empty
