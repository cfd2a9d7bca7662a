"""Keeps the warehouse's own files to their owner, and clears them of secrets stored earlier."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from fraudhouse.load.loading import Loading
from fraudhouse.load.purge import Purge
from fraudhouse.load.stores import Cleaner, DatabaseStore, ParquetStore, Store
from fraudhouse.memory import clear_old_spills
from fraudhouse.progress import say
from fraudhouse.records import EDITION, FAILED_CHECKS, LAST_FAILURE, write_record
from fraudhouse.warehouse import Warehouse

#: Stands in the warehouse's folder while a purge runs, so that the next build finishes a cut one.
_UNFINISHED = ".purging"


def make_private(path: Path) -> None:
    """Before anything is written to it, if it is new."""
    path.touch(0o600)
    path.chmod(0o600)


def keep_database_private(warehouse: Warehouse) -> None:
    """A database outside the warehouse's folder is the user's own, and is left as it is."""
    if warehouse.target != "duckdb":
        return
    [row] = warehouse.rows(
        "select path from duckdb_databases() where database_name = current_database()"
    )
    if row["path"] and (path := Path(row["path"]).resolve()).parent == warehouse.folder.resolve():
        path.chmod(0o600)
        make_private(Path(f"{path}.wal"))
        spills = Path(f"{path}.tmp")
        spills.mkdir(exist_ok=True)
        spills.chmod(0o700)


def purge_if_due(warehouse: Warehouse, loading: Loading) -> None:
    """On an upgrade from format 1, and when a stored column has turned out to hold secrets."""
    if loading.ledger.is_new:
        return
    [scope] = warehouse.rows("select * from purge_scope")
    unfinished = warehouse.folder / _UNFINISHED
    is_due = scope["format_version"] == 1 or unfinished.exists()
    if not is_due and not loading.has_found_secrets:
        return
    store = store_of(warehouse, scope)
    purge = Purge(store, loading.layout, loading.guard, loading.secrets)
    if not (is_due or purge.emptied or purge.masked):
        return
    unfinished.touch()
    overwrite(warehouse, store, purge.cleaners())
    if purge.emptied and loading.served:
        loading.served.serve.erase(purge.emptied)
    clear_traces(warehouse, scope)
    keep_database_private(warehouse)
    unfinished.unlink()
    for column, secret in purge.emptied.items():
        say(f"The stored column {column} held {secret}. It is empty now, in all of history.")
    if purge.masked:
        say(f"Stored secrets in {', '.join(purge.masked)} were masked or hashed.")
    if purge.emptied or purge.masked:
        say("Delete the backups, reports and exports that were made before this build.")


def store_of(warehouse: Warehouse, scope: dict[str, Any]) -> Store:
    if warehouse.target == "spark":
        on_spark = cast(Any, warehouse)
        return ParquetStore(on_spark.storage.history, on_spark.spark.catalog.refreshTable)
    place = scope["database_name"], scope["schema_name"]
    history, in_use = json.loads(scope["history_tables"]), json.loads(scope["tables_in_use"])
    return DatabaseStore(warehouse.connection, place, history, in_use)


def overwrite(warehouse: Warehouse, store: Store, cleaners: Mapping[str, Cleaner]) -> None:
    """Leaves no old byte in the engine's storage, once this run is published."""
    store.overwrite(cleaners)
    if warehouse.target == "spark":
        cast(Any, warehouse).storage.note_purge()


def clear_traces(warehouse: Warehouse, scope: dict[str, Any]) -> None:
    """Earlier errors may quote rows, and earlier compiled SQL the cards in rules.

    Nor may the next publication build on the last.
    """
    for record in (LAST_FAILURE, FAILED_CHECKS, EDITION):
        write_record(warehouse.folder, record, None)
    logs = warehouse.project_dir / scope["log_path"]
    for log in (*logs.glob("dbt.log*"), *logs.glob("spark.log*")):
        log.write_bytes(b"")  # dbt has its log open, and goes on appending to it.
    target = warehouse.project_dir / "target"
    for folder in (target, target / "spark"):
        for kind in ("compiled", "run"):
            shutil.rmtree(folder / kind / "fraudhouse", ignore_errors=True)
        (folder / "run_results.json").unlink(missing_ok=True)
    if warehouse.target == "duckdb":
        clear_old_spills(warehouse.connection)
