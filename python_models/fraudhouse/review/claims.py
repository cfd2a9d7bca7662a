"""Who has which case. A claim lapses by itself, so a closed laptop holds nothing for long."""

import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

CLAIM_MINUTES = 30


class Claims:
    """The claims that stand, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        #: The name of who has each case.
        self.holders: dict[str, str] = dict(
            self._run("select transaction_id, name from claims where until > ?", [time.time()])
        )

    def of(self, name: str) -> list[str]:
        return [case for case, holder in self.holders.items() if holder == name]

    def of_others(self, name: str) -> dict[str, str]:
        return {case: holder for case, holder in self.holders.items() if holder != name}

    def take(self, transaction_id: str, name: str) -> None:
        self._run("delete from claims where until <= ?", [time.time()])
        until = time.time() + 60 * CLAIM_MINUTES
        self._run("replace into claims values (?, ?, ?)", [transaction_id, name, until])
        self.holders[transaction_id] = name

    def release(self, transaction_ids: Collection[str], name: str) -> None:
        for transaction_id in set(transaction_ids) & set(self.of(name)):
            self._run("delete from claims where transaction_id = ?", [transaction_id])
            del self.holders[transaction_id]


@contextmanager
def claims_in(warehouse_folder: Path, *, to_change: bool = False) -> Iterator[Claims]:
    """With `to_change`, nobody else can take or judge a case until the block ends."""
    path = warehouse_folder / "claims.sqlite"
    # Closing a file of SQLite's would drop this process's locks on it, so only a new one is opened.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    with closing(sqlite3.connect(path, 30, isolation_level=None)) as connection, connection:
        connection.executescript(
            "pragma secure_delete = on;"
            " create table if not exists claims (transaction_id text primary key, name, until)"
        )
        if to_change:
            connection.execute("begin immediate")
        yield Claims(connection)
