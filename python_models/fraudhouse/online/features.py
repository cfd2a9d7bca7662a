"""The rows of `fh_features`, from payments and changes of label that come one at a time."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fraudhouse.features.phrases import Feature
from fraudhouse.online.events import Events
from fraudhouse.online.formulas import Formulas, Row, types_of
from fraudhouse.online.labels import CHANGE_TYPES
from fraudhouse.online.payments import Payments

#: The user's features are missing beyond what a float can hold.
_LARGEST = 3e38


class Features:
    def __init__(
        self, features: Sequence[Feature], payments: Payments, changes: np.ndarray
    ) -> None:
        """`changes` are those of the first payments, by payment."""
        self.columns = tuple(feature.name for feature in features)
        self._is_own = np.array([bool(feature.own_name) for feature in features])
        self._payments, self._second = payments, payments.places["occurred_second"]
        # A user's measure that equals a built-in one has its name, and differs in `may_fail` alone.
        measures = {m.name: m for feature in features for m in feature.term.measures}.values()
        self._of_payments = Events(
            [measure for measure in measures if not measure.is_of_labels],
            payments.types,
            payments.first,
            payments.first["occurred_second"].to_numpy(),
            payments.id_of,
        )
        self._first_changes = changes
        self._first_changed = np.ascontiguousarray(changes["payment"])
        #: By payment, where they are no longer the first ones: its changes, each with its number.
        self._changes: dict[int, list[tuple[int, tuple]]] = {}
        self._later_changed: list[int] = []
        labelled = payments.first.take(self._first_changed)
        for name, kind in CHANGE_TYPES.items():
            labelled = labelled.append_column(name, pa.array(changes[name]).cast(kind))
        self._of_labels = Events(
            [measure for measure in measures if measure.is_of_labels],
            payments.types | CHANGE_TYPES,
            labelled,
            np.ascontiguousarray(changes["known_second"]),
            partial(_rank_of_change, payments, self._first_changed, self._later_changed),
        )
        inputs = payments.types | self._of_payments.types | self._of_labels.types
        kinds = types_of([feature.term.sql for feature in features], inputs)
        self._formulas = Formulas(list(map(_output, features, kinds)), inputs)

    def of(self, rows: Sequence[Row]) -> np.ndarray:
        """[rows, columns] doubles, with NaN for what is missing."""
        seconds = [row[self._second] for row in rows]
        measures = (
            events.measured(rows, seconds) for events in (self._of_payments, self._of_labels)
        )
        inputs = [(*row, *seen, *known) for row, seen, known in zip(rows, *measures, strict=True)]
        values = np.array(self._formulas.of_rows(inputs), float)
        values[self._is_own & (np.abs(values) >= _LARGEST)] = np.nan
        return np.where(self._is_own, values, values.astype(np.float32))

    def add(self, numbers: Sequence[int], rows: Sequence[Row]) -> None:
        self._of_payments.add(numbers, rows, [row[self._second] for row in rows])

    def remove(self, number: int, row: Row) -> None:
        """Takes a payment out of history, with its labels."""
        self._of_payments.remove(number, row, row[self._second])
        self.relabel(number, row, self._first_changes[:0])

    def relabel(self, number: int, row: Row, changes: np.ndarray) -> None:
        """Replaces all of a payment's changes of label."""
        if number not in self._changes:
            events = range(
                *(bisect_left(self._first_changed.data, n) for n in (number, number + 1))
            )
            self._changes[number] = [(each, self._first_changes[each].item()) for each in events]
        for event, (_, second, *steps) in self._changes[number]:
            self._of_labels.remove(event, (*row, *steps), second)
        start, new = len(self._first_changes) + len(self._later_changed), changes.tolist()
        self._later_changed += [number] * len(new)
        self._changes[number] = list(enumerate(new, start))
        self._of_labels.add(
            range(start, start + len(new)),
            [(*row, *steps) for _, _, *steps in new],
            [second for _, second, *_ in new],
        )


def _rank_of_change(
    payments: Payments, first: np.ndarray, later: list[int], event: int
) -> tuple[int, str]:
    """`first` and `later` have the payment of each change."""
    number = first.item(event) if event < len(first) else later[event - len(first)]
    return payments.value("occurred_second", number), payments.id_of(number)


def _output(feature: Feature, kind: pa.DataType) -> str:
    """As `fh_features` selects it. What one pass finishes is missing for a row without its keys."""
    sql, measures = feature.term.sql, feature.term.measures
    if feature.own_name:
        sql = f"try(cast({sql} as double))"
    else:  # numpy makes floats more quickly, but DuckDB rounds a decimal in its own way.
        sql = f"cast({sql} as {'float' if pa.types.is_decimal(kind) else 'double'})"
    is_of_one_pass = len({each.group for each in measures}) == 1 and not measures[0].whole_days
    if is_of_one_pass and not measures[0].key_parts:
        has_keys = " and ".join(f"{key} is not null" for key in measures[0].keys)
        return f"case when {has_keys} then {sql} end"
    return sql
