"""Computes the measures of `features.measures` over one kind of event: payments, or labels."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.features.measures import Measure
from fraudhouse.online.distinct import Runs
from fraudhouse.online.formulas import Formulas, Row, types_of
from fraudhouse.online.keys import key_of, keys_of
from fraudhouse.online.tallies import Sheet, Tallies, Tally
from fraudhouse.online.timeline import FARTHEST, Sorted, Timeline
from fraudhouse.settings.sources import DAY

_ROWS_IN_BULK = 100_000
#: The events of so many rows fit in the processor's cache.
_ROWS_AT_ONCE = 8
#: The parts of its value that a measure reads, each over its window.
_PARTS = {
    "count": ("count",),
    "sum": ("count", "sum"),
    "min": ("min",),
    "max": ("max",),
    "stddev": ("count", "sum", "square", "min", "max"),
    "previous": ("second", "max"),
}

#: A measure's value, from a row's totals and its key's moment in 1970.
Reader = Callable[[list[float], int], Any]


class Sharing(NamedTuple):
    """What earlier events must share with a row."""

    #: A row that lacks one of these has no measure.
    keys: tuple[str, ...]
    #: In these, null is a value like any other: the parts of a found key, and the currency.
    others: tuple[str, ...]
    whole_days: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.keys + self.others


class Total(NamedTuple):
    """A tally over the events from `farthest` seconds before a row to `nearest`, not included."""

    sharing: Sharing
    tally: Tally
    farthest: int
    nearest: int = 0


@dataclass
class _Group:
    """The measures that one timeline serves."""

    timeline: Timeline
    #: Where the shared columns are in a row. So many of the first must have a value.
    places: list[int]
    required: int
    whole_days: bool
    #: How far before a row each bound lies, the farthest first.
    offsets: list[int]
    readers: list[Reader] = field(default_factory=list)
    #: By the number of the value whose uses they follow.
    runs: dict[int, Runs] = field(default_factory=dict)

    def key_in(self, row: Row) -> int | None:
        values = [row[place] for place in self.places]
        return None if None in values[: self.required] else key_of(values)


class Events:
    def __init__(
        self,
        measures: Sequence[Measure],
        types: Mapping[str, pa.DataType],
        first: pa.Table,
        seconds: np.ndarray,
        rank: Callable[[int], Any],
    ) -> None:
        """`first` holds the events so far, numbered so that those of one second are by `rank`.

        A row has the columns in `types`. A payment's row is the start of its label's.
        """
        values = list(dict.fromkeys(map(_value_sql, measures)))
        kinds = types_of(values, types)
        self._value_of = {measure: values.index(_value_sql(measure)) for measure in measures}
        self._width = len(values)
        #: The values that must be told apart follow the numbers of all values.
        self._told_apart = sorted({self._value_of[m] for m in measures if m.function == "distinct"})
        numbers = [_as_number(sql, kind) for sql, kind in zip(values, kinds, strict=True)]
        self._formulas = Formulas([*numbers, *(values[each] for each in self._told_apart)], types)

        needs = {measure: self._totals_for(measure) for measure in measures}
        totals = list(dict.fromkeys(total for each in needs.values() for total in each))
        units = [10**kind.scale if pa.types.is_decimal(kind) else 0 for kind in kinds]
        self._tallies = Tallies([total.tally for total in totals], units, len(first))
        self._groups = self._index(totals, list(types), first, seconds, rank)
        sheets = self._tallies.sheets
        by_sheet = [[each for each in totals if each.tally in sheet.tallies] for sheet in sheets]
        self._pickers = list(map(self._picker, sheets, by_sheet))
        totals = [total for each in by_sheet for total in each]

        #: The measures, in the order in which `measured` gives them.
        self.types: dict[str, pa.DataType] = {}
        for measure in sorted(measures, key=lambda m: list(self._groups).index(_sharing(m))):
            value, group = self._value_of[measure], self._groups[_sharing(measure)]
            self.types[measure.name] = kind = _type_of(measure, kinds[value])
            places = [totals.index(total) for total in needs[measure]]
            group.readers.append(self._reader(measure, kind, units[value] or 1, places, group))

    def add(self, events: Sequence[int], rows: Sequence[Row], seconds: Sequence[int]) -> None:
        if not (self._groups and rows):
            return
        values = self._formulas.of_rows(rows)
        numbers = np.array([each[: self._width] for each in values], float)
        self._tallies.put(np.array(events), numbers, np.array(seconds))
        for event, row, second, its_values in zip(events, rows, seconds, values, strict=True):
            for group in self._groups.values():
                if (key := group.key_in(row)) is not None:
                    moment = group.timeline.moment_of(key, second)
                    group.timeline.insert(group.timeline.place_of(moment, event), moment, event)
                    for value, runs in group.runs.items():
                        if its_values[value] is not None:
                            runs.add(key, its_values[value], second, event, moment)

    def remove(self, event: int, row: Row, second: int) -> None:
        (values,) = self._formulas.of_rows([row])
        for group in self._groups.values():
            if (key := group.key_in(row)) is not None:
                moment = group.timeline.moment_of(key, second)
                for value, runs in group.runs.items():
                    if values[value] is not None:
                        runs.remove(key, values[value], second, event, moment)
                group.timeline.remove(group.timeline.place_of(moment, event))

    def measured(self, rows: Sequence[Row], seconds: Sequence[int]) -> list[list[Any]]:
        """The measures of each payment."""
        if not self._groups:
            return [[] for _ in rows]
        results = []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chosen = slice(start, start + _ROWS_AT_ONCE)
            origins, totals = self._totals(rows[chosen], seconds[chosen])
            for its_totals in totals:
                measures: list[Any] = []
                for group in self._groups.values():
                    if (origin := next(origins)) is None:
                        measures += [None] * len(group.readers)
                    else:
                        measures += [read(its_totals, origin) for read in group.readers]
                results.append(measures)
        return results

    def _totals(
        self, rows: Sequence[Row], seconds: Sequence[int]
    ) -> tuple[Iterator[int | None], list[list[float]]]:
        """For each row and group, its key's moment in 1970, and for each row, its totals."""
        found, cuts, summarise = array("i"), array("q"), self._tallies.summarise
        origins: list[int | None] = []
        for row, second in zip(rows, seconds, strict=True):
            for group in self._groups.values():
                if (key := group.key_in(row)) is None:
                    origins.append(None)
                    cuts.extend([len(found)] * len(group.offsets))
                else:
                    until = second - second % DAY if group.whole_days else second
                    end = group.timeline.moment_of(key, until)
                    origins.append(end - until)
                    bounds = [end - offset for offset in group.offsets]
                    group.timeline.gather(bounds, found, cuts, summarise)
        sheets = zip(self._pickers, self._tallies.between(found, cuts), strict=True)
        totals = [
            combine.reduceat(stretches.reshape(len(rows), -1).take(picked, axis=1), starts, axis=1)
            for (combine, picked, starts), stretches in sheets
        ]
        return iter(origins), np.concatenate(totals, axis=1).tolist()

    def _totals_for(self, measure: Measure) -> list[Total]:
        sharing, value = _sharing(measure), self._value_of[measure]
        reach = (measure.seconds // DAY - 1) * DAY if measure.whole_days else measure.seconds
        if measure.function == "distinct":
            begins, ends = (Tally(part, value, (sharing, reach)) for part in ("begins", "ends"))
            return [Total(sharing, begins, FARTHEST), Total(sharing, ends, FARTHEST, reach)]
        return [Total(sharing, Tally(part, value), reach) for part in _PARTS[measure.function]]

    def _index(
        self,
        totals: list[Total],
        columns: list[str],
        first: pa.Table,
        seconds: np.ndarray,
        rank: Callable[[int], Any],
    ) -> dict[Sharing, _Group]:
        tallies, offsets = self._tallies, defaultdict[Sharing, set[int]](set)
        marks: dict[Sharing, dict[int, dict[int, tuple[int, int]]]] = defaultdict(dict)
        for sharing, tally, farthest, nearest in totals:
            offsets[sharing] |= {farthest, nearest}
            if tally.part == "ends":
                column = tallies.counts.tallies.index
                pair = column(tally._replace(part="begins")), column(tally)
                marks[sharing].setdefault(tally.value, {})[nearest] = pair
        told_apart = self._tally_in_bulk(first, seconds)
        by_time, groups = np.argsort(seconds, kind="stable"), {}
        for sharing in offsets:
            shared = [first[name].combine_chunks() for name in sharing.columns]
            keys = keys_of(shared, len(first))
            events = _having(by_time, shared[: len(sharing.keys)])
            group = groups[sharing] = _Group(
                Timeline(Sorted.of(events, keys, seconds), rank),
                [columns.index(name) for name in sharing.columns],
                len(sharing.keys),
                sharing.whole_days,
                sorted(offsets[sharing], reverse=True),
            )
            for value, its_marks in marks[sharing].items():
                place = self._told_apart.index(value)
                pairs = keys_of([pa.array(keys), told_apart[place]], len(first))
                uses = Sorted.of(_having(events, [told_apart[place]]), pairs, seconds)
                runs = Runs(uses, rank, its_marks, tallies.counts, group.timeline)
                group.runs[self._width + place] = runs
            group.timeline.summarise_busy_keys(tallies.summarise)
        return groups

    def _tally_in_bulk(self, first: pa.Table, seconds: np.ndarray) -> list[pa.Array]:
        """Returns the values that must be told apart."""
        parts = []
        for start in range(0, len(first) or 1, _ROWS_IN_BULK):
            values = self._formulas.of_table(first.slice(start, _ROWS_IN_BULK))
            parts.append(values[self._width :])
            if values and len(values[0]):
                events = np.arange(start, start + len(values[0]))
                numbers = [each.to_numpy(zero_copy_only=False) for each in values[: self._width]]
                self._tallies.put(events, np.stack(numbers, axis=1), seconds[events])
        return [pa.concat_arrays(pieces) for pieces in zip(*parts, strict=True)]

    def _picker(self, sheet: Sheet, totals: list[Total]) -> tuple[np.ufunc, np.ndarray, np.ndarray]:
        """A total combines the stretches between its bounds. These list them, total by total."""
        bounds = [(sharing, at) for sharing, group in self._groups.items() for at in group.offsets]
        picked: list[int] = []
        starts, width = [], len(sheet.tallies)
        for sharing, tally, farthest, nearest in totals:
            starts.append(len(picked))
            span = bounds.index((sharing, farthest)), bounds.index((sharing, nearest))
            picked += [bound * width + sheet.tallies.index(tally) for bound in range(*span)]
        return sheet.combine, np.array(picked), np.array(starts)

    def _reader(
        self, measure: Measure, kind: pa.DataType, unit: int, places: list[int], group: _Group
    ) -> Reader:
        plain = float if pa.types.is_floating(kind) else int
        one, other, nothing = places[0], places[-1], -math.inf
        # A reader that held its group would form a cycle, and keep a replaced engine in memory.
        peaks, timeline = self._tallies.peaks, group.timeline
        tally = Tally("max", self._value_of[measure])

        def previous(totals: list[float], origin: int) -> Any:
            if totals[one] == nothing:
                return None
            earlier = timeline.before(timeline.end_of(origin + int(totals[one])), origin)
            values = (peaks.table[event, peaks.tallies.index(tally)] for _, event in earlier)
            return next((plain(value) for value in values if value != nothing), None)

        readers: dict[str, Reader] = {
            "count": lambda totals, _: int(totals[one]),
            "distinct": lambda totals, _: int(totals[one] - totals[other]),
            "sum": lambda totals, _: plain(totals[other]) if totals[one] else None,
            "min": lambda totals, _: None if totals[one] == nothing else plain(0 - totals[one]),
            "max": lambda totals, _: None if totals[one] == nothing else plain(totals[one]),
            "stddev": lambda totals, _: _deviation(unit, *(totals[place] for place in places)),
            "previous": previous,
        }
        return readers[measure.function]


def _sharing(measure: Measure) -> Sharing:
    parts = tuple(part.sql for part in measure.key_parts)
    others = parts + ("currency",) * measure.in_same_currency
    return Sharing(() if parts else measure.keys, others, measure.whole_days)


def _value_sql(measure: Measure) -> str:
    value = measure.value
    return "1" if value is None else f"try({value.sql})" if value.may_fail else value.sql


def _as_number(sql: str, kind: pa.DataType) -> str:
    """Of text or a time, a tally needs to know only that there is one."""
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return f"cast({sql} as double)"
    return f"cast(case when ({sql}) is not null then 1 end as double)"


def _type_of(measure: Measure, value: pa.DataType) -> pa.DataType:
    if measure.function in ("count", "distinct"):
        return pa.int64()
    if measure.function == "stddev":
        return pa.float32()
    if measure.function != "sum":
        return value
    if pa.types.is_decimal(value):
        return pa.decimal128(38, value.scale)
    return pa.float64() if pa.types.is_floating(value) else pa.int64()


def _having(events: np.ndarray, columns: Sequence[pa.Array]) -> np.ndarray:
    for column in columns:
        if column.null_count:
            events = events[pc.is_valid(column).to_numpy(zero_copy_only=False)[events]]
    return events


def _deviation(
    unit: int, count: float, total: float, squares: float, negated_least: float, greatest: float
) -> float | None:
    if count < 2:
        return None
    # Rounding would leave a trace of spread among equal values.
    spread = 0 if greatest == -negated_least else max(squares - total * total / count, 0)
    return float(np.float32(math.sqrt(spread / (count - 1)) / unit))
