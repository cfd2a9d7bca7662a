"""Numbers that tell values, and combinations of them, apart. They hold within one process."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

_MIXER = 0x1E3779B97F4A7C15
_63_BITS = 2**63 - 1
#: Python's other threads get a turn between so many values.
_VALUES_AT_ONCE = 20_000


def key_of(values: Iterable[Any]) -> int:
    key = 0
    for value in values:
        key = (key * _MIXER + (value if type(value) is int else _code(value))) & _63_BITS
    return key


def keys_of(columns: Iterable[pa.Array], rows: int) -> np.ndarray:
    """`key_of` for each row."""
    keys = np.zeros(rows, np.int64)
    for column in columns:
        if pa.types.is_integer(column.type):
            codes = column.cast(pa.int64()).fill_null(_code(None))
        else:
            codes = converted(column, _code, pa.int64())
        keys = (keys * _MIXER + codes.to_numpy()) & _63_BITS
    return keys


def converted(column: pa.Array, convert: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    """`convert` for each row, called once for each different value."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    encoded = column.dictionary_encode(null_encoding="encode")
    return each_converted(encoded.dictionary, convert, kind).take(encoded.indices)


def each_converted(column: pa.Array, convert: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    starts = range(0, len(column), _VALUES_AT_ONCE)
    parts = (column.slice(start, _VALUES_AT_ONCE).to_pylist() for start in starts)
    return pa.chunked_array([list(map(convert, part)) for part in parts], kind).combine_chunks()


def _code(value: str | float | None) -> int:
    if value is None:
        return _MIXER
    # As numbers, -1.0 and -2.0 have one hash. Adding 0 makes -0.0 into 0.0.
    return hash(value if isinstance(value, str) else repr(value + 0))
