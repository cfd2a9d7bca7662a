"""A SQLite file to which entries are only added, by one program, while others read it.

An entry's position is the microsecond at which it was written, made to rise strictly through the
whole file. So a reader's position still holds after the file was deleted or restored.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_origin

from fraudhouse.errors import FraudhouseError

#: Goes up when a release stores entries in a way that the releases before it would misread.
FORMAT_VERSION = 1
END = 2**63 - 1
_BUSY_SECONDS = 30
_LOG_BYTES = 16 * 2**20
to_json = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(kw_only=True)
class Entry:
    table: ClassVar[str]
    #: Set by the store.
    position: int = field(default=0, compare=False)

    @classmethod
    @cache
    def columns(cls) -> dict[str, Any]:
        """The type of each field, starting with `position`."""
        return {each.name: get_origin(each.type) or each.type for each in fields(cls)}

    @property
    def recorded_second(self) -> int:
        return self.position // 10**6

    @property
    def recorded_at(self) -> datetime:
        return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=self.position)


E = TypeVar("E", bound=Entry)


class StoreError(FraudhouseError):
    """The store cannot be read or written. Nothing of the failed write is in it."""


class Journal:
    """Any thread may call it. The file is made by the first write, and reads as empty before."""

    file_name: ClassVar[str]
    kinds: ClassVar[tuple[type[Entry], ...]]
    #: Indexes and tables besides those of `kinds`.
    more_schema: ClassVar[tuple[str, ...]] = ()

    def __init__(self, warehouse_folder: Path) -> None:
        self.path = warehouse_folder / self.file_name
        self._local = threading.local()
        self._write_lock = threading.Lock()
        newest = " union all ".join(f"select max(position) p from {k.table}" for k in self.kinds)
        self._newest = f"select coalesce(max(p), 0) from ({newest})"

    def position(self) -> int:
        """The newest entry's, or 0. Given as `until`, it makes several reads see one moment."""
        return max((newest for (newest,) in self.query(self._newest)), default=0)

    def holds(self, position: int) -> bool:
        """False for an entry that was lost, because the file was deleted or restored."""
        return any(
            self.query(f"select 1 from {table} where position = ?", position)
            for table in (*(kind.table for kind in self.kinds), "removed")
        )

    def read(self, kind: type[E], since: int = 0, until: int = END, limit: int = -1) -> list[E]:
        """The entries after `since`, up to and with `until`, oldest first."""
        where = "position > ? and position <= ? order by position limit ?"
        return self._select(kind, where, since, until, limit)

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._plain_errors():
            connection = self._connection()
            return connection.execute(sql, values).fetchall() if connection else []

    def remove(
        self,
        positions: Mapping[type[Entry], Sequence[int]],
        texts: Sequence[tuple[type[Entry], str, int, str]] = (),
    ) -> None:
        """Takes entries out for good, and gives a column of others a new text by their position."""
        with self._writing() as connection:
            for kind, column, position, text in texts:
                update = f"update {kind.table} set {column} = ? where position = ?"
                connection.execute(update, (text, position))
            for kind, own in positions.items():
                rows = [(position,) for position in own]
                connection.executemany(f"delete from {kind.table} where position = ?", rows)
                # A build may have loaded up to one of them, and must not take the store for lost.
                connection.executemany("insert or ignore into removed values (?)", rows)
        # `secure_delete` misses the copies that moving an entry between pages has left.
        self.query("vacuum")
        [(is_busy, _, _)] = self.query("pragma wal_checkpoint(truncate)")
        if is_busy:
            raise StoreError(
                f"A program keeps a transaction open on {self.path}, so its log still holds erased"
                " entries. Close that program, and build again."
            )

    def close(self) -> None:
        """Closes this thread's connection. A later call opens another."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    def _select(self, kind: type[E], where: str, *values: Any) -> list[E]:
        columns = kind.columns()
        rows = self.query(f"select {', '.join(columns)} from {kind.table} where {where}", *values)
        return [
            kind(**{n: _DECODERS[t](v) if t in _DECODERS else v for (n, t), v in pairs})
            for pairs in (zip(columns.items(), row, strict=True) for row in rows)
        ]

    def _about(self, kind: type[E], transaction_ids: Sequence[str]) -> list[E]:
        where = "transaction_id in (select value from json_each(?)) order by position"
        return self._select(kind, where, to_json(list(transaction_ids)))

    def _add(self, entries: Sequence[Entry]) -> None:
        with self._writing() as connection:
            self._insert(connection, entries)

    def _insert(self, connection: sqlite3.Connection, entries: Sequence[Entry]) -> None:
        [(newest,)] = connection.execute(self._newest).fetchall()
        for position, entry in enumerate(entries, max(newest + 1, time.time_ns() // 1000)):
            entry.position = position
            columns = entry.columns()
            connection.execute(
                f"insert into {entry.table} values ({','.join('?' * len(columns))})",
                [
                    to_json(getattr(entry, name)) if of in (dict, list) else getattr(entry, name)
                    for name, of in columns.items()
                ],
            )

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on disk when the block ends."""
        with self._write_lock, self._plain_errors():
            connection = self._connection() or self._create()
            with connection:
                connection.execute("begin immediate")
                yield connection

    def _connection(self) -> sqlite3.Connection | None:
        """Follows the path, or a write to a file that was deleted or replaced would be lost."""
        try:
            inode = self.path.stat().st_ino
        except FileNotFoundError:
            self.close()
            return None
        if getattr(self._local, "connection", None) is None or self._local.inode != inode:
            self.close()
            connection = self._connect()
            [(version,)] = connection.execute("pragma user_version").fetchall()
            if version != FORMAT_VERSION:
                connection.close()
                if not version:  # Its writer is still making it.
                    return None
                raise StoreError(
                    f"{self.path} has format {version}, and this fraudhouse reads format"
                    f" {FORMAT_VERSION}. Nothing was changed. Upgrade fraudhouse."
                )
            self._local.connection, self._local.inode = connection, inode
        return self._local.connection

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, _BUSY_SECONDS, isolation_level=None, uri=True)
        connection.executescript(
            "pragma synchronous = full; pragma secure_delete = on;"
            f" pragma journal_size_limit = {_LOG_BYTES}"
        )
        return connection

    def _create(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its log the mode of the file.
            self.path.touch(0o600, exist_ok=False)
        tables = [
            f"table if not exists {kind.table} ({', '.join(kind.columns())})".replace(
                "(position", "(position integer primary key"
            )
            for kind in self.kinds
        ]
        tables.append("table if not exists removed (position integer primary key)")
        connection = self._connect()
        connection.executescript(
            "pragma journal_mode = wal; begin immediate;"
            + "".join(f"create {each};" for each in (*tables, *self.more_schema))
            + f"pragma user_version = {FORMAT_VERSION}; commit"
        )
        self._local.connection, self._local.inode = connection, self.path.stat().st_ino
        return connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(
                f"Cannot use {self.path}: {error}. Check that its disk has room and that this user"
                " owns it. If it is damaged, restore it from a backup, or move it away."
            ) from None


_DECODERS: Mapping[Any, Any] = {dict: json.loads, list: json.loads, bool: bool}
