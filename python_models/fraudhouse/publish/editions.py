"""Keeps a record of what was published, and works out from it how little the next build may write.

Whatever leaves a doubt about the files, or about what they were made from, leads to a full write.
"""

import hashlib
import uuid
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import duckdb

from fraudhouse.online.hand_over import HAND_OVER_FILE
from fraudhouse.paths import PUBLISHED_FILE, shipped
from fraudhouse.publish.days import ALL_DAYS, EARLIEST, LATEST, Days
from fraudhouse.publish.history import Mark, is_in_history
from fraudhouse.publish.marts import Mart
from fraudhouse.publish.spare import SPARE_FILE
from fraudhouse.records import EDITION, read_record, write_record
from fraudhouse.warehouse import Warehouse

#: By mart, the days to write. A mart that is not named is written whole.
Changes = dict[str, Days]
_ANY_MART = ""


@dataclass(frozen=True)
class Plan:
    """By default, all is written and nothing old is kept."""

    #: What the published copies lack. None if they are not to be built on.
    changes: Changes | None = None
    #: What the spare file lacks besides. None if it is not to be built on.
    spare_lacks: Changes | None = None
    #: Whether history has lost rows since the last edition, of which no byte may stay.
    is_erasing: bool = True


@dataclass(frozen=True)
class Edition:
    #: The settings and the code that made it.
    definition: str
    #: With `definition`, these two stay the same for as long as nothing is new.
    mark: Mark
    held_files: str
    now_second: int = 0
    erasing_run: int | None = None
    #: Of `fh_touched_days`.
    digests: dict[str, str] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    #: The edition that it was made from, and how it differs from that one.
    last_id: str | None = None
    changes: Changes | None = None
    #: The size and the time of each of its files, and of the spare one.
    files: dict[str, list[int]] = field(default_factory=dict)
    spare: list[int] | None = None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            record = read_record(folder, EDITION)
            changes = record["changes"] and {
                name: Days.of(days["spans"]) for name, days in record["changes"].items()
            }
            return cls(**record | {"mark": Mark(**record["mark"]), "changes": changes})
        except (TypeError, KeyError):  # There is none, or another release wrote it.
            return None

    @classmethod
    def due(cls, warehouse: Warehouse, marts: list[Mart], mark: Mark) -> Self:
        """The edition of this run, before anything is known of its files."""
        package = shipped("dbt_project")
        code = [*package.glob("models/*/*.*"), *package.glob("macros/*.sql")]
        code += Path(__file__).parents[1].rglob("*.py")
        definition = [
            warehouse.settings.model_dump_json(),
            [path.read_bytes() for path in sorted(code)],
            [warehouse.target, duckdb.__version__],
            [warehouse.columns_of(mart.name) for mart in marts],
        ]
        held = warehouse.rows("select load_id, held_reason from loads where is_held order by 1")
        [facts] = warehouse.rows(
            "select (select coalesce(now_second, 0) from clock) as now_second,"
            " (select max(run_id) from erasures) as erasing_run"
        )
        return cls(_digest(definition), mark, _digest(held), **facts)

    def is_same_as(self, other: Self) -> bool:
        ours, theirs = ((each.definition, each.mark, each.held_files) for each in (self, other))
        return ours == theirs

    def is_intact(self, folder: Path) -> bool:
        return self.files == _files_in(folder)

    def write(self, folder: Path, last: Self | None, plan: Plan) -> Self:
        """Once its files are in place."""
        done = replace(self, files=_files_in(folder), spare=_stamp(folder / SPARE_FILE))
        if last and plan.changes is not None:
            done = replace(done, last_id=last.id, changes=plan.changes)
        write_record(folder, EDITION, asdict(done))
        return done


def plan_edition(
    warehouse: Warehouse, marts: list[Mart], due: Edition, last: Edition | None
) -> tuple[Edition, Plan]:
    """`due` with its digests, and the way from `last` to it."""
    is_ours = last is not None and is_in_history(last.mark, warehouse)
    whole = Plan(is_erasing=not (last and is_ours and last.erasing_run == due.erasing_run))
    if warehouse.target != "duckdb" or not warehouse.settings.time:
        return due, whole
    digests, touched = _touched_days(warehouse, last or due)
    due, folder = replace(due, digests=digests), warehouse.folder
    if not (last and is_ours and last.definition == due.definition and last.is_intact(folder)):
        return due, whole
    # A run that was never published may have had other settings.
    missed = f"added_rows and run_id > {last.mark.run_id} and run_id < {warehouse.run_id}"
    if touched[_ANY_MART] == ALL_DAYS or warehouse.rows(f"select 1 from runs where {missed}"):
        return due, whole
    changes = {mart.name: touched[_ANY_MART] | touched[mart.name] for mart in marts if mart.day}
    has_spare = last.spare is not None and last.spare == _stamp(folder / SPARE_FILE)
    return due, Plan(changes, last.changes if has_spare else None, whole.is_erasing)


def _touched_days(warehouse: Warehouse, last: Edition) -> tuple[dict[str, str], dict[str, Days]]:
    warehouse.connection.execute(
        f"set variable fh_published_run = {last.mark.run_id};"
        f" set variable fh_published_now = {last.now_second}::bigint"
    )
    causes = warehouse.connection.sql(
        f"select concat_ws(' ', coalesce(mart, '{_ANY_MART}'), coalesce(first_day, {EARLIEST}),"
        f" coalesce(last_day + 1, {LATEST})), digest from touched_days"
    ).fetchall()
    digests = {place: digest for place, digest in causes if digest}
    places = {place for place, _ in digests.items() ^ last.digests.items()}
    spans = defaultdict(list)
    for place in places | {place for place, digest in causes if not digest}:
        mart, start, end = place.split(" ")
        spans[mart].append((int(start), int(end)))
    return digests, defaultdict(Days, {mart: Days.of(each) for mart, each in spans.items()})


def _files_in(folder: Path) -> dict[str, list[int]]:
    # A log beside the file means that someone has written to it.
    names = (PUBLISHED_FILE, f"{PUBLISHED_FILE}.wal", HAND_OVER_FILE)
    paths = [*(folder / name for name in names), *(folder / "parquet").glob("*/*.parquet")]
    return {path.relative_to(folder).as_posix(): stamp for path in paths if (stamp := _stamp(path))}


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
