"""The register of what was forgotten, as keyed hashes, and the lines that it keeps out.

It lies beside the key, and not in the warehouse, so it outlasts a lost or restored history. Lines
are only added, each a stored column's name and a hash, so two registers merge by being joined.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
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
_LINE = re.compile(r"^(\S+) ([0-9a-f]{32})\r?$", re.MULTILINE)


class Forgotten:
    def __init__(self, project_dir: Path) -> None:
        self.path, self._guard = project_dir / FORGOTTEN_FILE, CardGuard(read_key(project_dir))
        self._hashes: dict[str, set[str]] = {}
        self._stamp: tuple[int, int] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Takes in what other processes have added."""
        stat = self.path.stat() if self.path.exists() else None
        if (stamp := stat and (stat.st_size, stat.st_mtime_ns)) == self._stamp:
            return
        hashes: dict[str, set[str]] = {}
        for column, hashed in _LINE.findall(self.path.read_text("utf-8") if stat else ""):
            hashes.setdefault(column, set()).add(hashed)
        if hashes and hashes.pop(_KEY, None) != {self._hash(_KEY, "")}:
            raise FraudhouseError(
                f"{self.path} was written with another key, so forgotten rows would come back."
                f" Restore {KEY_FILE}, or correct {KEY_VARIABLE}, which outranks the file."
            )
        self._hashes, self._stamp = hashes, stamp

    @property
    def entity_columns(self) -> list[str]:
        return sorted(name for name in self._hashes if name != ID and "." not in name)

    @property
    def mark(self) -> str:
        """Changes when another entity is forgotten, and is empty while none is."""
        hashes = sorted(each for name in self.entity_columns for each in self._hashes[name])
        return hashlib.sha256("".join(hashes).encode()).hexdigest()[:32] if hashes else ""

    def add(self, column: str, values: Iterable[str], of_reports: bool = False) -> None:
        """They are on disk when this returns."""
        name = _OF_REPORTS * of_reports + column
        if new := {self._hash(name, value) for value in values} - self._hashes.get(name, set()):
            lines = [f"{_KEY} {self._hash(_KEY, '')}", *(f"{name} {each}" for each in sorted(new))]
            add_lines(self.path, lines)
            self.refresh()

    def among(self, column: str, values: Iterable[str | None]) -> set[str]:
        hashes = self._hashes.get(column)
        return {v for v in values if v and self._hash(column, v) in hashes} if hashes else set()

    def holds(self, row: Mapping[str, Any]) -> bool:
        """Whether a payment, by its stored names, is erased or belongs to a forgotten entity."""
        return any(self.among(name, [row.get(name)]) for name in self._hashes)

    def found_in(self, column: str, values: pa.Array) -> pa.Array:
        distinct = values.unique().to_pylist() if column in self._hashes else ()
        return pc.is_in(values, pa.array(self.among(column, distinct), pa.string()))

    def rows_in(self, lines: pa.RecordBatch, are_reports: bool) -> pa.Array:
        is_found = pa.repeat(False, len(lines))
        for name in self._hashes:
            column = name.removeprefix(_OF_REPORTS) if are_reports else name
            if column in lines.schema.names:
                is_found = pc.or_(is_found, self.found_in(name, lines[column]))
        return is_found

    def _hash(self, column: str, value: str) -> str:
        """Unlike any stored hash, so the register cannot be joined to an old copy of the tables."""
        return self._guard.digest(f"forgotten {column} {value}")[:32]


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
