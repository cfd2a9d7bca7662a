"""What earlier runs loaded and withdrew, and so which files are new."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.layouts import TRANSACTIONS

#: A row's number is its load's, times this, plus its line.
LINES_PER_LOAD = 2**32
_HOLD = ("held_reason", "held_under")


@dataclass
class Load:
    load_id: int
    source: str
    path: str
    #: Changes with the file's name, size or time, and costs one `stat`.
    stamp: str
    content_hash: str
    #: The load with the same bytes. A copy is noted, but not read.
    copy_of: int | None = None
    #: The stored columns that a feed's reports are matched on.
    key_columns: str | None = None
    precedence: int | None = None
    #: The days read from the user's model, with their fingerprints, as JSON.
    model_days: str | None = None
    #: Which rows of a table in Postgres it has, and where that reading ended, as JSON.
    table_span: str | None = None
    table_window: str | None = None
    #: Why none of its rows can be loaded.
    held_reason: str | None = None
    #: The settings under which an earlier run's checks held it. The hold lasts while they do.
    held_under: str | None = None
    #: The user has said that the file is right, although it was held.
    is_accepted: bool = False
    #: It has loaded before, and is read again because the settings or the stored rows changed.
    is_reread: bool = False
    #: The stored columns that it has no values for, each between commas.
    absent_columns: str = ","
    currency_sign: str | None = None
    #: Its bytes are UTF-8 with more than ASCII, although the settings name another encoding.
    is_really_utf8: bool = False
    #: How far a server's store is loaded with it.
    store_position: int | None = None
    #: What may be lost, where it only notes that a store was deleted or restored.
    loss: str | None = None
    #: The run's last load carries its `Memory`, as JSON.
    memory: str | None = None


@dataclass
class Memory:
    """What must stay as it was for new rows to fit the stored ones."""

    definition: dict[str, Any] = field(default_factory=dict)
    identity: list[list[Any]] = field(default_factory=list)
    key_check: str | None = None
    references: dict[str, list[str]] = field(default_factory=dict)
    #: The columns of each source that hold secrets, with what they hold.
    secrets: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The transactions' columns that are named like a secret, and have shown other values.
    cleared: list[str] = field(default_factory=list)
    #: What the first amounts were written with, where no column names their currency.
    currency_sign: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))


class Ledger:
    """Made from the rows of `fh_stored_loads`, and from what this run is asked to do."""

    def __init__(
        self,
        loads: list[dict[str, Any]],
        request: Mapping[str, Any] | None = None,
        changed_columns: Mapping[str, str] | None = None,
        settings_digest: str = "",
    ) -> None:
        loads = sorted(loads, key=lambda load: load["load_id"])
        by_id = {load["load_id"]: load for load in loads}
        unload, accept = ((request or {}).get(action, []) for action in ("unload", "accept"))
        if unknown := {*unload, *accept} - set(by_id):
            raise FraudhouseError(f"There is no load {min(unknown)}. The table `loads` lists them.")
        self._positions = {
            load["source"]: load["store_position"] for load in loads if load.get("store_position")
        }
        for load_id in unload if (request or {}).get("allow_reload") else ():
            if by_id[load_id].get("store_position"):
                raise FraudhouseError(
                    f"Load {load_id} came from a server, so there is no file to read again."
                    " Unload it without --allow-reload."
                )
        withdrawn = {load_id for load_id, load in by_id.items() if load["may_reload"] is not None}
        self.is_withdrawing = any(load["is_withdrawn_now"] for load in loads)
        self.stored_rows = sum(load["rows_new"] for load in loads)
        #: How each changed: `new`, `repointed` or `reread`.
        self.changed_columns = changed_columns or {}
        self._last_id = max(by_id, default=0)
        self._accepted = {_content(by_id[load_id]) for load_id in accept}
        self._originals: dict[tuple[str, str], int] = {}
        self._held: dict[tuple[str, str], dict[str, Any]] = {}
        self._to_reread: set[tuple[str, str]] = set()
        for content, load in {
            _content(load): load for load in loads if not load["copy_of"]
        }.items():
            # A correction that came before an unload was not taken, and gets another try.
            may_retry = self.is_withdrawing and load["rows_conflicting"]
            if load["load_id"] in withdrawn:
                if not load["may_reload"]:
                    self._originals[content] = load["load_id"]
            elif load["held_reason"]:
                # History moves on, and in time it would hide what was wrong with the file.
                if load["held_under"] == settings_digest and content not in self._accepted:
                    self._held[content] = {name: load[name] for name in _HOLD}
            elif may_retry or (changed_columns and load["source"] == TRANSACTIONS):
                self._to_reread.add(content)
            else:
                self._originals[content] = load["load_id"]
        self._stamps = {load["stamp"] for load in loads if _content(load) in self._originals}
        self._model_days = [
            load["model_days"]
            for load in loads
            if load["model_days"]
            and (_content(load) in self._originals or _content(load) in self._to_reread)
            and not (self.is_withdrawing and load["rows_conflicting"])
        ]
        self._spans = {_content(load): load for load in loads if load.get("table_span")}
        self._windows = {x["source"]: x["last_window"] for x in loads if x.get("last_window")}
        #: The sources that have rows in the warehouse.
        self.sources = {
            load["source"]
            for load in loads
            if load["rows_read"] and load["load_id"] not in withdrawn
        }
        memories = [load["memory"] for load in loads if load["memory"]]
        self.memory = Memory(**json.loads(memories[-1])) if TRANSACTIONS in self.sources else None
        self.is_new = not loads

    def has_seen(self, stamp: str) -> bool:
        return stamp in self._stamps

    def store_position(self, source: str) -> int:
        """How far a server's store is loaded. A load that was withdrawn does not come again."""
        return self._positions.get(source, 0)

    def enter_store(self, source: str, name: str, content: str) -> Load:
        self._last_id += 1
        return Load(self._last_id, source, name, f"{source} {content}", content)

    def model_days(self) -> dict[str, str]:
        """The fingerprint that each day of the user's model had when it was last read."""
        return {day: mark for days in self._model_days for day, mark in json.loads(days).items()}

    def spans(self, source: str) -> list[dict[str, Any]]:
        """The latest load of each span of a table, in the order in which they first came."""
        return [load for load in self._spans.values() if load["source"] == source]

    def window(self, source: str) -> str | None:
        return self._windows.get(source)

    def enter_span(self, source: str, path: str) -> Load:
        """Two spans can have the same bounds, so each is known by its first load's number."""
        name = f"span {self._last_id + 1}"
        return self.enter(source, path, name, name)

    def enter_model(self, name: str, days: dict[str, str]) -> Load:
        self._last_id += 1
        listed = json.dumps(days, sort_keys=True)
        digest = hashlib.sha256(listed.encode()).hexdigest()
        load = Load(self._last_id, TRANSACTIONS, name, digest, digest, model_days=listed)
        content = TRANSACTIONS, digest
        return replace(load, is_accepted=content in self._accepted, **self._held.get(content, {}))

    def enter(self, source: str, path: str, stamp: str, content_hash: str) -> Load:
        self._last_id += 1
        content = source, content_hash
        original = self._originals.setdefault(content, self._last_id)
        return Load(
            *(self._last_id, source, path, stamp, content_hash),
            copy_of=original if original != self._last_id else None,
            is_accepted=content in self._accepted,
            is_reread=content in self._to_reread,
            **self._held.get(content, {}),
        )

    def forget(self, load: Load) -> None:
        """Takes back a load whose file turned out to be unfinished."""
        if not load.copy_of:
            self._originals.pop((load.source, load.content_hash), None)


def _content(load: dict[str, Any]) -> tuple[str, str]:
    return load["source"], load["content_hash"]
