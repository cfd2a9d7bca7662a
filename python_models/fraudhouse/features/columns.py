"""The columns that a declaration may name, and where `fh_window` holds them."""

from typing import NamedTuple

from fraudhouse.settings import Settings
from fraudhouse.settings.sources import slug

MONEY = "decimal(18, 4)"
#: A stored column that features read as it is has this before its name in `fh_window`.
RAW = "raw_"


class Column(NamedTuple):
    #: In `fh_window`.
    name: str
    type: str
    words: str
    #: What tells its values apart, where that is quicker than the values themselves.
    key: str | None = None
    #: Its value, where that is not simply the column.
    template: str = "{}"
    #: What a found key is made of. `fh_window` holds these, and not the key itself.
    parts: tuple["Column", ...] = ()

    @property
    def sql(self) -> str:
        return self.template.format(self.name)


def stored_as(name: str) -> str:
    """The stored column that a column of `fh_window` is made from."""
    if name.endswith("_key") and not name.startswith((RAW, "num_", "cat_")):
        return f"{name.removesuffix('_key')}_id"
    return {"spend": "amount", "currency_code": "currency"}.get(name, name.removeprefix(RAW))


def users_columns(settings: Settings) -> dict[str, Column]:
    """By the names in the user's files, in lower case. None of them tells how the attempt ended."""
    columns = {
        name.lower(): Column(f"{RAW}{prefix}_{slug(name)}", "string", name)
        for prefix, names in (("keep", settings.keep), ("cat", settings.categorical))
        for name in names
    }
    columns |= {n.lower(): Column(f"num_{slug(n)}", "float", n) for n in settings.numeric}
    for name in outcome_columns(settings):
        columns.pop(name, None)
    for entity in settings.entities:
        column = Column(f"{RAW}{entity}_id", "string", entity.replace("_", " "), f"{entity}_key")
        columns |= {entity: column, f"{entity}_id": column}
    if settings.amount:
        columns["amount"] = Column("amount", MONEY, "amount")
    if settings.currency:
        columns["currency"] = Column("currency", "string", "currency")
    if settings.time:
        columns["occurred_at"] = Column(f"{RAW}occurred_at", "timestamp", "time")
    return columns


def outcome_columns(settings: Settings) -> set[str]:
    named = ["is_fraud", "status", settings.label, settings.status, *settings.label_time]
    return {name.lower() for name in named if name}


def built_in_columns(settings: Settings) -> dict[str, Column | None]:
    """By the names in built_in.yml. A column is None where the project lacks its role."""
    users = users_columns(settings)
    named = settings.model_dump(include={"latitude", "longitude", "country"}, exclude_none=True)
    places = {role: users.get(name.lower()) for role, name in named.items()}
    square = "cast({0} as decimal(19, 4)) * {0}"
    by_role = {
        "amount": (settings.amount, Column("amount", MONEY, "amount")),
        "spend": (settings.amount, Column("spend", MONEY, "amount")),
        "spend_squared": (settings.amount, Column("spend", MONEY, "amount", template=square)),
        "occurred_second": (settings.time, Column("occurred_second", "bigint", "time")),
        "currency_code": (settings.currency, Column("currency_code", "bigint", "currency")),
        "currency": (True, Column("currency", "string", "currency")),
    }
    return {
        "card": None,
        **{name: column if role else None for name, (role, column) in by_role.items()},
        **{f"num_{slug(n)}": Column(f"num_{slug(n)}", "float", n) for n in settings.numeric},
        **{f"cat_{slug(n)}": Column(f"cat_{slug(n)}", "bigint", n) for n in settings.categorical},
        "latitude": _degrees(places.get("latitude")),
        "longitude": _degrees(places.get("longitude")),
        "country": places.get("country"),
        **{entity: users[entity] for entity in settings.entities},
    }


def _degrees(column: Column | None) -> Column | None:
    if column is None:
        return None
    number = "replace({}, ',', '.')" if column.type == "string" else "{}"
    return column._replace(type="double", template=f"try_cast({number} as double)")
