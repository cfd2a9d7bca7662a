"""The recent payments, as `fh_window` shows them to features and to the graph."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fraudhouse.features.columns import RAW, stored_as
from fraudhouse.features.measures import Term
from fraudhouse.load.fields import STORED, STORED_AMOUNT, possible_fields
from fraudhouse.online.formulas import Formulas, Row
from fraudhouse.online.keys import converted, each_converted
from fraudhouse.settings import Settings
from fraudhouse.settings.sources import slug

#: A payment by the names of its stored columns. What is absent is null.
Payment = Mapping[str, Any]
AMOUNT_UNIT = 10**STORED_AMOUNT.scale


class Source(NamedTuple):
    """How a column of the window follows from a stored one."""

    stored: str
    type: pa.DataType
    convert: Callable[[Any], Any] | None = None


class Payments:
    """Those given at the start are numbered by time, and the rest as they come."""

    def __init__(self, stored: pa.Table, settings: Settings, terms: Sequence[Term]) -> None:
        """`stored` is in order of time and id, and `terms` are the features."""
        read = {name for term in terms for name in term.all_columns()}
        always = ["occurred_second", "amount", "spend", "status", "currency"]
        always += [f"{entity}_key" for entity in settings.entities]
        always += [f"{RAW}{entity}_id" for entity in settings.entities]
        always += [f"num_{slug(name)}" for name in settings.numeric]
        always += [f"cat_{slug(name)}" for name in settings.categorical]
        self._sources = {name: _source(name, stored.schema) for name in (*always, *sorted(read))}
        self.types = {name: source.type for name, source in self._sources.items()}
        self.first = pa.table({name: _column(stored, how) for name, how in self._sources.items()})
        # A computed part of a found key is one more column, named by its SQL.
        parts = {part.sql for term in terms for each in term.measures for part in each.key_parts}
        computed = sorted(parts - set(self.types))
        self._key_parts = Formulas(computed, self.types)
        for sql, column in zip(computed, self._key_parts.of_table(self.first), strict=True):
            self.first, self.types[sql] = self.first.append_column(sql, column), column.type
        #: Where each column is in a row.
        self.places = {name: place for place, name in enumerate(self.types)}
        self._first_ids = stored["transaction_id"].combine_chunks()
        hashes = each_converted(self._first_ids, hash, pa.int64()).to_numpy()
        self._by_hash = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._by_hash].data
        self._first_count = len(stored)
        self._later_ids: list[str] = []
        self._later_numbers: dict[str, int] = {}
        self._later_rows: dict[int, Row] = {}

    def __len__(self) -> int:
        return self._first_count + len(self._later_ids)

    def rows_of(self, payments: Iterable[Payment]) -> list[Row]:
        sources = self._sources.values()
        rows = [
            tuple(convert(get(name)) if convert else get(name) for name, _, convert in sources)
            for get in (payment.get for payment in payments)
        ]
        parts = self._key_parts.of_rows(rows)
        return [(*row, *its_parts) for row, its_parts in zip(rows, parts, strict=True)]

    def add(self, transaction_id: str, row: Row) -> int:
        number = self._later_numbers[transaction_id] = len(self)
        self._later_ids.append(transaction_id)
        self._later_rows[number] = row
        return number

    def with_status(self, number: int, status: str) -> Row:
        row = list(self.row(number))
        row[self.places["status"]] = status
        self._later_rows[number] = tuple(row)
        return row

    def number_of(self, transaction_id: str) -> int | None:
        sought = hash(transaction_id)
        index = bisect_left(self._hashes, sought)
        while index < self._first_count and self._hashes[index] == sought:
            if self.id_of(number := int(self._by_hash[index])) == transaction_id:
                return number
            index += 1
        return self._later_numbers.get(transaction_id)

    def id_of(self, number: int) -> str:
        if number < self._first_count:
            return self._first_ids[number].as_py()
        return self._later_ids[number - self._first_count]

    def row(self, number: int) -> Row:
        return self._later_rows.get(number) or [each[number].as_py() for each in self.first.columns]

    def value(self, name: str, number: int) -> Any:
        row = self._later_rows.get(number)
        return row[self.places[name]] if row else self.first[name][number].as_py()

    def values(self, name: str, numbers: np.ndarray) -> list[Any]:
        is_first = numbers < self._first_count
        first = iter(self.first[name].take(numbers[is_first]).to_pylist())
        pairs = zip(numbers.tolist(), is_first.tolist(), strict=True)
        return [next(first) if among else self.value(name, number) for number, among in pairs]

    def stored(self, number: int) -> Payment:
        """What is kept of a payment under the names of its stored columns, but for its amount."""
        row = self.row(number)
        kept = {name: row[self.places[name]] for name in ("occurred_second", "status", "currency")}
        raw = {stored_as(name): row[at] for name, at in self.places.items() if name.startswith(RAW)}
        return {"transaction_id": self.id_of(number), **kept, **raw}


def stored_schema(settings: Settings) -> pa.Schema:
    """What is kept of a payment, with the amount and the status of its attempt."""
    kinds = {"id", "time", *STORED} - {"score", "last_four"}
    return pa.schema({f.name: f.type for f in possible_fields(settings) if f.kind in kinds})


def _source(name: str, stored: pa.Schema) -> Source:
    """Mirrors the select list of `fh_window`."""
    column = stored_as(name)
    if name == "occurred_second":
        return Source(column, pa.int64(), lambda second: second or 0)
    if column == "occurred_at":
        return Source("occurred_second", pa.timestamp("us"), lambda second: second * 1_000_000)
    if name == "amount":
        return Source(column, STORED_AMOUNT, _unless_null(_in_units))
    if name == "spend":
        return Source(column, STORED_AMOUNT, lambda amount: max(_in_units(amount or 0), 0))
    if name == "status":
        return Source(column, pa.string(), lambda status: status or "approved")
    if name.startswith("num_"):
        return Source(column, pa.float32(), _unless_null(lambda value: float(np.float32(value))))
    if name.startswith("cat_") or name == "currency_code":
        return Source(column, pa.int64(), _unless_null(_stable_code))
    if column != name.removeprefix(RAW):
        return Source(column, pa.int64(), _unless_null(hash))
    return Source(column, stored.field(column).type)


def _column(stored: pa.Table, source: Source) -> pa.Array:
    column = stored[source.stored].combine_chunks()
    is_text = source.type == pa.string()
    if source.convert and (column.type != source.type or is_text):
        column = converted(column, source.convert, source.type if is_text else pa.int64())
    return column.dictionary_encode() if is_text else column


def _unless_null(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else convert(value)


def _in_units(amount: float) -> int:
    return round(amount * AMOUNT_UNIT)


def _stable_code(text: str) -> int:
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest()[:4])
