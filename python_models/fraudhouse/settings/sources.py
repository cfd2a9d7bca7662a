"""Where the data is, how it is written, and which role each column has."""

import hashlib
import re

from pydantic import Field

from fraudhouse.settings.base import Section


def slug(column: str) -> str:
    """A user's column name as part of a stored column's name. The `slug` macro is its twin."""
    lowered = column.lower()
    plain = re.sub(r"[^a-z0-9_]", "_", lowered)
    if plain == lowered:
        return plain
    return f"{plain}_{hashlib.md5(lowered.encode(), usedforsecurity=False).hexdigest()[:6]}"


class Source(Section):
    path: str | None = Field(None, description="A file, a folder or a glob.")
    model: str | None = Field(None, description="A model of your dbt project, in place of files.")


class LabelFeed(Section):
    path: str = Field(description="A file, a folder or a glob.")


class SourceSettings(Section):
    transactions: Source = Field(Source(), description="Where the transactions are.")
    id: str | None = Field(None, description="The column that identifies a transaction.")
    time: list[str] = Field([], description="The column or columns that hold its time.")
    amount: str | None = Field(None, description="The column that holds its amount.")
    currency: str | None = Field(None, description="The column that holds its currency.")
    label: str | None = Field(None, description="The column that says fraud or genuine.")
    entities: dict[str, list[str]] = Field(
        {}, description="Cards, merchants, devices and the like, each with its columns."
    )
    numeric: list[str] = Field([], description="Columns used as numbers.")
    categorical: list[str] = Field([], description="Columns used as categories.")
    keep: list[str] = Field([], description="Columns that are published but not modelled.")
    incumbent: str | None = Field(None, description="The score you have today, to compare with.")
    labels: list[LabelFeed] = Field([], description="Files of labels that arrive by themselves.")
    label_delay_days: float = Field(30, ge=0, description="Days until a label can be trusted.")
