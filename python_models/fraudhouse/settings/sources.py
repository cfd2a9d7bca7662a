"""Where the data is, how it is written, and which role each column has."""

import codecs
import hashlib
import re
import zoneinfo
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from fraudhouse.settings.addresses import check_address, is_postgres, is_remote
from fraudhouse.settings.base import Section

DAY = 86_400

FileFormat = Literal["csv", "parquet", "jsonl", "excel", "duckdb"]
TimeUnit = Literal["seconds", "milliseconds", "hours", "days", "order", "excel"]
FeedKind = Literal["chargebacks", "fraud_reports", "verdicts"]
Meaning = Literal["fraud", "genuine", "ignore"]
Status = Literal["approved", "declined", "refund", "ignore"]
# YAML reads the keys `1` and `true` as a number and a boolean.
Value = Annotated[str, BeforeValidator(lambda key: str(key).strip().lower())]
LabelValues = dict[Value, Meaning]
#: In a map of values, this key stands for every value that has no other meaning.
ALL_OTHERS = "*"

#: What the tables call the product's own sources, so no label feed can be named so.
OWN_SOURCES = ("transactions", "unreported", "served", "posted", "review")
#: What a label feed can join on, besides entities and kept columns.
BUILT_IN_KEYS = ("transaction_id", "alert_id", "amount", "occurred_at", "occurred_on")
_ORIGIN = "A file, a folder or a glob, here or at s3://; or a database at postgresql://."


def slug(column: str) -> str:
    """A user's column name as part of a stored column's name."""
    lowered = column.lower()
    plain = re.sub(r"[^a-z0-9_]", "_", lowered)
    if plain == lowered:
        return plain
    return f"{plain}_{hashlib.md5(lowered.encode(), usedforsecurity=False).hexdigest()[:6]}"


class Files(Section):
    """Where files are and how they are written."""

    path: str | None = Field(None, description="A file, a folder or a glob, here or at s3://.")
    format: FileFormat | None = Field(None, description="Needed only if the ending does not say.")
    table: str | None = Field(None, description="The sheet of a workbook, or a database's table.")
    encoding: str = Field("utf-8", description="The character set of a text file.")
    delimiter: str | None = Field(
        None,
        min_length=1,
        max_length=1,
        description="What separates fields: a comma unless set, or a tab in .tsv files.",
    )
    skip_rows: int = Field(0, ge=0, description="Rows of titles above the header; not empty ones.")
    final_line_break: bool = Field(
        True, description="Finished files end with a line break, so one without is unfinished."
    )
    decimal_mark: Literal[".", ","] = Field(".", description="The mark before the cents.")
    amount_in_cents: bool = Field(
        False,
        description="Amounts count the currency's minor unit: 1250 is 12.50 USD, or 1250 JPY.",
    )
    minor_units: dict[str, Annotated[int, Field(ge=0, le=4)]] = Field(
        {}, description="Currencies whose decimals depart from ISO 4217, as in {ISK: 2}."
    )

    @field_validator("path")
    @classmethod
    def _is_a_safe_address(cls, path: str | None) -> str | None:
        check_address(path or "")
        return path

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding, as utf-8 and cp1252 are") from None
        return name


class Origin(Files):
    """Files, or a table in Postgres."""

    path: str | None = Field(None, description=_ORIGIN)
    query: str | None = Field(None, description="For Postgres: a `select`, in place of `table`.")
    rising: str | None = Field(
        None, description="For Postgres: a number or a time that rises with each new row."
    )
    overlap: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="How far back in `rising` a late commit is looked for: 1,000 of a number,"
        " 3,600 seconds of a time and 7 days of a date, unless set.",
    )

    @model_validator(mode="after")
    def _fits_its_path(self) -> Self:
        if is_postgres(self.path) and bool(self.table) == bool(self.query):
            raise ValueError("a source in Postgres needs either `table` or `query`")
        if not is_postgres(self.path) and (self.query or self.rising or self.overlap):
            raise ValueError("`query`, `rising` and `overlap` need a postgresql:// `path`")
        return self


class Source(Origin):
    model: str | None = Field(None, description="A model of your dbt project, in place of files.")
    join: Files | None = Field(None, description="Files with more columns, joined on the id.")
    simulate_rows: int | None = Field(
        None, ge=1, description="Fill an empty `path` with this many simulated transactions."
    )

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.path and self.model:
            raise ValueError("give `path` or `model`, not both")
        if self.simulate_rows and is_remote(self.path):
            raise ValueError("`simulate_rows` fills only a local folder")
        if self.join and not (self.path and self.join.path):
            raise ValueError("`join` needs a `path` of its own, and one for the transactions")
        if self.join and is_postgres(self.join.path):
            raise ValueError("`join` takes files. Join tables of Postgres in a `query`")
        if self.join and self.join.decimal_mark not in (".", self.decimal_mark):
            raise ValueError("a joined file must have the `decimal_mark` of the transactions")
        return self


class TimeForm(Section):
    """How times are written."""

    time_unit: TimeUnit | None = Field(
        None, description="What a time that is a number counts; `order` if it only sorts the rows."
    )
    time_format: str | None = Field(
        None, description="`day_first`, `month_first` or a strptime pattern. ISO needs none."
    )
    timezone: str = Field("UTC", description="The zone of times that carry no offset.")

    @field_validator("time_format")
    @classmethod
    def _is_a_time_format(cls, value: str | None) -> str | None:
        if value not in (None, "day_first", "month_first") and "%" not in str(value):
            raise ValueError("use day_first, month_first or a pattern such as %Y%m%d")
        return value

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone, as Europe/Berlin is") from None
        return name


class RowForm(TimeForm):
    """What is done to each row of a source before its roles are read."""

    expressions: dict[str, str] = Field(
        {}, description="More columns, each a SQL expression over the row, to use in any role."
    )
    where: str | None = Field(
        None, description="A SQL condition over the row. Rows that do not meet it are skipped."
    )


class LabelFeed(RowForm, Origin):
    path: str = Field(description=_ORIGIN)
    name: str | None = Field(None, description="The feed's name in the tables; else its kind.")
    kind: FeedKind = Field(
        "chargebacks", description="Chargebacks outrank fraud reports, which outrank verdicts."
    )
    key: dict[str, list[str]] = Field(
        {},
        description="What a report is matched on (transaction_id, alert_id, amount, occurred_at,"
        " occurred_on, an entity or a kept column), each with the feed's columns. Else the id.",
    )
    reported_at: list[str] = Field([], description="The column or columns with the report's time.")
    label: str | None = Field(None, description="The column with the outcome. Else all are fraud.")
    values: LabelValues = Field(
        {},
        description="Outcomes that the table of reason codes lacks or reads otherwise, each as"
        " fraud, genuine or ignore. `*` stands for all unknown ones.",
    )
    scheme: str | None = Field(None, description="The column with the reason code's card scheme.")
    currency: str | None = Field(
        None, description="The column with the currency of a key's amount."
    )
    unreported_is_genuine: bool | None = Field(
        None,
        description="The feed lists every fraud. Assumed unless its kind is verdicts.",
    )
    covers_from: date | None = Field(
        None, description="The first day of transactions that it covers; else its reports tell."
    )
    quiet_after_days: float | None = Field(
        None, gt=0, description="Days without a report that mean a fault; else its pace tells."
    )

    @property
    def title(self) -> str:
        return self.name or self.kind

    @property
    def lists_every_fraud(self) -> bool:
        given = self.unreported_is_genuine
        return self.kind != "verdicts" if given is None else given


class Roles(RowForm):
    id: str | None = Field(None, description="The column that identifies a transaction.")
    time: list[str] = Field([], description="The column or columns that hold its time.")
    amount: str | None = Field(None, description="The column that holds its amount.")
    currency: str | None = Field(None, description="The column that holds its currency.")
    status: str | None = Field(None, description="The column that says how the attempt ended.")
    status_values: dict[Value, Status] = Field(
        {},
        description="Status values of your own, each as approved, declined, refund or ignore."
        " `*` stands for all unknown ones.",
    )
    label: str | None = Field(None, description="The column that says fraud or genuine.")
    label_values: LabelValues = Field(
        {}, description="Label values of your own, each as fraud, genuine or ignore."
    )
    label_time: list[str] = Field(
        [], description="The column or columns with a label's report time."
    )
    entities: dict[str, list[str]] = Field(
        {}, description="Cards, merchants, devices and the like, each with its columns."
    )
    numeric: list[str] = Field([], description="Columns used as numbers.")
    categorical: list[str] = Field([], description="Columns used as categories.")
    keep: list[str] = Field([], description="Columns that are published but not modelled.")
    incumbent: str | None = Field(None, description="The score you have today, to compare with.")

    @field_validator("entities")
    @classmethod
    def _entities_can_name_columns(cls, entities: dict[str, list[str]]) -> dict[str, list[str]]:
        taken = ["transaction", "load", "run", "row", "alert", "ring", "source", "target"]
        taken += ["time", "pca"]  # The graph's other relations.
        for name, columns in entities.items():
            if not re.fullmatch(r"(?!num_|cat_|keep_)[a-z][a-z0-9_]*", name) or name in taken:
                raise ValueError(
                    f"{name!r} cannot name an entity: use lower-case letters, digits and _,"
                    f" and none of {', '.join(taken)}"
                )
            if not columns:
                raise ValueError(f"{name} needs at least one column")
        return entities

    @field_validator("numeric", "categorical", "keep")
    @classmethod
    def _names_each_column_once(cls, columns: list[str]) -> list[str]:
        lowered = [column.lower() for column in columns]
        if twice := [column for column in columns if lowered.count(column.lower()) > 1]:
            raise ValueError(f"{twice[0]!r} is listed twice")
        return columns

    @model_validator(mode="after")
    def _label_is_not_modelled(self) -> Self:
        modelled = [*self.numeric, *self.categorical, *self.time, self.amount, self.currency]
        modelled += [column for columns in self.entities.values() for column in columns]
        outcome = {column.lower() for column in [self.label, *self.label_time] if column}
        if leaks := [column for column in modelled if column and column.lower() in outcome]:
            raise ValueError(f"{leaks[0]!r} tells the label, so it can have no modelled role")
        if self.status and self.status.lower() in {str(column).lower() for column in modelled}:
            raise ValueError(
                f"{self.status!r} is the status, which is known only after the attempt, so it can"
                " have no modelled role"
            )
        return self


class SourceSettings(Roles):
    transactions: Source = Field(Source(), description="Where the transactions are.")
    labels: list[LabelFeed] = Field([], description="Files of labels that arrive by themselves.")
    label_delay_days: float = Field(30, ge=0, description="Days until a label can be trusted.")
    not_card_numbers: list[str] = Field(
        [], description="Columns whose numbers only look like cards, and are stored as they are."
    )

    @property
    def label_delay_seconds(self) -> int:
        """Without a time role all rows share one second, and a label has nothing to wait for."""
        return round(self.label_delay_days * DAY) if self.time else 0

    @model_validator(mode="after")
    def _sources_fit_the_roles(self) -> Self:
        if self.transactions.join and not self.id:
            raise ValueError("`transactions.join` needs an `id` to join on")
        origins: list[Origin] = [self.transactions, *self.labels]
        in_entities = {name.lower() for columns in self.entities.values() for name in columns}
        for origin in (each for each in origins if is_postgres(each.path)):
            # Its last value is stored as it is.
            if not origin.rising or origin.rising.lower() in in_entities:
                raise ValueError(
                    f"{origin.table or 'the query'} needs `rising`: a column that rises with each"
                    " new row and is no entity's, such as a serial id or updated_at"
                )
        titles = [feed.title for feed in self.labels]
        keys = [*BUILT_IN_KEYS, *self.entities, *self.keep]
        for feed in self.labels:
            if feed.title in OWN_SOURCES:
                raise ValueError(
                    f"fraudhouse has a source named {feed.title} itself, so give the label feed at"
                    f" {feed.path} another `name`"
                )
            if titles.count(feed.title) > 1:
                raise ValueError(f"give the label feed at {feed.path} a `name` of its own")
            if not feed.key and not self.id:
                raise ValueError(f"the label feed {feed.title} needs a `key`, as there is no `id`")
            for name, columns in feed.key.items():
                if name not in keys or not columns:
                    raise ValueError(
                        f"the `key` of {feed.title} must map some of {', '.join(keys)} to columns"
                    )
        return self
