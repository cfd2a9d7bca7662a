"""Turns the bodies of requests into typed rows, by the very conversion that a file's rows take.

A file is judged as a whole. A request is judged alone and by what the files have settled, so the
others in its batch change nothing about it.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.batches import safe_columns
from fraudhouse.load.cards import SettledGuard
from fraudhouse.load.chunks import PROBLEM, Columns, plain_name
from fraudhouse.load.continuity import continue_from
from fraudhouse.load.conversion import SKIPPED, Conversion, RefusedValue
from fraudhouse.load.expressions import Expression
from fraudhouse.load.fields import OUTCOME, STORED, Field, possible_fields
from fraudhouse.load.keys import read_key
from fraudhouse.load.layouts import TRANSACTIONS, Layout, transaction_layout
from fraudhouse.load.ledger import Memory
from fraudhouse.load.readers import JsonRecords
from fraudhouse.load.times import DAY, read_times
from fraudhouse.load.withheld import SettledWithheld
from fraudhouse.quoting import quoted_name
from fraudhouse.settings import Settings

#: A typed row, by the names of the stored columns.
Payment = dict[str, Any]
#: A body's texts, by the names that the settings give its columns.
_Cells = dict[str, str | None]


@dataclass(frozen=True)
class BadRequest:
    #: By the user's own name. None where the whole body is at fault.
    field: str | None
    #: A sentence that may show the shape of a value, and never the value.
    cause: str


@dataclass(frozen=True)
class Skipped:
    """No payment attempt, by `where` or by its status. A build would not load it either."""

    transaction_id: str | None


class RequestReader:
    """Made once for each build. `memory` is what that build's latest load carried, as JSON."""

    def __init__(self, settings: Settings, project_dir: Path, memory: str | None) -> None:
        stored = Memory(**json.loads(memory)) if memory else None
        self._guard = SettledGuard(read_key(project_dir), stored.references if stored else {})
        self._memory, identity = continue_from(stored, settings, self._guard)
        self._withheld = SettledWithheld(
            self._memory.secrets.get(TRANSACTIONS, {}), self._memory.cleared
        )
        self._settings = settings
        self._records = JsonRecords(settings.transactions.decimal_mark)
        self._stored = [f.name for f in possible_fields(settings) if f.kind in STORED]

        whole = transaction_layout(settings, identity)
        attempt = [field for field in whole.fields if field.kind not in (*OUTCOME, "status")]
        status, early = whole.of_kinds("status"), whole.inputs_of(attempt)
        late = [name for name in whole.inputs_of(whole.fields) if name not in early]
        self._status_columns = [name for name in whole.inputs_of(status) if name in late]
        self._without_status = replace(whole, fields=attempt, where=_lenient(settings, late))
        self._with_status = replace(self._without_status, fields=attempt + status)
        self._ids_alone = replace(whole, fields=whole.of_kinds("id"), identity=[], where=None)

        filtered = whole.where.inputs if whole.where else []
        # Without an id, a later file can name the payment only by all of its values.
        needed = whole.inputs_of([*whole.of_kinds("id", "time", "amount"), *whole.identity])
        needed += [name for name in filtered if name not in late]
        #: The fields that a body may have, and whether it must. Any other is ignored.
        self.columns = {n: n in needed for n in [*early, *self._status_columns, *filtered]}
        self._keys_of = lru_cache(256)(self._find_keys)

    def read(
        self, bodies: Sequence[bytes | Mapping[str, Any]]
    ) -> list[Payment | BadRequest | Skipped]:
        """One result for each body. Bytes are best, as their numbers keep every digit."""
        results: list[Any] = [self._cells(body) for body in bodies]
        groups: dict[bool, list[int]] = {}
        for place, cells in enumerate(results):
            if isinstance(cells, dict):
                # An expression would make a status of nothing, and `*` would give it a meaning.
                has_status = not self._status_columns or any(map(cells.get, self._status_columns))
                groups.setdefault(has_status, []).append(place)
        for has_status, places in groups.items():
            layout = self._with_status if has_status else self._without_status
            typed = self._typed(layout, [results[place] for place in places])
            for place, result in zip(places, typed, strict=True):
                results[place] = result
        return results

    def transaction_ids(self, given: Sequence[str | int]) -> list[str | None]:
        """Each as it is stored, whether it is the caller's own or an answer's. None if no id."""
        if not self._settings.id:
            return [text if _is_derived_id(text := str(each)) else None for each in given]
        name = self._ids_alone.fields[0].columns[0]
        layout = replace(self._ids_alone, expressions={})
        rows: list[_Cells] = [{name: str(each)} for each in given]
        return [
            text if _is_hash(text := str(each)) else _id_of(typed)
            for each, typed in zip(given, self._typed(layout, rows) if rows else [], strict=True)
        ]

    def second(self, given: str | float) -> int | None:
        """A time that is written as the transactions' are, or in ISO 8601. None if it is none."""
        mark = self._settings.transactions.decimal_mark
        text = given if isinstance(given, str) else str(given).replace(".", mark)
        column = [pa.array([text.encode(errors="replace").decode()], pa.string())]
        iso = self._settings.model_copy(update={"time_format": None})
        seconds = (read_times(column, form, mark)[0].as_py() for form in (self._settings, iso))
        return next((second for second in seconds if second is not None), None)

    def _cells(self, body: bytes | Mapping[str, Any]) -> _Cells | BadRequest:
        try:
            text = body.decode("utf-8-sig") if isinstance(body, bytes) else json.dumps(body)
        except UnicodeError:
            return BadRequest(None, "The body is not UTF-8 text.")
        if (record := self._records.read(text)) is None:
            return BadRequest(None, "The body is not a JSON object.")
        keys = self._keys_of(tuple(record))
        if isinstance(keys, BadRequest):
            return keys
        return {name: record.get(keys[name]) if name in keys else None for name in self.columns}

    def _find_keys(self, keys: tuple[str, ...]) -> dict[str, str] | BadRequest:
        try:
            places = Columns(list(self.columns), optional=self.columns).positions(keys)
        except FraudhouseError as error:
            twice = (name for name in self.columns if f"named {name!r}" in str(error))
            if name := next(twice, None):
                return BadRequest(name, f"Two fields are named like {name}. Send one.")
            return BadRequest(None, "The body has too many fields.")
        # Its parts have no role, so a card that is sent as an object would pass for no card.
        parents = {plain_name(key.partition(".")[0]) for key in keys if "." in key}
        parents -= {plain_name(name.partition(".")[0]) for name in self.columns if "." in name}
        for name, is_required in self.columns.items():
            if name not in places and plain_name(name) in parents:
                return BadRequest(name, f"{name} is an object. Send one text or number, or null.")
            if is_required and name not in places:
                return BadRequest(name, f"The field {name} is missing.")
        return {name: keys[place] for name, place in places.items()}

    def _typed(self, layout: Layout, rows: list[_Cells]) -> list[Payment | BadRequest | Skipped]:
        try:
            columns = [pa.array([row[name] for row in rows], pa.string()) for name in rows[0]]
            batch = pa.Table.from_arrays(
                [*columns, pa.nulls(len(rows), pa.string())], [*rows[0], PROBLEM]
            )
            conversion = Conversion(batch, layout, self._guard, self._withheld)
            typed = {name: each.to_pylist() for name, each in safe_columns(conversion).items()}
            self._refuse_another_currency(conversion)
        except (FraudhouseError, UnicodeError) as error:
            if half := len(rows) // 2:
                return self._typed(layout, rows[:half]) + self._typed(layout, rows[half:])
            return [self._refusal(error, rows[0])]
        return [
            self._result(layout, dict(zip(typed, values, strict=True)))
            for values in zip(*typed.values(), strict=True)
        ]

    def _refuse_another_currency(self, conversion: Conversion) -> None:
        sign, usual = conversion.currency_sign, self._memory.currency_sign
        if sign and usual and sign != usual:
            name = str(self._settings.amount)
            raise RefusedValue(f"{name} is in {sign}, and all other amounts are in {usual}.", 0)

    def _result(self, layout: Layout, row: dict[str, Any]) -> Payment | BadRequest | Skipped:
        if row["fault"] == SKIPPED:
            return Skipped(row.get("transaction_id"))
        if row["fault"]:
            return BadRequest(self._field_in(row["problem"]), f"{row['problem']}.")
        second = row.get("occurred_second", 0)
        if self._settings.time_unit != "order" and second >= time.time() + DAY:
            name = "+".join(self._settings.time)
            return BadRequest(self._field_in(name + " "), f"{name} is in the future.")
        payment = {
            # In a file, identical rows are told apart by their rank. Here they are one payment.
            "transaction_id": row.get("transaction_id") or f"{row['row_key']}-1",
            "occurred_second": second,
            **{name: row.get(name) for name in self._stored},
        }
        if payment["amount"] is not None:
            payment["amount"] = round(payment["amount"], 4)
        if not (self._settings.status and layout is self._with_status):
            payment["status"] = None
        return payment

    def _refusal(self, error: Exception, cells: _Cells) -> BadRequest:
        if isinstance(error, UnicodeError):
            name = next(n for n, text in cells.items() if text and _has_surrogate(text))
            return BadRequest(name, f"{name} is not valid Unicode.")
        return BadRequest(self._field_in(str(error)), str(error))

    def _field_in(self, message: str) -> str | None:
        """The field of the body that a message of the conversion starts by naming."""
        layout = self._with_status
        starts = {f"{'+'.join(field.columns)} ": field.columns for field in layout.fields}
        starts |= {f"{name} ": [name] for field in layout.fields for name in field.columns}
        starts |= {f"Setting `expressions.{name}`": [name] for name in layout.expressions}
        starts["Setting `where`"] = layout.where.inputs if layout.where else []
        start = max(filter(message.startswith, starts), key=len, default="")
        return next(iter(layout.inputs_of([Field("", "kept", starts.get(start, []))])), None)


def _lenient(settings: Settings, late: list[str]) -> Expression | None:
    """`where`, which a payment must not fail for want of what is only known afterwards."""
    if not settings.where:
        return None
    read = {name.lower() for name in Expression("where", settings.where, setting="").inputs}
    unknown = "".join(f" or {quoted_name(name)} is null" for name in late if name.lower() in read)
    return Expression("where", f"(\n{settings.where}\n){unknown}", setting="")


def _id_of(result: Payment | BadRequest | Skipped) -> str | None:
    return result["transaction_id"] if isinstance(result, dict) else None


def _is_hash(text: str) -> bool:
    return bool(re.fullmatch(r"(?=.*[a-f])[0-9a-f]{64}", text))


def _is_derived_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{24}-[0-9]{1,9}", text))


def _has_surrogate(text: str) -> bool:
    return bool(re.search("[\ud800-\udfff]", text))
