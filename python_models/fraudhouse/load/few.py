"""Shortcuts for a handful of values, as a request has. None of them changes a result.

Arrow compiles a pattern anew for each call, which takes far longer than matching a few values.
Python keeps its patterns, and on short, printable ASCII the two match alike.
"""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

FEW_ROWS = 128
_LONGEST = 200


def written(text: pa.Array) -> bytes:
    """The bytes of all values, and of those that a slice has left out."""
    return bytes(text.buffers()[2] or b"")


def few(text: pa.Array) -> list[str] | None:
    """The values that are not null, if they are few, short and plain."""
    if len(text) > FEW_ROWS:
        return None
    values = [value for value in text.to_pylist() if value is not None]
    whole = "".join(values)
    is_short = len(whole) <= _LONGEST or max(map(len, values)) <= _LONGEST
    return values if is_short and whole.isascii() and whole.isprintable() else None


def surely_lacks(text: pa.Array, pattern: str) -> bool:
    """True if no value matches. False says nothing."""
    values = few(text)
    return values is not None and not any(map(compiled(pattern).search, values))


def matches(text: pa.Array, pattern: str) -> pa.Array:
    if text.null_count or (values := few(text)) is None:
        return pc.match_substring_regex(text, pattern)
    search = compiled(pattern).search
    return pa.array([search(value) is not None for value in values], pa.bool_())


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
