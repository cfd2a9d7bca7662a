"""SQL that is turned into Python gives exactly what DuckDB gives."""

import random

import numpy as np
import pyarrow as pa
import pytest

from fraudhouse.features.catalogue import features_of
from fraudhouse.online.formulas import Formulas
from fraudhouse.settings import parse_settings
from tests.features.replay import SETTINGS
from tests.online.histories import history_of

INPUTS = {
    "amount": pa.decimal128(18, 4),
    "n": pa.int64(),
    "x": pa.float32(),
    "y": pa.float64(),
    "word": pa.string(),
    "moment": pa.timestamp("us"),
}
NUMBERS = [
    *("amount", "n", "x", "y", "0", "-3", "2.50", "1e3", "4000000000000", "hour(moment)"),
    *("try_cast(replace(word, ',', '.') as double)", "length(word)"),
]
OF_NUMBERS = [
    *(f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "/", "%", "//")),
    *(f"{name}({{}})" for name in ("abs", "-", "floor", "ceil", "sqrt", "ln", "log", "round")),
    *(f"{name}({{}}, {{}})" for name in ("coalesce", "nullif", "greatest", "least", "power")),
    *(f"cast({{}} as {kind})" for kind in ("float", "double", "integer", "decimal(19, 4)")),
    *("sign({})", "try({})", "radians({})"),
]
OF_WORDS = [
    *("word = 'it''s'", "word < 'b'", "word in ('a', '7')", "word not in ('a', null)"),
    *("upper(word) = 'É'", "word like 'i%'", "starts_with(word, '-')", "word is null"),
]


def number(draw, depth):
    if not depth or draw.random() < 0.2:
        return draw.choice(NUMBERS)
    parts = number(draw, depth - 1), number(draw, depth - 1)
    if draw.random() < 0.2:
        return "case when {} then {} else {} end".format(condition(draw, depth - 1), *parts)
    return draw.choice(OF_NUMBERS).format(*(f" {part}" for part in parts))


def condition(draw, depth):
    kind = draw.random()
    if depth and kind < 0.4:
        joined = draw.choice(["({} and {})", "({} or {})", "(not {})", "({} is not null)"])
        return joined.format(condition(draw, depth - 1), condition(draw, depth - 1))
    if kind < 0.6:
        return f"({draw.choice(OF_WORDS)})"
    compared = ["({} = {})", "({} <> {})", "({} < {})", "({} >= {})", "({} between 0 and {})"]
    return draw.choice(compared).format(number(draw, depth), number(draw, depth))


def row(draw):
    values = [
        draw.choice(
            [0, -125_000, 199_900, draw.randrange(10**6), draw.randrange(-(10**11), 10**11)]
        ),
        draw.choice([0, 1, -7, 86_400, 2**62]),
        float(np.float32(draw.choice([0, 0.1, -2.5, draw.uniform(0, 900), 3e30]))),
        draw.choice([0.0, 1 / 3, -8.0, draw.uniform(0, 9)]),
        draw.choice(["a", "7", "-70,6", "it's", "é", " 1e2", ""]),
        draw.randrange(-(10**9), 2 * 10**9) * 10**6,
    ]
    return [None if draw.random() < 0.15 else value for value in values]


@pytest.mark.parametrize("seed", range(2))
def test_drawn_expressions_give_duckdbs_own_values(seed):
    draw = random.Random(seed)
    drawn = [draw.choice([number, number, condition])(draw, 3) for _ in range(150)]
    formulas = Formulas([f"try(cast({sql} as double))" for sql in drawn], INPUTS)
    rows = [row(draw) for _ in range(60)]
    kinds = INPUTS | {"amount": pa.int64()}
    table = pa.table(
        [pa.array(*pair) for pair in zip(zip(*rows, strict=True), kinds.values(), strict=True)],
        list(INPUTS),
    )
    expected = [column.to_pylist() for column in formulas.of_table(table)]
    in_python = 0
    for at, values in enumerate(rows):
        results = formulas._compute(values, unsure := set())
        for place in set(range(len(drawn))) - unsure:
            assert results[place] == expected[place][at], (drawn[place], values)
            in_python += 1
    assert in_python > len(rows) * len(drawn) / 3
    np.testing.assert_array_equal(
        np.array(formulas.of_rows(rows), float), np.array(expected, float).T
    )


def test_text_in_a_formula_never_becomes_code():
    text = "' + str(1 / 0) + '{}\n\"\\"
    formulas = Formulas(["word = '{}'".format(text.replace("'", "''"))], INPUTS)
    rows = [[None, None, None, None, word, None] for word in (text, "other", None)]
    assert formulas.of_rows(rows) == [[True], [False], [None]]
    assert not formulas.untranslated


def test_no_built_in_feature_waits_for_duckdb():
    roles = {"time": ["at"], "amount": "amount", "label": "is_fraud"}
    settings = parse_settings(SETTINGS | roles)
    features = history_of(settings, [], []).features
    assert len(features.columns) == len(features_of(settings))
    for step in (features, features._of_payments, features._of_labels):
        assert [step._formulas.expressions[each] for each in step._formulas.untranslated] == []
