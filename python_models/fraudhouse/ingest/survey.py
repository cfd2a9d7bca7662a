"""Works out how a source is written, once, for `init` to put in the settings.

Paths are relative to the current folder. What fits two readings raises `FraudhouseError`.
"""

from typing import Literal, NamedTuple

import pyarrow as pa

from fraudhouse.settings.sources import Files, Source, TimeForm


class Survey(NamedTuple):
    source: Source
    #: The header of the first file. A column without a name is `column_<position>`.
    columns: list[str]
    #: The first rows as text, blanks as null. Card numbers are raw: print no value.
    sample: pa.Table


def survey(path: str, sample_rows: int = 50_000, table: str | None = None) -> Survey:
    raise NotImplementedError


def read_text(files: Files, columns: list[str]) -> pa.Table:
    """Whole columns as text, from all of the source's files."""
    raise NotImplementedError


def settle_time(files: Files, columns: list[str]) -> TimeForm:
    """The `time_unit` and `time_format` that read the whole of a time column."""
    raise NotImplementedError


def settle_decimal_mark(files: Files, columns: list[str]) -> Literal[".", ","]:
    """The `decimal_mark` that reads the whole of the amount and other numeric columns."""
    raise NotImplementedError
