"""The register of what was forgotten, as keyed hashes, and the lines that it keeps out.

It lies beside the key, and not in the warehouse, so it outlasts a lost or restored history. Lines
are only added, in any order, so two registers merge by being joined:

    COLUMN HASH [REQUEST]    a stored value; an entity has the nanosecond at which it was asked for
    reaches REQUEST SECOND   the request covers the payments up to that second at least
    ended REQUEST            it covers no others. Until then it covers all.
"""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.conversion import SKIPPED
from fraudhouse.load.keys import KEY_FILE, KEY_VARIABLE, read_key
from fraudhouse.settings.sources import DAY

FORGOTTEN_FILE = ".fraudhouse.forgotten"
ID = "transaction_id"
#: A report's date can lie a little before its payment, whose label must not expire first.
REPORT_GRACE_SECONDS = 7 * DAY
_KEY = "key"
#: Comes before a column whose values keep only reports out.
_OF_REPORTS = "report."
_VALUE = re.compile(r"^(\S+) ([0-9a-f]{32})(?: (\d{19}))?\r?$", re.MULTILINE)
_REACHES = re.compile(r"^reaches (\d{19}) (-?\d+)\r?$", re.MULTILINE)
_ENDED = re.compile(r"^ended (\d{19})\r?$", re.MULTILINE)
_FOR_EVER = 2**63 - 1


class Forgotten:
    def __init__(self, project_dir: Path) -> None:
        self.path, self._guard = project_dir / FORGOTTEN_FILE, CardGuard(read_key(project_dir))
        #: By column, each hash with its requests. What is no entity has 0, which never ends.
        self._hashes: dict[str, dict[str, list[int]]] = {}
        #: The last second that each request covers, once it has ended.
        self._ends: dict[int, int] = {}
        self._stamp: tuple[int, int] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Takes in what other processes have added."""
        stat = self.path.stat() if self.path.exists() else None
        if (stamp := stat and (stat.st_size, stat.st_mtime_ns)) == self._stamp:
            return
        text = self.path.read_text("utf-8") if stat else ""
        hashes: dict[str, dict[str, list[int]]] = {}
        for column, hashed, request in sorted(set(_VALUE.findall(text))):
            hashes.setdefault(column, {}).setdefault(hashed, []).append(int(request or 0))
        if hashes and hashes.pop(_KEY, None) != {self._hash(_KEY, ""): [0]}:
            raise FraudhouseError(
                f"{self.path} was written with another key, so forgotten rows would come back."
                f" Restore {KEY_FILE}, or correct {KEY_VARIABLE}, which outranks the file."
            )
        reaches = dict(sorted((int(r), int(second)) for r, second in _REACHES.findall(text)))
        self._ends = {r: reaches[r] for r in map(int, _ENDED.findall(text)) if r in reaches}
        self._hashes, self._stamp = hashes, stamp

    @property
    def entity_columns(self) -> list[str]:
        return sorted(filter(_is_entity, self._hashes))

    @property
    def open_requests(self) -> list[int]:
        requests = (each for name in self.entity_columns for each in self._hashes[name].values())
        return sorted(set(chain(*requests)) - {0, *self._ends})

    @property
    def mark(self) -> str:
        """Changes with each request, and is empty while there is none."""
        hashes = sorted(each for name in self.entity_columns for each in self._hashes[name].items())
        return hashlib.sha256(repr(hashes).encode()).hexdigest()[:32] if hashes else ""

    def add(self, column: str, values: Iterable[str], of_reports: bool = False) -> None:
        """They are on disk when this returns. Entities make a new request, even if known."""
        name = _OF_REPORTS * of_reports + column
        hashes = {self._hash(name, value) for value in values}
        if _is_entity(name):
            request = time.time_ns()
            lines = [f"{name} {each} {request}" for each in hashes]
        else:
            lines = [f"{name} {each}" for each in hashes - self._hashes.get(name, {}).keys()]
        self._write([f"{_KEY} {self._hash(_KEY, '')}", *sorted(lines)] if lines else [])

    def reach(self, seconds: pa.Array) -> None:
        """The open requests have taken payments of these seconds, and must keep them out."""
        # A wrong date must not keep an entity out for years.
        latest = pc.max(seconds.filter(pc.less(seconds, int(time.time()) + DAY))).as_py()
        if latest is not None:
            self._write([f"reaches {request} {latest}" for request in self.open_requests])

    def end(self, requests: Iterable[int], second: int) -> None:
        """From here on, these entities' payments after `second` are new ones like any other."""
        ending = set(requests) - self._ends.keys()
        self._write([line for r in ending for line in (f"reaches {r} {second}", f"ended {r}")])

    def holds(self, row: Mapping[str, Any]) -> bool:
        """Whether a payment, by its stored names, is forgotten."""
        requests = (each for name in self._hashes for each in self._requests(name, row.get(name)))
        second = row.get("occurred_second")
        return any(second is None or second <= self._end(request) for request in requests)

    def found_in(self, column: str, values: pa.Array, seconds: pa.Array | None = None) -> pa.Array:
        """Which rows are forgotten. One without a time may be old, so its value is enough."""
        return self._covered(column, values, seconds, self._end)

    def unlisted(self, column: str, values: pa.Array, starts: pa.Array) -> pa.Array:
        """Which entries of a list are forgotten. Those go by the clock, as analysts' entries do."""

        def asked_second(request: int) -> int:
            return request // 10**9 if request in self._ends else _FOR_EVER

        return self._covered(column, values, starts, asked_second)

    def rows_in(self, lines: pa.RecordBatch, are_reports: bool) -> pa.Array:
        is_found, seconds = pa.repeat(False, len(lines)), lines["occurred_second"]
        if are_reports:
            seconds = pc.coalesce(seconds, lines["reported_second"])
        for name in self._hashes:
            column = name.removeprefix(_OF_REPORTS) if are_reports else name
            if column in lines.schema.names:
                is_found = pc.or_(is_found, self.found_in(name, lines[column], seconds))
        return is_found

    def _covered(
        self, column: str, values: pa.Array, seconds: pa.Array | None, end: Callable[[int], int]
    ) -> pa.Array:
        distinct = values.unique().to_pylist() if column in self._hashes else ()
        ends = {v: max(map(end, found)) for v in distinct if (found := self._requests(column, v))}
        places = pc.index_in(values, pa.array(ends.keys(), pa.string()))
        if seconds is None:
            return places.is_valid()
        is_old = pc.less_equal(seconds, pa.array(ends.values(), pa.int64()).take(places))
        return pc.coalesce(is_old, places.is_valid())

    def _requests(self, column: str, value: str | None) -> list[int]:
        return self._hashes[column].get(self._hash(column, value), []) if value else []

    def _end(self, request: int) -> int:
        return self._ends.get(request, _FOR_EVER)

    def _write(self, lines: list[str]) -> None:
        if lines:
            add_lines(self.path, lines)
            self.refresh()

    def _hash(self, column: str, value: str) -> str:
        """Unlike any stored hash, so the register cannot be joined to an old copy of the tables."""
        return self._guard.digest(f"forgotten {column} {value}")[:32]


def _is_entity(name: str) -> bool:
    return name != ID and not name.startswith(_OF_REPORTS)


def add_lines(register: Path, lines: Iterable[str]) -> None:
    with open(register, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        # The first line break ends a line that a kill cut short.
        file.write("\n".join(["", *lines, ""]).encode())
        file.flush()
        os.fsync(file.fileno())


class Doorkeeper:
    """Turns the new lines that are forgotten, or have expired, into skipped ones with no values."""

    def __init__(self, forgotten: Forgotten, expired_second: int | None) -> None:
        self.forgotten, self.expired_second = forgotten, expired_second
        self.kept_out = 0

    def admit(self, lines: pa.RecordBatch, are_reports: bool) -> pa.RecordBatch:
        is_out = self.forgotten.rows_in(lines, are_reports)
        if is_out.true_count and not are_reports:
            self.forgotten.reach(lines["occurred_second"].filter(is_out))
            self.forgotten.add(ID, lines[ID].filter(is_out).drop_null().to_pylist())
        if self.expired_second is not None:
            seconds = lines["reported_second" if are_reports else "occurred_second"]
            is_old = pc.less(seconds, self.expired_second - REPORT_GRACE_SECONDS * are_reports)
            is_out = pc.or_(is_out, is_old.fill_null(False))
        if not is_out.true_count:
            return lines
        self.kept_out += is_out.true_count
        columns = [
            values
            if name in ("load_id", "row_id")
            else pc.if_else(is_out, SKIPPED if name == "fault" else None, values)
            for name, values in zip(lines.schema.names, lines.columns, strict=True)
        ]
        return pa.record_batch(columns, schema=lines.schema)
