"""How the page writes names and ages, and where each thing has its page."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from fraudhouse.monitor.report.cases import card_name
from fraudhouse.monitor.report.queries import Row
from fraudhouse.quoting import harmless, quoted_name

_HASH = re.compile("[0-9a-f]{64}")


def address(path: str, **query: Any) -> str:
    """An id goes into the query, where any text stays as it is."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def case_address(transaction_id: str) -> str:
    return address("/case", id=transaction_id)


def address_of(kind: str, value: str) -> str:
    """`kind` is an entity's name, or `transaction` or `ring`, which no entity can have."""
    if kind == "transaction":
        return case_address(value)
    return address("/ring" if kind == "ring" else f"/entity/{kind}", id=value)


def name_of(kind: str, value: str, row: Row) -> str:
    if kind == "card":
        return card_name({"card_id": value, "card_last4": row.get("card_last4")})
    return f"#{value[:10]}" if _HASH.fullmatch(value) else value


def label(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def as_sql(name: str) -> str:
    """A column's name as a rule must write it."""
    return name if re.fullmatch("[a-z_][a-z0-9_]*", name) else quoted_name(name)


def lines(text: str) -> Markup:
    """Keeps the ends of lines, which are otherwise shown as control characters."""
    return Markup("\n").join(harmless(line.expandtabs(4)) for line in text.splitlines())


def age(time: datetime | None, now: datetime | None) -> str:
    if time is None or now is None:
        return ""
    minutes = max(int((now - time).total_seconds()), 0) // 60
    if minutes < 60:
        return f"{minutes} min"
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60):,} days"


def value(given: Any) -> str:
    """One of the user's own columns or features."""
    if isinstance(given, float):
        return f"{given:,.2f}".rstrip("0").rstrip(".") if abs(given) >= 1 else f"{given:.3g}"
    return str(given)
