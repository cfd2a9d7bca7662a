"""Reads a list's files, as people save them, into values as they are stored and their periods."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, product, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard, redact
from fraudhouse.load.chunks import CHUNK_ROWS, LINE, PROBLEM, Columns, chunk, column_names
from fraudhouse.load.conversion import Conversion, RefusedValue
from fraudhouse.load.delimited import OPEN_QUOTE, delimiter_of, first_rows, text_lines
from fraudhouse.load.engine import query
from fraudhouse.load.files import (
    FORMATS,
    LOOSE_FORMATS,
    PACKED,
    check_unpacked_size,
    find_files,
    format_of,
    inner_ending,
    is_packed,
    open_bytes,
)
from fraudhouse.load.layouts import transaction_layout
from fraudhouse.load.list_columns import DATE, MOST_TITLE_ROWS, ListHeader, Places
from fraudhouse.load.masking import describe
from fraudhouse.load.places import File, fetching, file_at
from fraudhouse.load.readers import read_file, reading, sheet_rows
from fraudhouse.load.texts import as_text, without_placeholders
from fraudhouse.load.times import DAY, is_date_alone, read_times
from fraudhouse.load.withheld import Withheld
from fraudhouse.settings import Settings
from fraudhouse.settings.alerts import ValueList
from fraudhouse.settings.sources import TimeForm

#: An entry holds from `starts_second` up to, but not at, `ends_second`. Null sets no bound.
ENTRIES = pa.schema({"value": pa.string(), "starts_second": pa.int64(), "ends_second": pa.int64()})
_FIRST_ROWS = 50
_COMMENT = re.compile(r"\s*#(\s|$)")
#: Excel obeys such a first line, so exports that are meant for it have one.
_DELIMITER_LINE = re.compile(r'"?sep=(.?)"?\s*$')
_OPEN_ENDED = pa.array(["never", "forever", "permanent", "indefinite", "open"])
_UNKNOWN_ENCODING = (
    "its value has an accent or a symbol, and the file is not UTF-8. Set `encoding` for the list,"
    " for example to cp1252, or save it as CSV UTF-8"
)

Row = tuple[int, list[str]]


def list_files(name: str, settings: Settings, project_dir: Path) -> list[File]:
    """An empty folder is an empty list. Any other path with no file is taken for a mistake."""
    source = settings.lists[name]
    if not source.path:
        return []
    found, is_folder = find_files(source.model_copy(update={"format": "csv"}), project_dir)
    if is_folder:
        endings = (*FORMATS, *LOOSE_FORMATS, *PACKED)
        return [file for file in found if source.format or file.name.lower().endswith(endings)]
    if not found:
        raise FraudhouseError(
            f"Setting `lists.{name}`: there is no file at {redact(source.path)}. Correct the"
            " `path`, which starts from the project's folder, or save an empty file there."
        )
    return found


def read_list(name: str, found: Iterable[File], settings: Settings, guard: CardGuard) -> pa.Table:
    """The distinct entries, by value."""
    parts = [ENTRIES.empty_table()]
    try:
        for file in fetching(found):
            parts.append(_ListFile(file, name, settings).entries(guard))
    except FraudhouseError as error:
        raise FraudhouseError(f"Setting `lists.{name}`: {error}") from None
    return query("select distinct * from batch order by all", pa.concat_tables(parts)).cast(ENTRIES)


def read_values(
    entity: str, source: Path | bytes, settings: Settings, guard: CardGuard
) -> set[str]:
    """The stored form of an entity's values, from a file that is read as a list, or from lines."""
    settings = settings.model_copy(update={"lists": {entity: ValueList(entity=entity)}})
    if isinstance(source, Path):
        file = file_at(source) or File(str(source), 0, 0)
        entries = _ListFile(file, entity, settings).entries(guard)
    else:
        entries = _ListFile(File("-", 0, 0), entity, settings).lines(source, guard)
    values = set(entries["value"].drop_null().to_pylist())
    # A published `card_id` is taken both as it is and as a raw value, but is only one card.
    return values - {guard.digest(value) for value in values}


class _ListFile:
    def __init__(self, file: File, name: str, settings: Settings) -> None:
        self.file, self.name, self.settings = file, name, settings
        self.source: ValueList = settings.lists[name]
        self.header = ListHeader(name, self.source, settings.entities[self.source.entity])
        self.is_encoding_unknown = False

    def entries(self, guard: CardGuard) -> pa.Table:
        with reading(self.file.name, self.source):
            self._settle_its_form()
            is_text = format_of(self.file, self.source) in ("csv", "excel")
        chunks = [] if is_text else list(read_file(self.file, self.source, Columns()))
        with reading(self.file.name, self.source):
            places, rows = self._of_lines() if is_text else self._of_named_columns(chunks)
            if not len(rows):
                return ENTRIES.empty_table()
            self._refuse(rows, rows[PROBLEM].is_valid(), "it cannot be read")
            starts, ends = self._periods(rows, places)
            entries = [
                pa.table([values, starts, ends], schema=ENTRIES)
                for values in self._values(rows, places, guard)
            ]
            return pa.concat_tables(entries).filter(pc.field("value").is_valid())

    def lines(self, content: bytes, guard: CardGuard) -> pa.Table:
        """For values that must not touch the disk, one to a line."""
        is_wide = content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with reading("standard input", self.source):
            lines = content.decode("utf-16" if is_wide else "utf-8-sig").splitlines()
            rows = chunk({"0": pa.array(lines, pa.string())}, range(1, len(lines) + 1))
            values = list(self._values(rows, Places([0]), guard)) if lines else []
        return pa.table({"value": pa.chunked_array(values, pa.string())})

    def _settle_its_form(self) -> None:
        """Lists are made by hand, each in its own way, so what a file plainly shows is taken."""
        if not self.source.format and inner_ending(self.file, self.source) not in (
            FORMATS | LOOSE_FORMATS
        ):
            self._set(format="csv")
        if format_of(self.file, self.source) != "csv":
            return
        if is_packed(self.file):
            check_unpacked_size(self.file, self.source)
        with open_bytes(self.file, self.source) as stream:
            if stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                self._set(encoding="utf-16")
        if "encoding" not in self.source.model_fields_set and not self._is_utf8():
            # Excel saves in the code page of its Windows, which the file does not name.
            own = self.settings.transactions.encoding
            self.is_encoding_unknown = codecs.lookup(own).name.startswith("utf")
            self._set(encoding="cp1252" if self.is_encoding_unknown else own)
        lines = (
            x for x in text_lines(self.file, self.source) if x.strip() and not _COMMENT.match(x)
        )
        if not self.source.delimiter:
            head = islice(lines, self.source.skip_rows, self.source.skip_rows + MOST_TITLE_ROWS)
            self._set(delimiter=self._delimiter(list(head)))

    def _is_utf8(self) -> bool:
        with open_bytes(self.file, self.source) as stream:
            try:
                for _ in codecs.iterdecode(iter(lambda: stream.read(2**20), b""), "utf-8"):
                    pass
            except UnicodeDecodeError:
                return False
        return True

    def _delimiter(self, lines: list[str]) -> str:
        """That of the header or of a dated entry, as a title or an undated entry may show none."""
        marks = delimiter_of(self.file, self.source) + "\t;,"
        splits = [(mark, x.replace('"', "").split(mark)) for x, mark in product(lines, marks)]
        headers = (mark for mark, cells in splits if self.header.is_header(cells))
        dated = (mark for mark, cells in splits if any(map(DATE.search, cells[1:])))
        first = re.sub(r'"[^"]*"', "", "".join(lines[:1]))
        commonest = max(marks, key=first.count)
        return next(headers if commonest in first else chain(headers, dated), commonest)

    def _set(self, **found: object) -> None:
        self.source = self.source.model_copy(update=found)

    def _of_lines(self) -> tuple[Places, pa.Table]:
        read = sheet_rows if format_of(self.file, self.source) == "excel" else first_rows
        rows: Iterator[Row] = (
            (number, cells)
            for number, cells in read(self.file, self.source)
            if not _COMMENT.match(cells[0])
            and not (number == 1 and _DELIMITER_LINE.match(cells[0]))
        )
        head = list(islice(rows, self.source.skip_rows, self.source.skip_rows + _FIRST_ROWS))
        if not head:
            return Places([]), pa.table({})
        head = head[self.header.title_rows([cells for _, cells in head]) :]
        places = self.header.places([cells for _, cells in head])
        rows, chunks = chain(head[places.has_header :], rows), []
        while some := list(islice(rows, CHUNK_ROWS)):
            chunks.append(self._chunk(some, places))
        return places, pa.concat_tables(chunks) if chunks else pa.table({})

    def _chunk(self, some: list[Row], places: Places) -> pa.Table:
        lines, cells = zip(*some, strict=True)
        columns = [as_text(pa.array(column, pa.string())) for column in zip_longest(*cells)]
        columns += [pa.nulls(len(lines), pa.string())] * (places.width - len(columns))
        rows = chunk({str(at): columns[at] for at in places.wanted}, lines)
        delimiter = delimiter_of(self.file, self.source)
        for surplus in columns[places.width :]:
            self._refuse(
                rows,
                surplus.is_valid(),
                "it has more fields than the list has columns. Put double quotes around a value"
                f" that holds {delimiter!r}",
            )
        for at, column in enumerate(columns):
            # A note may have several lines, but not one for each row that would fill them.
            fields = (
                f"[^\\n]*{re.escape(delimiter)}" * (places.width - 1) * (at not in places.values)
            )
            self._refuse(rows, pc.match_substring_regex(column, rf"\n{fields}"), OPEN_QUOTE)
        return rows

    def _of_named_columns(self, chunks: list[pa.Table]) -> tuple[Places, pa.Table]:
        rows = pa.concat_tables(chunks, promote_options="default")
        names = column_names(rows)
        first = [as_text(rows[name][:_FIRST_ROWS].combine_chunks()).fill_null("") for name in names]
        shown = [list(cells) for cells in zip(*(x.to_pylist() for x in first), strict=True)]
        places = self.header.places([names, *shown], has_header=True)
        wanted = {str(at): rows[names[at]] for at in places.wanted}
        return places, chunk(wanted, rows[LINE], rows[PROBLEM].combine_chunks())

    def _values(self, rows: pa.Table, places: Places, guard: CardGuard) -> Iterator[pa.Array]:
        """They go the way of a transaction's, so that they are equal where the raw ones are."""
        layout = transaction_layout(self.settings, [])
        (field,) = (f for f in layout.fields if f.name == f"{self.source.entity}_id")
        layout = replace(layout, source=self.name, fields=[field], expressions={}, where=None)
        parts = [rows[str(at)].combine_chunks() for at in places.values]
        for part in parts if self.is_encoding_unknown else ():
            self._refuse(rows, pc.invert(pc.string_is_ascii(as_text(part))), _UNKNOWN_ENCODING)
        text = as_text(parts[0])
        is_stored = pc.match_substring_regex(text, "^[0-9a-f]{64}$").fill_null(False)
        if field.kind == "card" and len(parts) == 1 and not places.is_named_as_in_transactions:
            # It may be a `card_id` from the published tables, which is a hash already.
            yield pc.if_else(is_stored, text, None)
        if len(parts) < len(field.columns):
            split = pc.split_pattern(text, "|")
            is_whole = pc.equal(pc.list_value_length(split), len(field.columns))
            is_stored = pc.and_(is_stored, field.kind == "card")
            self._refuse(rows, pc.invert(pc.or_(is_whole, is_stored)), self._needs_every_part())
            split = pc.if_else(is_whole, split, None)
            parts = [pc.list_element(split, at) for at in range(len(field.columns))]
        given = chunk(dict(zip(field.columns, parts, strict=True)), rows[LINE])
        try:
            values = Conversion(given, layout, guard, Withheld({})).fields()[field.name]
        except RefusedValue as error:
            raise FraudhouseError(f"line {rows[LINE][error.row]}: {error}") from None
        for part in parts if len(parts) > 1 else ():
            is_partial = pc.and_(values.is_null(), without_placeholders(as_text(part)).is_valid())
            self._refuse(rows, is_partial, self._needs_every_part())
        yield values

    def _needs_every_part(self) -> str:
        columns = self.settings.entities[self.source.entity]
        return (
            f"a {self.source.entity} is made of {' and '.join(columns)}. Give each of them, in"
            " columns of those names"
        )

    def _periods(self, rows: pa.Table, places: Places) -> tuple[pa.Array, pa.Array]:
        nothing = pa.nulls(len(rows), pa.string())
        given = [
            nothing if at is None else _time_text(rows[str(at)].combine_chunks())
            for at in (places.starts, places.ends)
        ]
        if all(each.null_count == len(rows) for each in given):
            return nothing.cast(pa.int64()), nothing.cast(pa.int64())
        if not self.settings.time:
            raise FraudhouseError(
                "its dates need the time of each transaction. Set `time`, or remove them."
            )
        form = self._time_form(pa.concat_arrays(given).unique().drop_null())
        starts, ends = (self._seconds(rows, text, form) for text in given)
        # A last day is included. The next midnight is not always 24 hours later.
        next_day = pc.add(self._seconds(rows, given[1], form.model_copy(update=_UTC)), DAY)
        next_day = read_times([next_day.cast(pa.timestamp("s"))], form, ".")
        ends = pc.if_else(is_date_alone([given[1]], form), next_day, ends)
        self._refuse(rows, pc.less_equal(ends, starts), "it ends before it starts")
        return starts, ends

    def _time_form(self, times: pa.Array) -> TimeForm:
        form: TimeForm = self.source
        if "timezone" not in form.model_fields_set:
            form = form.model_copy(update={"timezone": self.settings.timezone})
        if form.time_format or form.time_unit or not read_times([times], form, ".").null_count:
            return form
        forms = [form.model_copy(update={"time_format": x}) for x in ("day_first", "month_first")]
        one, other = (read_times([times], each, ".") for each in forms)
        if not one.null_count and not other.null_count and not one.equals(other):
            raise FraudhouseError(
                "its dates can be read with the day or with the month first. Give the list a"
                " `time_format` of day_first or month_first, or write them as 2026-03-01."
            )
        return forms[other.null_count < one.null_count]

    def _seconds(self, rows: pa.Table, text: pa.Array, form: TimeForm) -> pa.Array:
        distinct = text.unique()
        seconds = read_times([distinct], form, self.source.decimal_mark)
        seconds = seconds.take(pc.index_in(text, distinct))
        is_unread = pc.and_(text.is_valid(), seconds.is_null())
        if is_unread.true_count:
            value = text.filter(is_unread)[0].as_py()
            advice = "Correct it" if DATE.search(value) else "Write it as 2026-03-01"
            self._refuse(
                rows,
                is_unread,
                f"its start or end is {describe(value)}, which is no date. {advice}, or give the"
                " list a `time_format`",
            )
        return seconds

    @staticmethod
    def _refuse(rows: pa.Table, is_wrong: pa.Array, cause: str) -> None:
        """An entry that was skipped would let its payments through, so one fault stops all."""
        if pc.any(is_wrong).as_py():
            (first,) = rows.filter(is_wrong).select([LINE, PROBLEM])[:1].to_pylist()
            raise FraudhouseError(f"line {first[LINE]}: {first[PROBLEM] or cause}.")


_UTC = {"timezone": "UTC"}


def _time_text(values: pa.Array) -> pa.Array:
    text = without_placeholders(as_text(values))
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _OPEN_ENDED), None, text)
