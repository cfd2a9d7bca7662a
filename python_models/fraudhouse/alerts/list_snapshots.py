"""Keeps each list as a Parquet file of stored values, so that its own files are read only once.

The build compares a new snapshot with the stored entries, and `serve` looks payments up in it.
"""

import hashlib
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fraudhouse.load.cards import CardGuard
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.lists import ENTRIES, list_files, read_list
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.progress import say
from fraudhouse.settings.sources import DAY
from fraudhouse.stores import ListEntry, ReviewStore
from fraudhouse.warehouse import Warehouse

FOLDER = "list_snapshots"
#: Transactions that lag this far behind an analyst's entry are a replay, on a clock of their own.
#: The entry then counts from the moment when it is read.
REPLAY_SECONDS = 30 * DAY


def take_snapshots(warehouse: Warehouse, guard: CardGuard) -> list[dict[str, Any]]:
    """What `fh_list_changes` needs of each list's files, and of its analysts' entries."""
    folder, taken = warehouse.folder / FOLDER, []
    forgotten = Forgotten(warehouse.project_dir)
    for name, origin, made_from, read in _origins(warehouse, guard):
        digest = hashlib.sha256(f"{made_from!r}{forgotten.mark}".encode()).hexdigest()[:32]
        path = folder / f"{name}-{origin}-{digest}.parquet"
        if not path.exists():
            entries, column = read(), f"{warehouse.settings.lists[name].entity}_id"
            values, starts = (entries[n].combine_chunks() for n in ("value", "starts_second"))
            is_forgotten = forgotten.unlisted(column, values, starts)
            _write(entries := entries.filter(pc.invert(is_forgotten)), path)
            if origin == "files":
                noun = "entry" if len(entries) == 1 else "entries"
                say(f"Read the list {name}: {len(entries):,} {noun}.")
        taken.append(
            {
                "list_name": name,
                "entity": warehouse.settings.lists[name].entity,
                "origin": origin,
                "snapshot": path.name,
                "path": str(_where_the_engine_reads(warehouse, path)),
            }
        )
    remove_old_snapshots(warehouse.folder, {each["snapshot"] for each in taken})
    return taken


def remove_old_snapshots(warehouse_folder: Path, taken: Collection[str] = ()) -> None:
    folder = warehouse_folder / FOLDER
    if others := {path.name for path in folder.glob("*")} - set(taken):
        for name in others - _published_snapshots(warehouse_folder):
            (folder / name).unlink()


def added_by_analysts(listed: Sequence[ListEntry], name: str, entity: str) -> dict[str, int]:
    """Each value, with the second at which it was added."""
    own = (entry for entry in listed if (entry.list_name, entry.entity) == (name, entity))
    return {entry.value: int(entry.recorded_at.timestamp()) for entry in own}


def _origins(
    warehouse: Warehouse, guard: CardGuard
) -> Iterator[tuple[str, str, object, Callable[[], pa.Table]]]:
    settings = warehouse.settings
    if not settings.lists:
        return
    store = ReviewStore(warehouse.folder)
    listed = store.listed()
    store.close()
    for name, source in settings.lists.items():
        paths = list_files(name, settings, warehouse.project_dir)
        made_from = (
            [(file.name, file.size, file.modified_ns, file.inode_ns) for file in paths],
            source.model_dump_json(exclude_unset=True),
            settings.model_dump_json(include={"entities", "time", "timezone", "not_card_numbers"}),
            guard.key and guard.fingerprint(),
        )
        yield name, "files", made_from, partial(read_list, name, paths, settings, guard)
        added = added_by_analysts(listed, name, source.entity)
        rows = [{"value": value, "starts_second": second} for value, second in added.items()]
        yield name, "analysts", added, partial(pa.Table.from_pylist, rows, ENTRIES)


def _write(entries: pa.Table, path: Path) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    parquet.write_table(entries, draft, use_dictionary=False)
    draft.replace(path)


def _where_the_engine_reads(warehouse: Warehouse, path: Path) -> Path:
    if warehouse.target != "spark":
        return path.resolve()
    # Executors see only Spark's own storage.
    return Path(shutil.copyfile(path, cast(Any, warehouse).scratch()))


def _published_snapshots(folder: Path) -> set[str]:
    """`serve` needs these until another build is published."""
    if not (folder / PUBLISHED_FILE).exists():
        return set()
    try:
        with duckdb.connect(folder / PUBLISHED_FILE, read_only=True) as published:
            return {name for (name,) in published.sql("select snapshot from lists").fetchall()}
    except duckdb.Error:  # It has no lists yet, or is damaged. This build will replace it.
        return set()
