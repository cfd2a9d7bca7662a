"""Proposes the column by which a table in Postgres is read."""

from collections.abc import Iterable

from fraudhouse.errors import FraudhouseError
from fraudhouse.init.columns import spelled_in
from fraudhouse.init.names import ranked
from fraudhouse.init.survey import Survey
from fraudhouse.load.postgres import TIMES, WHOLE_NUMBERS, Table, open_table
from fraudhouse.load.spans import RISING_TYPES
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings.addresses import is_postgres

_WHEN = "(_?(at|on|time|timestamp|ts|utc))?"
_CHANGED = f"(row_|last_?)?(updated?|modified|changed){_WHEN}"
_ADDED = f"_?(row_)?(inserted|loaded|ingested|imported|synced){_WHEN} (row_)?created{_WHEN}"


def with_rising(surveyed: Survey, chosen: Iterable[str], flag: str) -> Survey:
    if not is_postgres(surveyed.source.path):
        return surveyed
    with open_table(surveyed.source) as table:
        rising = _propose(table, chosen, flag)
    return surveyed._replace(source=surveyed.source.model_copy(update={"rising": rising}))


def _propose(table: Table, chosen: Iterable[str], flag: str) -> str:
    """A time of the last change also brings the rows that change, so it comes first."""
    fitting = [name for name, kind in table.types.items() if kind in RISING_TYPES]
    for name in chosen:
        if own := spelled_in(table.types, name):
            if own not in fitting:
                raise FraudhouseError(f"{flag} needs a number or a time, and {own} is neither.")
            return own
    times = [name for name in fitting if table.types[name] in TIMES[:2]]
    serial = [n for n in fitting if table.types[n] in WHOLE_NUMBERS and _is_serial(table, n)]
    for name in (*ranked(times, _CHANGED), *serial, *ranked(times, _ADDED)):
        empty = f"select from {table.sql} where {quoted_name(name)} is null"
        if not table.row(f"select exists ({empty})")[0]:
            return name
    raise FraudhouseError(
        f"It is not clear which column of {table.name} rises with each new row, as a serial id or"
        f" updated_at does. Name it with {flag}: {', '.join(fitting) or 'it has none that fits'}."
    )


def _is_serial(table: Table, name: str) -> bool:
    if table.origin.query:
        return False
    arguments = f"{quoted_text(table.relation)}, {quoted_text(name)}"
    return table.row(f"select pg_get_serial_sequence({arguments}) is not null")[0]
