"""Copies the published file to Postgres, for BI tools that have no DuckDB driver.

The new rows are loaded into temporary tables, and one transaction then moves them into the tables
that readers know. Those tables are never renamed or dropped, so views, grants and indexes on them
stay, and readers see the old rows until the commit without waiting. If Postgres holds the edition
before this one, only the days that changed are sent, and only the rows that differ are written.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

import duckdb
from packaging.version import Version

from fraudhouse.errors import FraudhouseError
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.publish.editions import Edition
from fraudhouse.publish.history import LAST_LOAD, Mark
from fraudhouse.publish.marts import Mart
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings.outputs import Postgres

#: Names the tables that are ours to overwrite, and the edition of the file that they hold.
#: Its comment is the mark of the run that they came from.
_LEDGER = "_fraudhouse_tables"
#: Older drivers store some amounts wrongly, with no error: 1.8 turns 10000.50 into 15000.
_LOWEST_DRIVER = "1.12"


class PostgresError(FraudhouseError):
    """The server or its driver cannot be used."""


@dataclass(frozen=True)
class Update:
    """The way to an edition from the one before it, if there is one."""

    last_edition: str | None = None
    #: By table, the column with the day of its rows, and a condition on the rows that may differ.
    day_columns: dict[str, str] = field(default_factory=dict)
    conditions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, edition: Edition, marts: list[Mart]) -> Self:
        columns = {mart.name: mart.day for mart in marts if mart.day}
        changes = edition.changes or {}
        conditions = {name: days.condition(columns[name]) for name, days in changes.items()}
        return cls(edition.last_id, columns, conditions)


def copy_to_postgres(
    published_file: Path,
    target: Postgres,
    edition: str,
    mark: Mark | None = None,
    check: Callable[[Postgres, Mark | None], None] = lambda *_: None,
    update: Update | None = None,
) -> bool:
    """False if Postgres holds this edition already. On any failure, Postgres stays as it was.

    `check` is shown the mark that is there, while no other build can change it.
    """
    with _transaction(target) as cursor, duckdb.connect(published_file, read_only=True) as file:
        copy = _Copy(file, cursor, target.schema_name)
        ours = copy.open_ledger()
        check(target, _mark_of(cursor, target.schema_name))
        if mark:
            text = quoted_text(json.dumps(asdict(mark)))
            cursor.execute(f"comment on table {copy.ledger} is {text}")
        return copy.run(edition, ours, update or Update())


def reclaim_space(target: Postgres) -> None:
    """Writes each table anew, as deleted rows stay in its file. Its readers wait meanwhile."""
    from adbc_driver_postgresql import dbapi

    schema = quoted_name(target.schema_name)
    try:
        with dbapi.connect(_address(target), autocommit=True) as session, session.cursor() as run:
            run.execute("set lock_timeout = '60s'")
            run.execute(f"select name from {schema}.{_LEDGER}")
            for (name,) in run.fetchall():
                run.execute(f"vacuum full {schema}.{quoted_name(name)}")
            # It has samples of their old values. Postgres skips it for a role that may not.
            run.execute("vacuum full pg_catalog.pg_statistic")
    except dbapi.Error as error:
        raise PostgresError(
            "The erased rows are out of the tables in Postgres, but not yet out of their files:"
            f" {str(error).strip()}\nMend that, and build again."
        ) from None


def read_mark(target: Postgres) -> Mark | None:
    with _transaction(target) as cursor:
        return _mark_of(cursor, target.schema_name)


def _mark_of(cursor: Any, schema: str) -> Mark | None:
    """Any role may read the catalog, also about a schema that is closed to it."""
    cursor.execute(
        "select relname::text, obj_description(pg_class.oid, 'pg_class'),"
        " has_schema_privilege(relnamespace, 'usage')"
        " and has_table_privilege(pg_class.oid, 'select')"
        " from pg_class inner join pg_namespace on relnamespace = pg_namespace.oid"
        f" where nspname = {quoted_text(schema)} and relname in ('{_LEDGER}', 'loads')"
    )
    tables = {name: (comment, is_readable) for name, comment, is_readable in cursor.fetchall()}
    if _LEDGER not in tables:
        return None
    if (comment := tables[_LEDGER][0] or "").startswith("{"):
        return Mark(**json.loads(comment))
    if not all(is_readable for _, is_readable in tables.values()):
        return Mark(run_id=0)  # No history has it.
    cursor.execute(f"select 1 from {quoted_name(schema)}.{_LEDGER} where name = 'loads'")
    if not cursor.fetchall() or "loads" not in tables:
        return None
    cursor.execute(LAST_LOAD.format(f"{quoted_name(schema)}.loads"))
    return next((Mark(*row) for row in cursor.fetchall()), None)


@contextmanager
def _transaction(target: Postgres) -> Iterator[Any]:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise PostgresError(
            "The `postgres` setting needs a driver. In the clone of fraudhouse, run"
            " `pip install '.[postgres]'`."
        ) from None
    if (installed := Version(version("adbc-driver-postgresql"))) < Version(_LOWEST_DRIVER):
        raise PostgresError(
            f"Nothing was copied to Postgres, because version {installed} of its driver stores some"
            f" amounts wrongly. Run `pip install 'adbc-driver-postgresql>={_LOWEST_DRIVER}'` and"
            " build again."
        )
    try:
        with dbapi.connect(_address(target)) as connection, connection.cursor() as cursor:
            cursor.execute("set local lock_timeout = '60s'")
            cursor.execute("set local standard_conforming_strings = on")
            cursor.execute("set local datestyle = iso")
            yield cursor
            connection.commit()
    except dbapi.Error as error:
        raise PostgresError(
            f"{PUBLISHED_FILE} is published, but its copy in Postgres is unchanged:"
            f" {str(error).strip()}\nMend that, or the `postgres` setting, and build again."
            " The password is read from the environment variable PGPASSWORD."
        ) from None


def _address(target: Postgres) -> str:
    """libpq takes what is left out, such as the password and the TLS mode, from PG* variables."""
    parts = {"host": target.host, "port": target.port, "dbname": target.database}
    parts |= {"user": target.user, "connect_timeout": 10, "application_name": "fraudhouse"}
    return "postgresql://?" + urlencode(parts, quote_via=quote)


class _Copy:
    def __init__(self, published: duckdb.DuckDBPyConnection, cursor: Any, schema: str) -> None:
        self.published, self.cursor, self.schema = published, cursor, schema
        self.ledger = self._table(_LEDGER)

    def run(self, edition: str, ours: dict[str, str], update: Update) -> bool:
        listing = self.published.sql(
            "select table_name, table_comment from information_schema.tables"
        )
        tables = dict(listing.fetchall())
        present = {name for name in tables if self._columns(self._table(name))}
        if foreign := sorted(present - set(ours)):
            raise FraudhouseError(
                f"Postgres has a {self.schema}.{foreign[0]} that fraudhouse did not make, so"
                " nothing was copied. Set `postgres: schema_name:` to a schema of its own."
            )
        if present == set(tables) and set(ours.values()) == {edition}:
            return False
        behind = {name for name in present if ours[name] == update.last_edition}
        whole = [
            name
            for name in tables
            if not (name in behind and self._update(name, update.conditions.get(name, "true")))
        ]
        for name in whole:
            self._load_aside(name)
        for name in whole:
            self._swap_in(name, tables[name], update.day_columns.get(name))
        for name in set(ours) - set(tables):
            self._run(f"drop table if exists {self._table(name)}")
        rows = ", ".join(f"({quoted_text(name)}, {quoted_text(edition)})" for name in tables)
        self._run(f"delete from {self.ledger}", f"insert into {self.ledger} values {rows}")
        return True

    def open_ledger(self) -> dict[str, str]:
        # `if not exists` would ask for the right to make schemas even where this one exists.
        if not self._rows(f"select 1 from pg_namespace where nspname = {quoted_text(self.schema)}"):
            self._run(f"create schema {quoted_name(self.schema)}")
        self._run(
            f"create table if not exists {self.ledger} (name text, edition text)",
            f"lock table {self.ledger} in exclusive mode",
        )
        return dict(self._rows(f"select name, edition from {self.ledger}"))

    def _update(self, name: str, condition: str) -> bool:
        """False if the table proves to have been changed by someone else."""
        table, new = self._table(name), f"pg_temp.new_{name}"
        self._load_aside(name, condition)
        columns, is_done = self._columns(new), False
        if columns == self._columns(table):
            # As text, nulls are equal and rows can be hashed.
            rows = (f"row({', '.join(f'{x}.{each}' for each in columns)})::text" for x in "ab")
            is_same, listed = " = ".join(rows), ", ".join(columns)
            self._run(
                # Statistics know nothing of the latest days, which would make loops look cheap.
                "set local enable_nestloop = off",
                "set local jit = off",
                "set local extra_float_digits = 3",
                f"delete from {table} as a where {condition}"
                f" and not exists (select from {new} as b where {is_same})",
                f"insert into {table} ({listed}) select {listed} from {new} as b"
                f" where not exists (select from {table} as a where {condition} and {is_same})",
            )
            count = "select count(*) from "
            is_done = self._rows(count + table) == self.published.sql(count + name).fetchall()
        self._run(f"drop table {new}")
        return is_done

    def _load_aside(self, name: str, condition: str = "true") -> None:
        source = self.published.table(name).filter(condition)
        values = [
            # Postgres cannot store the character zero.
            f"replace({column}, chr(0), chr(65533)) as {column}" if type == "VARCHAR" else column
            for column, type in zip(map(quoted_name, source.columns), source.types, strict=True)
        ]
        batches = source.project(", ".join(values)).to_arrow_reader(100_000)
        self.cursor.adbc_ingest(f"new_{name}", batches, temporary=True)

    def _swap_in(self, name: str, comment: str | None, day_column: str | None) -> None:
        table, new = self._table(name), f"pg_temp.new_{name}"
        self._run(f"create table if not exists {table} (like {new})", f"delete from {table}")
        had, wanted = self._columns(table), self._columns(new)
        for column, _ in had.items() - wanted.items():
            self._run(f"alter table {table} drop column {column}")
        for column, type in wanted.items():
            if had.get(column) != type:
                self._run(f"alter table {table} add column {column} {type}")
        listed = ", ".join(wanted)
        comments = self.published.execute(
            "select column_name, comment from duckdb_columns()"
            " where table_name = ? and comment is not null",
            [name],
        ).fetchall()
        self._run(
            f"insert into {table} ({listed}) select {listed} from {new}",
            f"analyze {table}",
            f"comment on table {table} is {quoted_text(comment or '')}",
            *(
                f"comment on column {table}.{quoted_name(column)} is {quoted_text(text)}"
                for column, text in comments
            ),
        )
        if day_column:
            index = f"_fraudhouse_{name}_{day_column}"
            self._run(f"create index if not exists {index} on {table} ({day_column})")

    def _columns(self, table: str) -> dict[str, str]:
        """Quoted names and types. Empty if there is no such table."""
        return dict(
            self._rows(
                "select quote_ident(attname), format_type(atttypid, atttypmod) from pg_attribute"
                f" where attrelid = to_regclass({quoted_text(table)})"
                " and attnum > 0 and not attisdropped order by attnum"
            )
        )

    def _table(self, name: str) -> str:
        return f"{quoted_name(self.schema)}.{quoted_name(name)}"

    def _run(self, *statements: str) -> None:
        for statement in statements:
            self.cursor.execute(statement)

    def _rows(self, query: str) -> list[Any]:
        self.cursor.execute(query)
        return self.cursor.fetchall()
