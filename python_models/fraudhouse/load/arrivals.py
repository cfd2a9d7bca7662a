"""Which of a source's files or rows are new and finished, and those raw rows."""

import codecs
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import duckdb
import pyarrow as pa

from fraudhouse.errors import FraudhouseError, Unreachable
from fraudhouse.load.cards import mask_cards
from fraudhouse.load.chunks import Columns
from fraudhouse.load.files import DamagedFile, ends_with, format_of, is_packed, open_bytes
from fraudhouse.load.layouts import TRANSACTIONS, Layout
from fraudhouse.load.ledger import Ledger, Load
from fraudhouse.load.model_days import ModelDays
from fraudhouse.load.places import SETTLE_SECONDS, File, fetching, file_at
from fraudhouse.load.postgres import open_table
from fraudhouse.load.readers import numbered, read_file, read_relation, reading
from fraudhouse.load.spans import NewRows, Span, Window, to_json
from fraudhouse.progress import track
from fraudhouse.settings.sources import Files, Origin

_STILL_SECONDS = 2
_HEAD_BYTES = 4 * 2**20
_WILL_LOAD = f"It loads once it is whole, or has not changed for {SETTLE_SECONDS // 60} minutes"


class Arrivals:
    """Yields the chunks of what is new, each with its load."""

    def __init__(self, ledger: Ledger, project_dir: Path) -> None:
        self.ledger, self._project_prefix = ledger, f"{project_dir}{os.sep}"
        self.loads: dict[int, Load] = {}
        #: Why each unfinished file was left for a later run.
        self.waiting: list[str] = []

    def has_new(self, source: str, found: list[File]) -> bool:
        return not all(self.ledger.has_seen(self._stamp(source, file)) for file in found)

    def _name(self, file: File) -> str:
        return file.address.removeprefix(self._project_prefix)

    def _stamp(self, source: str, file: File) -> str:
        facts = (source, self._name(file), file.size, file.modified_ns)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    def from_files(
        self, source: str, found: list[File], files: Files, columns: Callable[[Load], Columns]
    ) -> Iterator[tuple[Load, pa.Table]]:
        stamps = {file.address: self._stamp(source, file) for file in found}
        new = [file for file in found if not self.ledger.has_seen(stamps[file.address])]
        for file in track(fetching(new), f"Reading {source}", len(new)):
            shown = mask_cards(self._name(file))
            try:
                with reading(file.name, files), file.open() as stream:
                    content_hash = hashlib.file_digest(cast(Any, stream), "sha256").hexdigest()
            except DamagedFile:
                if file_at(file.address):
                    raise
                continue  # It was removed since it was listed.
            load = self._begin(self.ledger.enter(source, shown, stamps[file.address], content_hash))
            try:
                if self._lacks_its_last_line_break(file, files):
                    self._leave_for_later(
                        load,
                        f"{shown} does not end with a line break, so it may be cut off."
                        f" {_WILL_LOAD}. If your files always end so, set"
                        " `final_line_break: false`.",
                    )
                    continue
                if load.copy_of or load.held_reason:
                    continue
                for chunk in read_file(file, files, columns(load)):
                    yield load, chunk
                    if load.held_reason:
                        break
                load.is_really_utf8 = _is_really_utf8(file, files)
                if file.has_changed():
                    raise DamagedFile(f"{shown} changed while it was read.")
            except Unreachable:
                raise
            except FraudhouseError as error:
                if isinstance(error, DamagedFile) and (file.is_recent or file.has_changed()):
                    self._leave_for_later(
                        load, f"{error} If it is still being written, it will load later."
                    )
                else:
                    self.refuse(load, error)

    def refuse(self, load: Load, error: FraudhouseError) -> None:
        """Holds a file, so that the others load. A first build stops, as nothing is scored yet."""
        if TRANSACTIONS not in self.ledger.sources:
            raise error
        load.held_reason = load.held_reason or str(error)

    def _leave_for_later(self, load: Load, reason: str) -> None:
        del self.loads[load.load_id]
        self.ledger.forget(load)
        self.waiting.append(reason)

    def from_model(
        self,
        name: str,
        relation: duckdb.DuckDBPyRelation,
        layout: Layout,
        columns: Columns,
        key: bytes | None,
    ) -> Iterator[tuple[Load, pa.Table]]:
        """The days of the model that have changed count as one new file."""
        with reading(name, layout.files):
            days = ModelDays(relation, columns.positions(relation.columns), layout)
            changed = dict(days.fingerprints(key).items() - self.ledger.model_days().items())
            if changed or self.ledger.is_new:
                load = self._begin(self.ledger.enter_model(name, changed))
                for chunk in read_relation(days.rows_of(changed), columns):
                    yield load, chunk

    def from_table(
        self, source: str, origin: Origin, columns: Callable[[Load | None], Columns], key: bytes
    ) -> Iterator[tuple[Load, pa.Table]]:
        """First the earlier spans that are due again, as a file would be, and then the new rows."""
        with open_table(origin) as table:
            set_aside: list[Span] = []
            for stored in self.ledger.spans(source):
                if not (span := Span(**json.loads(stored["table_span"]))).is_in(table):
                    continue
                if not self.ledger.has_seen(stored["stamp"]):
                    known_by = (stored[name] for name in ("path", "stamp", "content_hash"))
                    load = self._begin(self.ledger.enter(source, *known_by))
                    load.table_span = stored["table_span"]
                    if not load.held_reason:
                        for chunk in table.chunks(columns(load), span.rows(but=set_aside)):
                            yield load, chunk
                if stored["held_reason"] or stored["may_reload"] is not None:
                    set_aside.append(span)
            window = self.ledger.window(source)
            last = Window(**json.loads(window)) if window else None
            yield from self._new_span(source, NewRows(table, columns(None), last, set_aside, key))

    def _new_span(self, source: str, rows: NewRows) -> Iterator[tuple[Load, pa.Table]]:
        load, part = None, len(self.ledger.spans(source)) + 1
        for chunk in numbered(rows.batches(), {name: name for name in rows.names}):
            if load is None:
                path = f"{rows.table.name}, part {part} ({rows.span.column} to {rows.span.through})"
                load = self._begin(self.ledger.enter_span(source, mask_cards(path)))
            # A span that is held is still read to its end, so that the next one starts there.
            if not load.held_reason:
                yield load, chunk
        if load:
            load.table_span, load.table_window = to_json(rows.span), to_json(rows.window)

    def _begin(self, load: Load) -> Load:
        self.loads[load.load_id] = load
        return load

    @staticmethod
    def _lacks_its_last_line_break(file: File, files: Files) -> bool:
        if is_packed(file) or not file.is_recent or not file.size:
            return False
        with reading(file.name, files):
            kind = format_of(file, files)
            if kind not in ("csv", "jsonl") or ends_with(file, "\r\n"):
                return False
        if kind == "jsonl":
            return not ends_with(file, "}")
        if not files.final_line_break:
            # Only growth can tell such a file from a cut one, so it is given a moment to grow.
            time.sleep(
                min(_STILL_SECONDS, max(0, file.modified_ns / 1e9 + _STILL_SECONDS - time.time()))
            )
        return files.final_line_break


def _is_really_utf8(file: File, files: Files) -> bool:
    """Any bytes can be read in an encoding like Windows-1252, so reading gives no error."""
    if codecs.lookup(files.encoding).name.startswith("utf"):
        return False
    with open_bytes(file, files) as stream:
        head = stream.read(_HEAD_BYTES).rpartition(b"\n")[0]
    return not head.isascii() and head.decode(errors="replace").encode() == head
