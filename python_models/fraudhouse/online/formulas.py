"""SQL expressions over one row, made ready once so that a few rows cost microseconds."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from fraudhouse.load.engine import query
from fraudhouse.online.translation import Translation, UntranslatableError
from fraudhouse.quoting import quoted_name

Row = Sequence[Any]
_UNSURE = (UntranslatableError, ArithmeticError, ValueError, TypeError)


class Formulas:
    """Values come and go in the plain form that `translation` describes."""

    def __init__(self, expressions: Sequence[str], inputs: Mapping[str, pa.DataType]) -> None:
        self.expressions, self.inputs = list(expressions), dict(inputs)
        #: The expressions that always go to DuckDB, which takes about a millisecond a batch.
        self.untranslated: list[int] = []
        #: For each expression, the inputs that it may read. Planning with fewer is far quicker.
        self._read = [
            [column for column, name in enumerate(inputs) if name in sql.lower()]
            for sql in expressions
        ]
        self._compute = self._compiled()

    def of_rows(self, rows: Sequence[Row]) -> list[list[Any]]:
        results, unsure = [], set[int]()
        for row in rows:
            results.append(self._compute(row, unsure))
        if unsure:
            names = list(self.inputs)
            read = {column for number in unsure for column in self._read[number]}
            columns = {names[column]: [row[column] for row in rows] for column in read}
            answers = self._ask(sorted(unsure), columns, len(rows))
            for number, answer in zip(sorted(unsure), answers, strict=True):
                for result, value in zip(results, answer.to_pylist(), strict=True):
                    result[number] = value
        return results

    def of_table(self, table: pa.Table) -> list[pa.Array]:
        names = list(self.inputs)
        read = {names[column] for columns in self._read for column in columns}
        columns = {name: table[name].combine_chunks() for name in read}
        return self._ask(range(len(self.expressions)), columns, len(table))

    def _ask(self, numbers: Iterable[int], columns: Mapping[str, Any], rows: int) -> list[pa.Array]:
        typed = {name: _typed(values, self.inputs[name]) for name, values in columns.items()}
        batch = pa.table({**typed, " row": pa.nulls(rows, pa.int8())})
        listed = ", ".join(f"{self.expressions[number]} as _{number}" for number in numbers)
        answers = query(f"select {listed} from batch", batch).columns if listed else []
        return [_plain(answer.combine_chunks()) for answer in answers]

    def _compiled(self) -> Callable[[Row, set[int]], list[Any]]:
        translation = Translation()
        lines = ["def compute(row, unsure):", f" {_listed('input_', len(self.inputs))} = row"]
        for number, plan in enumerate(self._plans()):
            translation.inputs = [f"input_{column}" for column in self._read[number]]
            left_to_duckdb = f"result_{number} = unsure.add({number})"
            try:
                # Not every plan can be written as JSON.
                (node,) = json.loads(plan)["plans"][0]["expressions"]
                text = translation.code(node).text
                compile(text, "<formula>", "eval")  # Python refuses what is nested too deep.
            except (*_UNSURE, KeyError, SyntaxError, RecursionError, MemoryError):
                self.untranslated.append(number)
                lines.append(f" {left_to_duckdb}")
            else:
                lines += [f" try: result_{number} = {text}", f" except UNSURE: {left_to_duckdb}"]
        lines.append(f" return {_listed('result_', len(self.expressions))}")
        scope = translation.scope | {"UNSURE": _UNSURE}
        exec("\n".join(lines), scope)
        return scope["compute"]

    def _plans(self) -> list[str]:
        described = query("select * from (describe batch)", pa.schema(self.inputs).empty_table())
        nulls = [
            f"cast(null as {column['column_type']}) as {quoted_name(column['column_name'])}"
            for column in described.to_pylist()
        ]
        selects = [
            f"select {sql} from (select {', '.join(nulls[column] for column in read) or 1})"
            for sql, read in zip(self.expressions, self._read, strict=True)
        ]
        batch = pa.table({"text": pa.array(selects, pa.string())})
        plans = query("select json_serialize_plan(text, optimize := false) from batch", batch)
        return plans[0].to_pylist()


def types_of(expressions: Sequence[str], inputs: Mapping[str, pa.DataType]) -> list[pa.DataType]:
    listed = ", ".join(f"{sql} as _{number}" for number, sql in enumerate(expressions))
    empty = pa.schema(inputs).empty_table()
    return query(f"select {listed} from batch", empty).schema.types if listed else []


def _listed(prefix: str, length: int) -> str:
    return f"[{', '.join(f'{prefix}{number}' for number in range(length))}]"


def _typed(values: list[Any] | pa.Array, kind: pa.DataType) -> pa.Array:
    whole = pa.decimal128(38, 0) if pa.types.is_decimal(kind) else kind
    array = pa.array(values, whole) if isinstance(values, list) else values.cast(whole)
    return array if whole == kind else array.view(pa.decimal128(38, kind.scale)).cast(kind)


def _plain(array: pa.Array) -> pa.Array:
    if pa.types.is_decimal(array.type):
        return array.view(pa.decimal128(array.type.precision, 0)).cast(pa.int64())
    return array.cast(pa.int64()) if pa.types.is_timestamp(array.type) else array
