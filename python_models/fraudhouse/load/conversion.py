"""Turns a batch of raw rows into stored fields: typed, checked, and free of secrets."""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard, Use, card_digits
from fraudhouse.load.chunks import PROBLEM, plain_name
from fraudhouse.load.expressions import Expression
from fraudhouse.load.few import matches, surely_lacks, written
from fraudhouse.load.fields import Field
from fraudhouse.load.layouts import Layout
from fraudhouse.load.masking import describe, mask_secrets
from fraudhouse.load.meanings import status_of
from fraudhouse.load.money import in_major_units
from fraudhouse.load.numbers import (
    currencies_in,
    has_only_plain_numbers,
    is_numeric,
    read_numbers,
    unread,
    without_truth_values,
)
from fraudhouse.load.outcomes import may_be_named, read_outcomes
from fraudhouse.load.secrets import is_named_like_a_secret
from fraudhouse.load.texts import (
    NO_TEXT,
    ROUNDED,
    ROUNDED_ADVICE,
    as_name,
    as_text,
    distinct_values,
    per_distinct,
    without_placeholders,
)
from fraudhouse.load.times import DAY, is_date_alone, joined_text, read_times
from fraudhouse.load.withheld import HASHED, Withheld

#: Also keeps a card number in the wrong column from being stored as an amount or a score.
LARGEST_NUMBER = 1e11
_LARGEST, _ZERO = pa.scalar(LARGEST_NUMBER), pa.scalar(0.0)
_TOTALS = pa.array(["total", "totals", "total:", "grand total", "subtotal", "sum"])

#: Why a row is not loaded. An incomplete row has an id but no amount, as an order's items do.
BROKEN, SKIPPED, INCOMPLETE, UNKNOWN_STATUS = "broken", "skipped", "incomplete", "unknown status"
_APPROVED, _NO = pa.scalar("approved"), pa.scalar(False)
_NUMERIC = ("amount", "number", "score")


class RefusedValue(FraudhouseError):
    """A value that puts its whole column in doubt. `row` is its place in the batch."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


class Conversion:
    """One batch on its way. A row's first fault is in `faults`, and in words in `problems`."""

    def __init__(
        self, rows: pa.Table, layout: Layout, guard: CardGuard, withheld: Withheld
    ) -> None:
        self.rows, self.layout, self.guard, self.withheld = rows, layout, guard, withheld
        self.problems = rows[PROBLEM].combine_chunks()
        self.faults = pa.nulls(len(rows), pa.string())
        if self.problems.null_count < len(rows):
            self._mark(self.problems.is_valid(), BROKEN)
        #: The fields in which card numbers or other secrets were found and replaced.
        self.protected: set[str] = set()
        #: The sign that the amounts are written with, where no column names their currency.
        self.currency_sign: str | None = None
        present = set(rows.schema.names)
        #: A file may lack the label's columns, and an old file those of a new role.
        self.absent = [f for f in layout.fields if not present.issuperset(layout.inputs[f.name])]
        self._columns: dict[str, pa.Array] = {}
        self._read: dict[str, pa.Array] = {}
        self._secrets: dict[str, str | None] = {}
        self._emptied = [
            field
            for field in layout.fields
            if field not in self.absent and self._is_secret(field) and field.kind not in HASHED
        ]

    def fields(self) -> dict[str, pa.Array]:
        """What rows without an id are told apart by. `without_secrets` makes it safe to store."""
        is_unwanted = self._skip_unwanted_rows()
        columns = {field.name: self._field(field) for field in self.layout.fields}
        if not self.layout.is_feed:
            columns["status"] = self._or_approved(columns.get("status"))
        if self.faults.null_count < len(self.rows):
            # A faulty row may have any value in any column. Only its label can still count.
            for name in columns.keys() - {"transaction_id", "is_fraud", "reported_second"}:
                columns[name] = pc.if_else(self.faults.is_null(), columns[name], None)
        for field in self._present("label"):
            schemes = self._read.get("scheme", pa.nulls(len(self.rows), pa.string()))
            outcome = read_outcomes(self._lowered(field), schemes, self.layout)
            if self.layout.skips_blank_labels:
                self._mark(outcome["outcome_text"].is_null(), SKIPPED)
            columns |= {name: pc.if_else(is_unwanted, None, outcome[name]) for name in outcome}
        return columns

    def without_secrets(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        safe = columns | {f.name: pa.nulls(len(self.rows), f.type) for f in self._emptied}
        if not self.layout.is_feed:
            safe["status"] = self._or_approved(safe["status"])
        for field in self.layout.of_kinds("currency", "category", "kept"):
            text = safe[field.name]
            safe[field.name] = mask_secrets(text)
            if safe[field.name] is not text:
                self.protected.add(field.columns[0])
        return safe

    def _or_approved(self, status: pa.Array | None) -> pa.Array:
        if status is None:
            return pa.repeat(_APPROVED, len(self.rows))
        return status.fill_null(_APPROVED) if status.null_count else status

    def _is_secret(self, field: Field) -> bool:
        if field.kind == "last_four":
            return not self._last_four_columns(field)
        found = {name: self._secret(name, field.kind in _NUMERIC) for name in field.columns}
        for name, secret in found.items():
            if secret and field.kind in ("time", "amount"):
                raise FraudhouseError(
                    f"{name} holds {secret}, which is never stored, so it cannot be the"
                    f" {field.kind}. Name another column in the settings."
                )
        return any(found.values())

    def _secret(self, name: str, is_number: bool = False) -> str | None:
        if name not in self._secrets:
            if expression := self.layout.expressions.get(name):
                for each in expression.inputs:
                    self.withheld.judge(each, self.rows[each].combine_chunks())
                secret = self.withheld.judge_result(name, self._column(name), expression.inputs)
            elif is_number and not is_named_like_a_secret(name):
                secret = None  # Only its name can give a number away, and there may be hundreds.
            else:
                secret = self.withheld.judge(name, self._column(name))
            if is_number and not secret:
                return None
            self._secrets[name] = secret
        return self._secrets[name]

    def _is_left_out(self, field: Field) -> bool:
        """The ids of stored rows may have been derived from a secret, which is then still read."""
        if field in self._emptied:
            return self.layout.is_feed or field not in self.layout.identity
        return field in self.absent

    def _present(self, kind: str) -> list[Field]:
        return [field for field in self.layout.of_kinds(kind) if not self._is_left_out(field)]

    def _field(self, field: Field) -> pa.Array:
        """Each field is read once, by the method that is named after its kind."""
        if self._is_left_out(field) or field.kind == "label":
            return pa.nulls(len(self.rows), field.type)
        if field.name not in self._read:
            self._read[field.name] = getattr(self, f"_{field.kind}")(field)
        return self._read[field.name]

    def _skip_unwanted_rows(self) -> pa.Array:
        """Comes first, as a fee or an item need not have what a payment has."""
        is_unwanted = pa.repeat(_NO, len(self.rows))
        if where := self.layout.where:
            is_wanted = self._evaluate(where)
            if is_wanted.type != pa.bool_():
                raise FraudhouseError("Setting `where` must be true or false, as `amount > 0` is.")
            is_unwanted = pc.invert(is_wanted.fill_null(False))
            self._mark(is_unwanted, SKIPPED)
        for field in self._present("status"):
            self._mark(pc.equal(self._statuses(field), "ignore"), SKIPPED)
        if not self.layout.is_feed:
            for field in self._present("id"):
                self._field(field)
                for amount in self._present("amount"):
                    self._reject_empty(self._column(amount.columns[0]), amount, "", INCOMPLETE)
        return is_unwanted

    def _evaluate(self, expression: Expression) -> pa.Array:
        inputs = {column: self._input(column) for column in expression.inputs}
        return expression.evaluate(inputs, len(self.rows))

    def _column(self, name: str) -> pa.Array:
        if name not in self._columns:
            if expression := self.layout.expressions.get(name):
                self._columns[name] = self._evaluate(expression)
            elif (column := self.rows.column(name)).num_chunks == 1:
                self._columns[name] = column.chunk(0)
            else:
                return column.combine_chunks()  # A copy of every column would double the batch.
        return self._columns[name]

    def _input(self, name: str) -> pa.Array:
        """The same type from every format, so that an expression means the same on each."""
        kinds = [*_NUMERIC, *(["time"] if self.layout.times.time_unit else [])]
        values = self.rows[name].combine_chunks()
        for field in self.layout.fields:
            own = [plain_name(c) for c in field.columns if c not in self.layout.expressions]
            if field.kind in kinds and plain_name(name) in own:
                numbers = read_numbers(values, self.layout.files.decimal_mark)
                # SQL takes NaN for the greatest number, where an export means an empty value.
                return _only_where(numbers, pc.equal(numbers, numbers))
        return as_name(values)

    def _unbroken_rows(self, condition: pa.Array) -> np.ndarray:
        """The places of the rows that meet `condition` and have no fault so far."""
        return pc.indices_nonzero(pc.and_(condition, self.faults.is_null())).to_numpy()

    def _mark(self, condition: pa.Array, fault: str) -> None:
        if condition.true_count:
            self.faults = pc.coalesce(self.faults, pc.if_else(condition, fault, NO_TEXT))

    def _reject_empty(
        self, values: pa.Array, field: Field, complaint: str, fault: str = BROKEN
    ) -> None:
        if values.null_count:
            self._reject(values.is_null(), field, complaint, fault)

    def _reject(
        self, condition: pa.Array, field: Field, complaint: str, fault: str = BROKEN
    ) -> None:
        if not condition.true_count:
            return
        places = self._unbroken_rows(condition)
        values = joined_text([self._column(name).take(places) for name in field.columns])
        name = "+".join(field.columns)

        def reason(value: str | None) -> str:
            if value is None:
                return f"{name} is empty"
            is_word = value.lower() in _TOTALS.to_pylist() or fault == UNKNOWN_STATUS
            shown = repr(value) if is_word and may_be_named(value) else describe(value)
            return f"{name} is {shown}, {complaint}"

        reasons = list(map(cache(reason), values.to_pylist()))
        is_new = pc.and_(condition.fill_null(False), self.faults.is_null())
        self.problems = pc.replace_with_mask(self.problems, is_new, pa.array(reasons, pa.string()))
        self._mark(is_new, fault)

    def _refuse_rounded(self, name: str, text: pa.Array) -> None:
        if b"+" not in written(text):
            return
        if len(places := self._unbroken_rows(matches(text, ROUNDED))):
            # The digits that are left may be most of a card's, so only the size is shown.
            value = text[places[0]].as_py()
            raise RefusedValue(
                f"{name} holds numbers like {value[:3].rstrip('eE+')}E{value[value.index('+') :]}:"
                f" {ROUNDED_ADVICE}",
                places[0],
            )

    def _protect(self, field: Field, name: str, text: pa.Array, use: Use) -> pa.Array:
        if plain_name(name) in map(plain_name, self.layout.not_card_numbers):
            return text
        safe = self.guard.protect(field.name, text, self._known_cards, use)
        if safe is not text:
            self.protected.add(name)
        return safe

    @cached_property
    def _known_cards(self) -> pa.Array:
        names = [name for f in self.layout.fields if f.kind == "card" for name in f.columns]
        parts = [card_digits(as_name(distinct_values(self._column(name)))) for name in names]
        digits = pa.concat_arrays([pa.array([], pa.string()), *parts])
        is_card = matches(digits, r"^\d{12,19}$")
        return digits if is_card.true_count == len(digits) else digits.filter(is_card)

    def _id(self, field: Field, prefix: str = "") -> pa.Array:
        name = field.columns[0]
        text = as_name(self._column(name))
        if not pa.types.is_integer(self._column(name).type):
            if not surely_lacks(text, "(?i)total|sum"):
                is_total = pc.is_in(pc.ascii_lower(text), _TOTALS)
                self._reject(is_total, field, "so it is a totals row")
            self._refuse_rounded(name, text)
            text = without_placeholders(text)
        self._reject_empty(text, field, "which is not an id")
        if prefix:
            self._reject(pc.invert(pc.starts_with(text, prefix)), field, "which is no alert id")
            text = pc.utf8_slice_codeunits(text, len(prefix))
        if self._secret(name) and not prefix:
            return self.guard.hash(text)
        return self._protect(field, name, text, "id")

    def _alert(self, field: Field) -> pa.Array:
        return self._id(field, prefix="A-")

    def _read_times(self, field: Field) -> tuple[list[pa.Array], pa.Array]:
        columns = [self._column(name) for name in field.columns]
        return columns, read_times(columns, self.layout.times, self.layout.files.decimal_mark)

    def _reject_time(self, condition: pa.Array, field: Field) -> None:
        form = self.layout.times
        if form.time_unit or form.time_format:
            setting = "time_unit" if form.time_unit else "time_format"
            advice = f"which does not fit `{setting}: {form.time_unit or form.time_format}`"
        else:
            advice = (
                "which is not a time, or needs `time_format` (day_first, month_first or a pattern)"
                " or `time_unit`"
            )
        self._reject(condition, field, advice)

    def _time(self, field: Field) -> pa.Array:
        _, seconds = self._read_times(field)
        if seconds.null_count:
            self._reject_time(seconds.is_null(), field)
        return seconds

    def _report_time(self, field: Field) -> pa.Array:
        columns, seconds = self._read_times(field)
        self._reject_time(unread(joined_text(columns), seconds), field)
        # A report dated only by its day may have come at the end of it.
        is_date = is_date_alone(columns, self.layout.times)
        return pc.if_else(is_date, pc.add(seconds, DAY - 1), seconds)

    def _read_numbers(self, field: Field) -> pa.Array:
        values, mark = self._column(field.columns[0]), self.layout.files.decimal_mark
        numbers = read_numbers(values, mark)
        if numbers.null_count > values.null_count:
            complaint = f"which is not a number with `decimal_mark: '{mark}'`"
            self._reject(unread(values, numbers), field, complaint)
        return numbers

    def _amount(self, field: Field) -> pa.Array:
        amounts = self._read_numbers(field)
        amounts = without_truth_values(amounts, self._column(field.columns[0]))
        if self.layout.files.amount_in_cents:
            has_fraction = pc.not_equal(amounts, pc.floor(amounts))
            self._reject(has_fraction, field, "but `amount_in_cents` needs whole numbers")
            currencies = [self._field(each) for each in self.layout.of_kinds("currency")]
            currencies.append(pa.nulls(len(amounts), pa.string()))
            amounts = in_major_units(amounts, currencies[0], self.layout.files.minor_units)
        amounts = _only_where(amounts, pc.less(pc.abs(amounts), _LARGEST))
        self._reject_empty(amounts, field, "which is not an amount")
        if not self.layout.of_kinds("currency") and not self.layout.is_feed:
            self._refuse_mixed_currencies(field.columns[0])
        # Adding zero turns -0 into 0.
        return pc.add(amounts, _ZERO)

    def _refuse_mixed_currencies(self, name: str) -> None:
        values = self._column(name)
        if is_numeric(values) or has_only_plain_numbers(values):
            return
        currencies = per_distinct(values, lambda distinct: currencies_in(as_text(distinct)))
        places = self._unbroken_rows(currencies.is_valid())
        if len(found := currencies.take(places).unique()) > 1:
            raise RefusedValue(
                f"{name} holds amounts in {' and '.join(found[:3].to_pylist())}, which must not be"
                f" added up. Set `currency` to the column that names it, or to {name} itself.",
                pc.index(currencies, found[1]).as_py(),
            )
        self.currency_sign = found[0].as_py() if len(found) else None

    def _currency(self, field: Field) -> pa.Array:
        name = field.columns[0]
        is_amount = any(f.kind == "amount" and name in f.columns for f in self.layout.fields)

        def read(distinct: pa.Array) -> pa.Array:
            text = currencies_in(as_text(distinct)) if is_amount else as_name(distinct)
            text = pc.utf8_upper(without_placeholders(text))
            return self._protect(field, name, text, "text")

        return per_distinct(self._column(name), read)

    def _number(self, field: Field) -> pa.Array:
        # Seven digits are all that a float32 keeps, so it cannot hold a card number.
        numbers = pc.add(self._read_numbers(field), _ZERO).cast(pa.float32(), safe=False)
        return _only_where(numbers, pc.is_finite(numbers))

    def _score(self, field: Field) -> pa.Array:
        scores = self._read_numbers(field)
        return _only_where(scores, pc.less(pc.abs(scores), _LARGEST))

    def _category(self, field: Field) -> pa.Array:
        name = field.columns[0]
        return per_distinct(
            self._column(name),
            lambda distinct: self._protect(field, name, as_name(distinct), "text"),
        )

    _kept = _category

    def _entity_parts(self, field: Field, finish: Callable[[str, pa.Array], pa.Array]) -> pa.Array:
        """An entity's columns as one. Null unless all are there: half a key links strangers."""

        def read(name: str, distinct: pa.Array) -> pa.Array:
            text = as_name(distinct)
            if b"+" in written(text):
                self._refuse_rounded(name, as_name(self._column(name)))
            return finish(name, without_placeholders(text))

        parts = [per_distinct(self._column(name), partial(read, name)) for name in field.columns]
        return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "|")

    def _entity(self, field: Field) -> pa.Array:
        return self._entity_parts(
            field, lambda name, text: self._protect(field, name, text, "entity")
        )

    def _card(self, field: Field) -> pa.Array:
        digits = self._entity_parts(field, lambda _, text: card_digits(text))
        return per_distinct(digits, self.guard.hash)

    def _last_four_columns(self, field: Field) -> list[str]:
        names = [name for name in field.columns if not self._secret(name)]
        return [name for name in names if "last" in name.lower()] or names

    def _last_four(self, field: Field) -> pa.Array:
        return self._entity_parts(
            field._replace(columns=self._last_four_columns(field)[:1]),
            lambda _, text: pc.utf8_slice_codeunits(card_digits(text), -4),
        )

    def _statuses(self, field: Field) -> pa.Array:
        def meanings(values: pa.Array) -> pa.Array:
            given = self.layout.status_values
            return pa.array([status_of(value, given) for value in values.to_pylist()], pa.string())

        return per_distinct(self._lowered(field).fill_null(""), meanings)

    def _status(self, field: Field) -> pa.Array:
        statuses = self._statuses(field)
        self._reject_empty(statuses, field, "which is no known status", UNKNOWN_STATUS)
        return statuses

    def _lowered(self, field: Field) -> pa.Array:
        values = self._column(field.columns[0])
        return per_distinct(values, lambda distinct: pc.utf8_lower(as_name(distinct)))


def _only_where(values: pa.Array, condition: pa.Array) -> pa.Array:
    return pc.if_else(condition, values, None) if condition.false_count else values
