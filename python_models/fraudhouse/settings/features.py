"""The user's own features, and the roles that only features read."""

import re
from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from fraudhouse.settings.base import Section
from fraudhouse.settings.sources import DAY, SourceSettings

MOST_FEATURES = 50
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY}

Aggregate = Literal[
    "count",
    "distinct",
    "sum",
    "mean",
    "min",
    "max",
    "stddev",
    "previous",
    "since_first",
    "since_last",
]
Over = Literal["payments", "labels", "frauds", "genuine"]
Names = Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]
_NEED_NO_COLUMN = ("count", "since_first", "since_last")


def check_column_names(names: Collection[str], kind: str, most: int) -> None:
    """Features and lists become columns under their names."""
    if len(names) > most:
        raise ValueError(f"there are {len(names)}, and the limit is {most}")
    for name in names:
        if not re.fullmatch(r"[a-z](_?[a-z0-9])*", name) or len(name) > 50:
            raise ValueError(
                f"{name!r} cannot name a {kind}: use up to 50 lower-case letters, digits and"
                " single underscores, and start with a letter"
            )


class Declaration(Section):
    """One feature: an aggregate over earlier rows or labels, or a formula."""

    aggregate: Aggregate | None = Field(None, description="What is computed over earlier rows.")
    of: str | None = Field(None, description="The column that is aggregated.")
    per: Names = Field([], description="The entities or columns that earlier rows must share.")
    window: str | None = Field(
        None, description="How far back, such as 30s, 10m, 1h or 7d. Else `lookback_days`."
    )
    where: str | None = Field(None, description="A SQL condition that earlier rows must meet.")
    over: Over = Field(
        "payments", description="Earlier payments, or those whose label became known in the window."
    )
    formula: str | None = Field(None, description="SQL over the row and other features.")
    description: str | None = Field(
        None, max_length=200, description="What reasons and tables call the feature."
    )

    @property
    def window_seconds(self) -> int | None:
        return int(self.window[:-1]) * UNIT_SECONDS[self.window[-1]] if self.window else None

    @field_validator("window")
    @classmethod
    def _is_a_length_of_time(cls, window: str | None) -> str | None:
        if window is not None and not re.fullmatch(r"[1-9][0-9]*[smhd]", window):
            raise ValueError("write a whole number and a unit, such as 30s, 10m, 1h or 7d")
        return window

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.aggregate) == bool(self.formula):
            raise ValueError("give either an `aggregate` or a `formula`")
        if self.formula and (self.of or self.per or self.window or self.where):
            raise ValueError("a `formula` takes no `of`, `per`, `window` or `where`")
        if self.formula and self.over != "payments":
            raise ValueError("a `formula` takes no `over`")
        if self.aggregate and not self.per:
            raise ValueError("say whose earlier rows count, as in `per: card`")
        if self.aggregate and not self.of and self.aggregate not in _NEED_NO_COLUMN:
            raise ValueError(f"`{self.aggregate}` needs a column, as in `of: amount`")
        return self


class FeatureSettings(SourceSettings):
    features: dict[str, Declaration] = Field(
        {}, description=f"Up to {MOST_FEATURES} features of your own, each under its name."
    )
    latitude: str | None = Field(
        None, description="The `numeric` or `keep` column with a payment's latitude, in degrees."
    )
    longitude: str | None = Field(
        None, description="The `numeric` or `keep` column with a payment's longitude, in degrees."
    )
    country: str | None = Field(
        None, description="The `categorical` or `keep` column with a payment's country."
    )

    @field_validator("features")
    @classmethod
    def _can_name_columns(cls, features: dict[str, Declaration]) -> dict[str, Declaration]:
        check_column_names(features, "feature", MOST_FEATURES)
        return features

    @model_validator(mode="after")
    def _places_are_stored(self) -> Self:
        if bool(self.latitude) != bool(self.longitude):
            raise ValueError("give both `latitude` and `longitude`, or neither")
        lists = {"latitude": "numeric", "longitude": "numeric", "country": "categorical"}
        for role, modelled in lists.items():
            column = getattr(self, role)
            stored = [name.lower() for name in (*getattr(self, modelled), *self.keep)]
            if column and column.lower() not in stored:
                raise ValueError(f"list the `{role}` column {column!r} in `{modelled}` or `keep`")
        return self
