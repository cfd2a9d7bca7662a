"""Applies the rules to payments at checkout, as `macros/rules.sql` does to those of a build."""

import json
import math
import threading
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, NamedTuple

import duckdb
import pyarrow as pa
from pyarrow import parquet

from fraudhouse.alerts.list_snapshots import FOLDER, REPLAY_SECONDS, added_by_analysts
from fraudhouse.alerts.rules import Input, checked_rules, is_met, names_read, readable_columns
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings import Settings
from fraudhouse.settings.alerts import Rule
from fraudhouse.settings.sources import DAY
from fraudhouse.stores import ListEntry, ReviewStore

Payment = Mapping[str, Any]
_STORED_AS = {"attempted_amount": "amount", "occurred_at": "occurred_second"}


class Ruling(NamedTuple):
    decision: Literal["approve", "review", "decline"]
    #: The names of the rules that the payment met, in the order of the settings.
    rules: list[str]


class RuleBook:
    """The rules, lists and known frauds of one published build. Any thread may call it."""

    def __init__(
        self,
        settings: Settings,
        key: bytes | None,
        published: duckdb.DuckDBPyConnection,
        folder: Path,
    ) -> None:
        self.decline_above = settings.decline_above
        self.rules = [rule for rule in checked_rules(settings, CardGuard(key)) if not rule.trial]
        readable = readable_columns(settings)
        self._inputs = {name: readable[name] for name in names_read(self.rules)}
        self._lists = {
            name: _List(name, settings.lists[name].entity, published, folder)
            for name, each in self._inputs.items()
            if each.origin == "lists"
        }
        counted = [each.column for each in self._inputs.values() if each.origin == "frauds"]
        self._frauds = _KnownFrauds(counted, published)
        self._store, self._store_position = ReviewStore(folder), 0
        self._engine = _prepared(self.rules, self._inputs) if self.rules else None
        self._lock = threading.Lock()

    def decide(self, payments: Sequence[Payment]) -> list[Ruling]:
        """A payment has its stored columns, its scores, and each feature as `feature_<name>`."""
        met = zip(payments, self._rules_met(payments), strict=True)
        return [self._ruling(payment, rules) for payment, rules in met]

    def add_label(self, payment: Payment, is_fraud: bool, known_second: int) -> None:
        """A label that arrived after the build. One that changes nothing may be repeated."""
        if payment.get("status") != "refund":
            with self._lock:
                self._frauds.add(payment, is_fraud, max(known_second, _second(payment)))

    def _ruling(self, payment: Payment, met: list[Rule]) -> Ruling:
        if payment.get("status") == "refund":
            return Ruling("approve", [])
        met = [r for r in met if not r.since or _second(payment) >= _first_second(r.since)]
        names, actions = [rule.name for rule in met], {rule.action for rule in met}
        if "never" in actions:
            return Ruling("approve", names)
        probability = payment.get("fraud_probability") or 0
        if "decline" in actions or probability > (self.decline_above or 1):
            return Ruling("decline", names)
        return Ruling("review" if actions or payment.get("is_alert") else "approve", names)

    def _rules_met(self, payments: Sequence[Payment]) -> list[list[Rule]]:
        if self._engine is None or not payments:
            return [[] for _ in payments]
        with self._lock:
            self._follow_analysts()
            rows = [
                {f"c{at}": self._read(name, payment) for at, name in enumerate(self._inputs)}
                for payment in payments
            ]
            found = self._engine.execute(f"execute met({quoted_text(json.dumps(rows))})").fetchall()
        return [[rule for rule, met in zip(self.rules, row, strict=True) if met] for row in found]

    def _read(self, name: str, payment: Payment) -> Any:
        origin, column, *_ = self._inputs[name]
        value = payment.get(_STORED_AS.get(column, column))
        if origin == "lists":
            return value is not None and self._lists[name].holds(value, _second(payment))
        if origin == "frauds":
            return None if value is None else self._frauds.count(column, value, _second(payment))
        if value is None or isinstance(value, str | bool | int):
            return value
        if column == "is_alert":
            return bool(value)
        return float(value) if math.isfinite(value) else None

    def _follow_analysts(self) -> None:
        if not self._lists or (position := self._store.position()) == self._store_position:
            return
        seen = self._store_position
        if position < seen or self._store.read(ListEntry, since=seen, limit=1):
            listed = self._store.listed()
            for name, each in self._lists.items():
                each.added = added_by_analysts(listed, name, each.entity)
        self._store_position = position


def _second(payment: Payment) -> int:
    return int(payment.get("occurred_second") or 0)


def _first_second(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY


def _prepared(rules: list[Rule], inputs: Mapping[str, Input]) -> duckdb.DuckDBPyConnection:
    """Planning a query takes several times as long as running it on a few rows."""
    engine = duckdb.connect(config={"threads": 1, "temp_directory": ""})
    engine.execute("set timezone = 'UTC'; set enable_external_access = false")
    given, columns = {"none": "boolean"}, ["1"]
    for at, (name, each) in enumerate(inputs.items()):
        given[f"c{at}"] = {"string": "varchar", "boolean": "boolean"}.get(each.type, "double")
        value = f"payment.c{at}"
        if each.type == "timestamp":
            value = f"make_timestamp(cast({value} as bigint) * 1000000)"
        columns.append(f"try_cast({value} as {each.type}) as {quoted_name(name)}")
    payments = (
        f"select unnest(from_json($1::varchar, {quoted_text(json.dumps([given]))})) as payment"
    )
    engine.execute(
        f"prepare met as select {', '.join(map(is_met, rules))}"
        f" from (select {', '.join(columns)} from ({payments}))"
    )
    return engine


class _List:
    def __init__(
        self, name: str, entity: str, published: duckdb.DuckDBPyConnection, folder: Path
    ) -> None:
        self.entity = entity
        #: The analysts' values, each with the second at which it was added.
        self.added: dict[str, int] = {}
        found = published.execute(
            "select snapshot from lists where list_name = ? and entity = ? and origin = 'files'",
            [name, entity],
        ).fetchall()
        if not found or not (path := folder / FOLDER / found[0][0]).is_file():
            raise FraudhouseError(f"The list {name} has not been built. Run `fraudhouse build`.")
        columns = parquet.read_table(path).columns
        self._values, self._starts, self._ends = (each.combine_chunks() for each in columns)

    def holds(self, value: str, second: int) -> bool:
        if value in self.added and not 0 < self.added[value] - second <= REPLAY_SECONDS:
            return True
        at = bisect_left(self._values, value, key=pa.StringScalar.as_py)
        while at < len(self._values) and self._values[at].as_py() == value:
            starts, ends = self._starts[at].as_py(), self._ends[at].as_py()
            if (starts is None or starts <= second) and (ends is None or second < ends):
                return True
            at += 1
        return False


class _KnownFrauds:
    """For each entity, the sorted seconds at which a fraud became known, or was withdrawn."""

    def __init__(self, columns: list[str], published: duckdb.DuckDBPyConnection) -> None:
        self._columns = columns
        self._seconds: dict[tuple[str, str, bool], list[int]] = defaultdict(list)
        #: What each transaction was last said to be, and when.
        self._latest: dict[str, tuple[bool, int]] = {}
        if not columns:
            return
        frauds = published.sql(
            f"select transaction_id, {', '.join(columns)}, epoch(known_at)::bigint as known,"
            " epoch(withdrawn_at)::bigint as withdrawn from known_frauds order by known"
        )
        for fraud in frauds.to_arrow_table().to_pylist():
            self.add(fraud, True, fraud["known"])
            if fraud["withdrawn"] is not None:
                self.add(fraud, False, fraud["withdrawn"])

    def add(self, payment: Payment, is_fraud: bool, second: int) -> None:
        was_fraud, since = self._latest.get(payment["transaction_id"], (False, second))
        if not self._columns or is_fraud == was_fraud or second < since:
            return
        self._latest[payment["transaction_id"]] = is_fraud, second
        for column in self._columns:
            if (value := payment.get(column)) is not None:
                insort(self._seconds[column, value, is_fraud], second)

    def count(self, column: str, value: str, second: int) -> int:
        known, withdrawn = (self._seconds.get((column, value, each), ()) for each in (True, False))
        return bisect_left(known, second) - bisect_left(withdrawn, second)
