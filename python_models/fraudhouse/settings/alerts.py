"""Settings of rules, of the lists that they read, and of rings."""

from datetime import date
from typing import Literal

from pydantic import Field, field_validator

from fraudhouse.settings.addresses import is_postgres
from fraudhouse.settings.base import Section
from fraudhouse.settings.features import Names, check_column_names
from fraudhouse.settings.sources import Files, TimeForm

MOST_LISTS = 50


class ValueList(TimeForm, Files):
    """Values of one entity, such as blocked devices."""

    path: str | None = Field(
        None,
        description="A file, a folder or a glob, here or at s3://. Without it, only analysts add"
        " entries.",
    )
    entity: str = Field(description="The entity whose values it holds, such as card or device.")
    column: Names = Field(
        [], description="The column or columns with the values, where the header does not tell."
    )
    starts_at: str | None = Field(
        None, description="The column with an entry's first day or time, where it does not tell."
    )
    ends_at: str | None = Field(
        None, description="The column with an entry's last day or its end, where it does not tell."
    )


class Rule(Section):
    name: str = Field(min_length=1, description="The rule's name in the tables.")
    when: str = Field(
        description="A SQL condition over one transaction, its scores, your features and lists."
    )
    action: Literal["always", "decline", "never"] = Field(
        "always",
        description="What meets it alerts `always`, or alerts and gets a `decline` at checkout, or"
        " `never` does either. `never` outranks the others.",
    )
    since: date | None = Field(
        None, description="The UTC day from which it applies and is measured, such as 2026-03-01."
    )
    trial: bool = Field(
        False, strict=True, description="Only backtest it in `rule_results`; change no queue."
    )

    @field_validator("since", mode="before")
    @classmethod
    def _is_no_number(cls, since: object) -> object:
        if isinstance(since, int | float):  # It would be read as seconds since 1970.
            raise ValueError("write the day as year-month-day, such as 2026-03-01")
        return since


class AlertSettings(Section):
    rules: list[Rule] = Field([], description="Conditions that alert, decline, or never do.")
    lists: dict[str, ValueList] = Field(
        {}, description=f"Up to {MOST_LISTS} lists. Rules read each by its name, as true or false."
    )
    decline_above: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="At checkout, decline a payment whose probability of fraud is above this.",
    )
    verdict_alert_days: int = Field(
        30,
        ge=0,
        le=3650,
        strict=True,
        description="For how long a verdict of fraud makes its card's next payments alert."
        " 0 turns this off.",
    )
    ring_identifier_cards: int = Field(
        25, ge=2, le=200, description="An identifier with more cards than this ties no ring."
    )

    @field_validator("rules")
    @classmethod
    def _names_each_rule_once(cls, rules: list[Rule]) -> list[Rule]:
        names = [rule.name for rule in rules]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two rules are named {twice[0]!r}")
        return rules

    @field_validator("lists")
    @classmethod
    def _lists_can_name_columns(cls, lists: dict[str, ValueList]) -> dict[str, ValueList]:
        check_column_names(lists, "list", MOST_LISTS)
        if any(is_postgres(each.path) for each in lists.values()):
            raise ValueError("a list is read from files, so export its table to one")
        return lists
