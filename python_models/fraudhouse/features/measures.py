"""Reduces a declaration to a formula over the row and a few plain measures of its history.

The result is data, and holds only SQL that every engine reads alike. `passes` arranges it for dbt.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from fraudhouse.features.columns import MONEY, Column
from fraudhouse.settings import Settings
from fraudhouse.settings.features import UNIT_SECONDS, Declaration

Function = Literal["count", "distinct", "sum", "min", "max", "stddev", "previous"]
_LABELS_THAT_COUNT = {"labels": "label_step = 1", "frauds": "is_fraud", "genuine": "not is_fraud"}
_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|(?P<comment>--[^\n]*|/\*.*?\*/)|"(?P<quoted>(?:[^"]|"")*)\""""
    r"|\b(?P<bare>[^\W\d]\w*)\b(?!\s*\()",
    re.DOTALL,
)


class CannotComputeError(Exception):
    """Says why. A built-in feature is then left out, and a user's is refused."""


@dataclass(frozen=True)
class Term:
    """SQL over columns of `fh_window` and the names of measures."""

    sql: str
    columns: frozenset[str] = frozenset()
    measures: tuple["Measure", ...] = ()
    #: A user wrote part of it, so it may fail on some row's values.
    may_fail: bool = False

    @classmethod
    def of(cls, column: Column) -> "Term":
        return cls(column.sql, frozenset([column.name]))

    @classmethod
    def joined(cls, sql: str, terms: Iterable["Term"]) -> "Term":
        terms = list(terms)
        return cls(
            sql,
            frozenset().union(*(term.columns for term in terms)),
            tuple(dict.fromkeys(measure for term in terms for measure in term.measures)),
            any(term.may_fail for term in terms),
        )

    def all_columns(self) -> set[str]:
        """Those that it reads of the row, and those that its measures read of earlier ones."""
        keys = (measure.key_columns for measure in self.measures)
        values = (measure.value.columns for measure in self.measures if measure.value)
        return set(self.columns).union(*keys, *values)

    def within(self, template: str, *others: "Term") -> "Term":
        terms = [self, *others]
        return Term.joined(template.format(*(term.sql for term in terms)), terms)


@dataclass(frozen=True)
class Measure:
    """A function of the values, other than null, of the earlier events that share the row's keys.

    An event is a payment, or a change of its label at the second when that became known. It counts
    if it lies 1 to `seconds` seconds before the row. A row that lacks a key has no measure.
    """

    function: Function
    #: Over the event's payment. None counts every event.
    value: Term | None
    keys: tuple[str, ...]
    in_same_currency: bool
    seconds: int
    is_of_labels: bool
    #: Leaves out the row's own day, and the day on which the window starts.
    whole_days: bool
    #: What its one key is made of, if that was found. Null is a value of a part like any other.
    key_parts: tuple[Term, ...] = ()

    @property
    def key_columns(self) -> frozenset[str]:
        return Term.joined("", self.key_parts).columns or frozenset(self.keys)

    @cached_property
    def value_name(self) -> str | None:
        if self.value is None:
            return None
        read = self.value.sql.rpartition("then ")[2].removesuffix(" end")
        if read == self.value.sql and read.isidentifier():
            return f"each_{read}"
        return f"{read if read.isidentifier() else 'events'}_{_digest(self.value.sql)}"

    @cached_property
    def group(self) -> str:
        """Measures of one group are computed in one pass over its events."""
        source = "days" if self.whole_days else "labels" if self.is_of_labels else "payments"
        return f"{source}_per_{'_and_'.join(self.keys)}"

    @cached_property
    def name(self) -> str:
        unit = max((u for u, s in UNIT_SECONDS.items() if not self.seconds % s), key="smhd".index)
        parts = [self.function, self.value_name, f"{self.seconds // UNIT_SECONDS[unit]}{unit}"]
        parts += ["in_currency"] * self.in_same_currency
        return f"{self.group}__{'_'.join(filter(None, parts))}"


def substituted(sql: str, term_of: Callable[[str], Term | None]) -> Term:
    """`sql` without its comments, and with a term in place of each name that has one."""
    found = []

    def substitute(token: re.Match[str]) -> str:
        name = token["bare"] or (token["quoted"] or "").replace('""', '"')
        if term := name and term_of(name.lower()):
            found.append(term)
            return term.sql
        return " " if token["comment"] else token[0]

    return Term.joined(_TOKEN.sub(substitute, sql).strip(), found)


def as_number(term: Term) -> Term:
    """How a formula reads another feature."""
    return term.within("cast({} as double)")


def aggregated(
    declared: Declaration,
    where: Term | None,
    columns: Mapping[str, Column | None],
    settings: Settings,
    whole_days: bool = False,
) -> Term:
    """A declared aggregate as a term. `where` is its condition, with the names put in."""
    per = [column_named(name, columns) for name in declared.per]
    of = column_named(declared.of, columns) if declared.of else None
    keys = {column.key or column.name for column in per} - {"currency"}
    _check(declared, of, keys, settings)
    is_of_labels = declared.over != "payments"
    is_money = any(column.name == "currency" for column in per) or bool(of and of.type == MONEY)
    conditions = [where.within("({})")] if where else []
    if settings.status and not is_of_labels and not (where and "status" in where.columns):
        conditions.append(Term("status <> 'refund'"))
    if of and of.name != "spend" and declared.aggregate in ("count", "since_first", "since_last"):
        conditions.append(Term(f"{of.key or of.sql} is not null", frozenset([of.key or of.name])))
    is_net = (declared.aggregate, declared.over) == ("count", "frauds")
    if is_of_labels and not is_net:
        conditions.append(Term(_LABELS_THAT_COUNT[declared.over]))

    def measure(function: Function, value: Term | None) -> Term:
        if conditions:
            value, met = value or Term("1"), " and ".join(term.sql for term in conditions)
            value = Term.joined(f"case when {met} then {value.sql} end", [value, *conditions])
        made = Measure(
            function,
            value,
            tuple(sorted(keys, key=lambda key: (key != "card_key", key))),
            is_money and bool(settings.currency),
            declared.window_seconds or settings.lookback_seconds,
            is_of_labels,
            whole_days,
            tuple(Term.of(part) for column in per for part in column.parts),
        )
        return Term(made.name, measures=(made,))

    second = Term("occurred_second", frozenset(["occurred_second"]))
    if is_net:  # A fraud that is withdrawn takes one away.
        return measure("sum", Term("fraud_step")).within("greatest(coalesce({}, 0), 0)")
    if declared.aggregate in ("since_first", "since_last"):
        end = measure("min" if declared.aggregate == "since_first" else "max", second)
        return second.within("{} - {}", end)
    if declared.aggregate == "count" or of is None:
        return measure("count", None)
    value = Term.of(of)
    match declared.aggregate:
        case "distinct":
            return measure("distinct", Term(of.key, frozenset([of.key])) if of.key else value)
        case "sum":
            return measure("sum", value).within("coalesce({}, 0)")
        case "mean":
            count = measure("count", None if of.name == "spend" else value)
            return as_number(measure("sum", value)).within("{} / nullif({}, 0)", count)
        case "min" | "max" | "stddev" | "previous" as function:
            return measure(function, value)
    raise AssertionError(declared.aggregate)


def column_named(name: str, columns: Mapping[str, Column | None]) -> Column:
    if column := columns.get(name.lower()):
        return column
    raise CannotComputeError(
        f"there is no column `{name}`. Features can read {', '.join(columns)}. Put text in single"
        " quotes, and list other columns under `keep`"
    )


def failing_safely(term: Term) -> Term:
    return replace(term, may_fail=True)


def _check(declared: Declaration, of: Column | None, keys: set[str], settings: Settings) -> None:
    if not settings.time:
        raise CannotComputeError("an aggregate needs a `time` role, to tell which rows are earlier")
    if (declared.window_seconds or 0) > settings.lookback_seconds:
        raise CannotComputeError(
            f"its window is longer than `lookback_days`, which is {settings.lookback_days}."
            " Shorten the window, or raise that setting"
        )
    if declared.over != "payments" and not settings.uses_labels:
        raise CannotComputeError(
            f"`over: {declared.over}` needs labels, and a `label_delay_days` above 0"
        )
    if not keys:
        raise CannotComputeError("`per` needs an entity or a column besides the currency")
    takes_anything = declared.aggregate in ("count", "distinct", "since_first", "since_last")
    if of and of.type in ("string", "timestamp") and not takes_anything:
        raise CannotComputeError(
            f"`{declared.aggregate}` needs a number, and `{declared.of}` is not one. Use `amount`"
            " or a `numeric` column"
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
