"""A table or a query in Postgres, read in batches from one snapshot that cannot write."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from fraudhouse.errors import FraudhouseError, Unreachable
from fraudhouse.load.cards import redact
from fraudhouse.load.chunks import CHUNK_ROWS, Columns, plain_name
from fraudhouse.load.readers import numbered
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings.sources import Origin

WHOLE_NUMBERS = ("smallint", "integer", "bigint")
TIMES = ("timestamp with time zone", "timestamp without time zone", "date")
_MOST_CELLS = 2_000_000
#: A server that has vanished is noticed within a minute.
_CONNECTION = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
#: For a session that has no limits of its own.
_PATIENCE = {"lock_timeout": "1min", "statement_timeout": "30min"}
#: Values become text here, and that text must be the same in every run.
_SESSION = {"timezone": "UTC", "datestyle": "iso", "extra_float_digits": "3"}
_SESSION |= {"standard_conforming_strings": "on"}
_CONNECT = "Check the `path`, and PGHOST, PGPORT and PGDATABASE if it leaves those out."
_LOST = "The connection was lost. Nothing was loaded: try again."
#: By the start of the error's SQLSTATE.
_ADVICE = {
    "42501": "Grant this role `usage` on the schema, and `select` on the table.",
    "57014": "Try again, give the `rising` column an index, or raise `statement_timeout`.",
    "55P03": "Try again when the session that locks the table has finished.",
    "25006": "A `query` may only read.",
    **dict.fromkeys(("57P", "08", "25P03"), _LOST),
    **dict.fromkeys(("42", "22", "0A"), "Correct the `query`, or the view."),
}


class Table:
    def __init__(self, origin: Origin, cursor: Any) -> None:
        self.origin, self._cursor = origin, cursor
        self.name = origin.table or "the query"
        self.relation = self._relation()
        self.sql = f"{self.relation} as source"
        self._cursor.execute(f"select * from {self.sql} limit 0")
        names = self._cursor.fetch_arrow_table().column_names
        if twice := [name for name in names if names.count(name) > 1]:
            raise FraudhouseError(f"The query has two columns named {twice[0]!r}. Rename one.")
        types = ", ".join(f"pg_typeof(source.{quoted_name(name)})::text" for name in names)
        empty = (
            f"(values (1)) as one left join (select * from {self.sql} limit 0) as source on true"
        )
        #: Each column's type, as Postgres names it.
        self.types = dict(zip(names, self.row(f"select {types} from {empty}"), strict=True))

    def _relation(self) -> str:
        if self.origin.query:
            return f"(\n{self.origin.query.strip().rstrip(';')}\n)"
        wanted = quoted_text(self.name.replace('"', ""))
        [found] = self.row(
            f"""
            select min(name) from (
                select pg_class.oid::regclass::text as name
                from pg_class inner join pg_namespace on relnamespace = pg_namespace.oid
                where relkind in ('r', 'p', 'v', 'm', 'f') and (
                    lower(nspname || '.' || relname) = lower({wanted})
                    or (lower(relname) = lower({wanted}) and pg_table_is_visible(pg_class.oid))
                )
                order by {wanted} in (relname, nspname || '.' || relname) desc limit 1
            ) as best
            """
        )
        if not found:
            raise FraudhouseError(
                f"{self.origin.path} has no table or view {redact(self.name)}. Correct `table`,"
                " with its schema if it needs one, as in billing.payments."
            )
        return found

    def row(self, sql: str) -> tuple[Any, ...]:
        self._cursor.execute(sql)
        return tuple(column[0].as_py() for column in self._cursor.fetch_arrow_table().columns)

    def own_names(self, columns: Columns) -> dict[str, str]:
        """What the table calls each wanted column that it has."""
        names = list(self.types)
        plain = set(map(plain_name, names))
        for name in columns.names or ():
            if name not in columns.optional and plain_name(name) not in plain:
                raise FraudhouseError(
                    f"Cannot read {self.name}: it has no column {name!r}, only"
                    f" {redact(', '.join(names))[:300]}. Correct the settings, or the table."
                )
        return {name: names[at] for name, at in columns.positions(names).items()}

    def values(self, own_names: dict[str, str]) -> dict[str, str]:
        """SQL for each column. A type that Arrow could not hold exactly comes as its text."""
        return {name: self._value(own) for name, own in own_names.items()}

    def _value(self, name: str) -> str:
        column, kind = quoted_name(name), self.types[name]
        if kind in (*WHOLE_NUMBERS, "boolean", "double precision"):
            return column
        if kind in TIMES:
            return f"case when {column} between '0001-01-02' and '9999-12-30' then {column} end"
        if kind in ("numeric", "real", "money"):
            exact = f"{column}::numeric" if kind == "money" else column
            return f"replace({exact}::text, '.', '{self.origin.decimal_mark}')"
        return f"{column}::text"

    def batches(self, values: dict[str, str], rest: str = "") -> Iterator[pa.Table]:
        """At least one. Each is a short statement of its own, which no time limit cuts off."""
        listed = ", ".join(f"{sql} as c{n}" for n, sql in enumerate(values.values()))
        rows = min(CHUNK_ROWS, _MOST_CELLS // len(values))
        self._cursor.execute(f"declare reading cursor for select {listed} from {self.sql} {rest}")
        while True:
            self._cursor.execute(f"fetch {rows} from reading")
            batch = self._cursor.fetch_arrow_table()
            yield batch.rename_columns(list(values))
            if len(batch) < rows:
                break
        self._cursor.execute("close reading")

    def chunks(self, columns: Columns, rest: str = "") -> Iterator[pa.Table]:
        values = self.values(self.own_names(columns))
        yield from numbered(self.batches(values or {"none": "1"}, rest), {n: n for n in values})


@contextmanager
def open_table(origin: Origin) -> Iterator[Table]:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise FraudhouseError(
            "A source in Postgres needs a driver. In the clone of fraudhouse, run"
            " `pip install '.[postgres]'`."
        ) from None
    try:
        with dbapi.connect(_address(str(origin.path))) as connection, connection.cursor() as cursor:
            # COPY cannot fetch from a cursor.
            cursor.adbc_statement.set_options(**{"adbc.postgresql.use_copy": "false"})
            cursor.execute("set transaction isolation level repeatable read, read only")
            for name, value in (_SESSION | _PATIENCE).items():
                unless_set = f"where current_setting('{name}') = '0'" * (name in _PATIENCE)
                cursor.execute(f"select set_config('{name}', '{value}', true) {unless_set}")
            yield Table(origin, cursor)
    except dbapi.Error as error:
        place = f"{origin.table or 'the query'} at {origin.path}"
        raise Unreachable(f"Cannot read {place}: {_explained(error)}") from None


def _address(path: str) -> str:
    """libpq takes what is left out, such as the password, from PG* variables and ~/.pgpass."""
    usual = _CONNECTION | {"fallback_application_name": "fraudhouse", "client_encoding": "utf8"}
    usual |= {} if os.environ.get("PGCONNECT_TIMEOUT") else {"connect_timeout": 10}
    start, _, given = path.partition("?")
    return f"{start}?" + "&".join(filter(None, [*(f"{k}={v}" for k, v in usual.items()), given]))


def _explained(error: Any) -> str:
    """The driver's text repeats the query, and the server's may quote a value."""
    state, text = error.sqlstate or "", str(error)
    cause = dict(error.details).get(b"PG_DIAG_MESSAGE_PRIMARY", b"").decode(errors="replace")
    if "Failed to connect" in text:
        cause = text.partition("Failed to connect: ")[2].partition("\n")[0]
        is_refused = re.search("password|authentication|pg_hba|role ", cause)
        advice = "Check the user, and the password in PGPASSWORD." if is_refused else _CONNECT
    elif not cause:
        return _LOST[0].lower() + _LOST[1:]
    else:
        cause = re.sub(r'".*"', "a value", cause) if state.startswith("22") else cause
        advice = next((_ADVICE[s] for s in _ADVICE if state.startswith(s)), "Try again.")
    return f"{redact(' '.join(cause.split())).rstrip('.')}. {advice}"
