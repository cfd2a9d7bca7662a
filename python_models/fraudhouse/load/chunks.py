"""What every reader yields: some rows of the wanted columns, each with its line and its fault."""

import difflib
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from fraudhouse.errors import FraudhouseError

# A header is trimmed, so these can be no user's column.
LINE = " line"
PROBLEM = " problem"

CHUNK_ROWS = 50_000
MOST_COLUMNS = 2_000
MOST_LINE_BYTES = 2**20
LINE_TOO_LONG = (
    "a line is longer than the limit of 1 MiB. Look for a quote that is never closed,"
    " and check `format` and `encoding`."
)
#: A number or a date, which a row has and a header has not.
_VALUE = re.compile(r"^\W*\d+\W*$|(?<![^\W\d])(?<![\d_])\d{3}|\d[-/.:]\d|\d{5}")


@lru_cache(4096)
def plain_name(name: str) -> str:
    """`Card Number`, `card-number` and `CARD_NUMBER` are one name."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


class Columns:
    """The columns wanted from a file, found by name in its header. None wants them all."""

    def __init__(self, names: Sequence[str] | None = None, optional: Collection[str] = ()) -> None:
        self.names = names
        self.optional = optional

    def positions(self, header: Sequence[str]) -> dict[str, int]:
        if len(header) > MOST_COLUMNS:
            raise FraudhouseError(
                f"it has {len(header):,} columns, and the limit is {MOST_COLUMNS:,}."
                " Export fewer columns, or check `delimiter`."
            )
        header = [
            " ".join(name.lstrip("\ufeff").split()) or f"column_{position}"
            for position, name in enumerate(header)
        ]
        if self.names is None:
            return {name: header.index(name) for name in header}
        alike: dict[str, list[int]] = {}
        for position, name in enumerate(header):
            alike.setdefault(plain_name(name), []).append(position)
        positions = {}
        for name in self.names:
            found = alike.get(plain_name(name), [])
            found = [position for position in found if header[position] == name] or found
            if len(found) > 1:
                raise FraudhouseError(f"{len(found)} columns are named {name!r}. Rename one.")
            if found:
                positions[name] = found[0]
            elif name not in self.optional:
                raise FraudhouseError(_missing(name, header))
        return positions


def _missing(name: str, header: Sequence[str]) -> str:
    if any(map(_VALUE.search, header)):
        return (
            f"it has no column {name!r}, and its first row holds values where names should be."
            " Add a header, or check `delimiter` and `skip_rows`."
        )
    if close := difflib.get_close_matches(name, header, n=1, cutoff=0.75):
        return f"it has no column {name!r}. Did you mean {close[0]!r}?"
    shown = ", ".join(header[:8]) + (", ..." if len(header) > 8 else "")
    return (
        f"it has no column {name!r}; its header reads {shown[:200]!r}."
        " Correct the name in the file or in the settings, or check `delimiter` and `skip_rows`."
    )


def chunk(columns: dict[str, Any], lines: Any, problems: Any = None) -> pa.Table:
    faults = pa.nulls(len(lines), pa.string()) if problems is None else problems
    return pa.table(
        {**columns, LINE: np.asarray(lines, np.int64), PROBLEM: pa.array(faults, pa.string())}
    )


def broken_chunk(names: Collection[str], problems: dict[int, str]) -> pa.Table:
    """Lines that could not be split into columns. None of their text is kept."""
    blank = pa.nulls(len(problems), pa.string())
    return chunk(dict.fromkeys(names, blank), list(problems), list(problems.values()))


def column_names(rows: pa.Table) -> list[str]:
    return [name for name in rows.column_names if name not in (LINE, PROBLEM)]
