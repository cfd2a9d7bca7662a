"""Erases from the servers' stores, while the servers go on using them."""

import json
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.erase.gone import Gone
from fraudhouse.erase.mentions import Mentions
from fraudhouse.load.forgotten import ID, Forgotten
from fraudhouse.stores import Decision, ListEntry, ReviewStore, ServeStore, Verdict
from fraudhouse.stores.journal import Entry, Journal, to_json


class ServerStores:
    def __init__(self, folder: Path) -> None:
        self.serve, self.review = ServeStore(folder), ReviewStore(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.serve.close()
        self.review.close()

    def payments_with(self, column: str) -> list[tuple[str, str | None, int | None]]:
        """Each served payment's id, with its value in a stored column, and its second."""
        sql = f"select {ID}, json_extract(payment, ?), json_extract(payment, ?) from decisions"
        return self.serve.query(sql, f"$.{column}", "$.occurred_second")

    def payments_of(self, register: Forgotten) -> dict[str, int | None]:
        """The ids and seconds of the served payments that were forgotten with their entities."""
        return {
            transaction_id: second
            for column in register.entity_columns
            for transaction_id, value, second in self.payments_with(column)
            if register.holds({column: value, "occurred_second": second})
        }

    def erase(self, gone: Gone, register: Forgotten | None) -> None:
        """With a `register`, all that it holds goes too, and the files are written anew."""
        served = set(self.payments_of(register)) if register else set()
        for store in (self.serve, self.review):
            positions: dict[type[Entry], list[int]] = {
                kind: self._forgotten_entries(register)
                if kind is ListEntry
                else _entries_about(store, kind, gone, register, served)
                for kind in store.kinds
            }
            texts = [
                change
                for kind in store.kinds
                if gone.mentions
                for change in _changed_texts(store, kind, gone.mentions)
            ]
            if texts or any(positions.values()) or (register and store.position()):
                store.remove(positions, texts)

    def _forgotten_entries(self, register: Forgotten | None) -> list[int]:
        return [
            entry.position
            for entry in self.review.read(ListEntry)
            if register
            and register.unlisted(
                f"{entry.entity}_id",
                pa.array([entry.value]),
                pa.array([int(entry.recorded_at.timestamp())]),
            ).true_count
        ]


def _entries_about(
    store: Journal, kind: type[Entry], gone: Gone, register: Forgotten | None, served: set[str]
) -> list[int]:
    entries = store.query(f"select position, {ID} from {kind.table}")
    ids = pa.array([transaction_id for _, transaction_id in entries], pa.string())
    is_gone = pc.is_in(ids, gone.transactions.table[0].combine_chunks())
    is_gone = pc.or_(is_gone, register.found_in(ID, ids)) if register else is_gone
    found = served | set(ids.filter(is_gone).to_pylist())
    return [position for position, transaction_id in entries if transaction_id in found]


def _changed_texts(
    store: Journal, kind: type[Entry], mentions: Mentions
) -> list[tuple[type[Entry], str, int, str]]:
    column = {Decision: "reasons", Verdict: "note", ListEntry: "note"}.get(kind)
    if column is None:
        return []
    changes = []
    sql = f"select position, {column} from {kind.table} where {column} not in ('', '[]')"
    for position, text in store.query(sql):
        if kind is Decision:
            changed = to_json([mentions.remove(str(reason)) for reason in json.loads(text)])
        else:
            changed = mentions.remove(text)
        if changed != text:
            changes.append((kind, column, position, changed))
    return changes
