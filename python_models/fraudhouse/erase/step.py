"""A build's two parts in an erasure: history before it loads, and the copies once it publishes.

What must go is on record before anything goes: in the register, in `fh_withdrawals` or in
`fh_expired_days`. Each build erases until one has committed `fh_erasures`, so a kill loses nothing.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.alerts.list_snapshots import remove_old_snapshots
from fraudhouse.erase.gone import Gone
from fraudhouse.erase.search import Search
from fraudhouse.erase.servers import ServerStores
from fraudhouse.erase.tables import NONE, TIES, Ties
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.privacy import clear_traces, keep_database_private, store_of
from fraudhouse.progress import say
from fraudhouse.records import BUILD_AGAIN
from fraudhouse.warehouse import Warehouse

#: Stands in the warehouse's folder until the copies of what was forgotten or unloaded are gone.
_UNFINISHED = ".erasing"
_PAGES = ("report.html", "model.html", ".report.html", ".model.html")
_CLAIMS = ("claims.sqlite", "claims.sqlite-journal")


def erase_if_due(warehouse: Warehouse) -> None:
    [scope] = warehouse.rows("select * from purge_scope")
    register = Forgotten(warehouse.project_dir)
    if scope["erased_forgotten"] and not register.path.exists():
        raise FraudhouseError(
            f"{register.path} is missing, so forgotten rows would come back. Put it back from a"
            " backup. If it is lost, make an empty file of that name, and forget them again."
        )
    is_forgetting, is_unloading, is_expiring = (
        scope[name] != scope[f"erased_{name}"]
        for name in ("forgotten", "withdrawn_run_id", "expired_second")
    )
    if not (is_forgetting or is_unloading or is_expiring):
        return
    keep_database_private(warehouse)
    search = Search(store := store_of(warehouse, scope))
    if is_forgetting or is_unloading:
        warehouse.folder.mkdir(parents=True, exist_ok=True)
        (warehouse.folder / _UNFINISHED).touch()
    if is_unloading:
        loads = warehouse.query("select load_id from stored_loads where may_reload is not null")
        search.withdrawn(warehouse.query("select * from withdrawn"), loads[0].to_pylist())
    if is_expiring:
        search.expired(scope["expired_second"])
    gone = search.gone
    with ServerStores(warehouse.folder) as servers:
        if is_forgetting:
            search.forgotten(register, servers)
        # They come first, because only history can tell a later try which ids their notes name.
        if is_forgetting or is_expiring:
            servers.erase(gone, register if is_forgetting else None)
    store.overwrite(
        {
            table: partial(_clean, gone, TIES[table], _last_run(warehouse, scope, table))
            for table in store.history
            if table.startswith("fh_") and TIES[table] != NONE
        }
    )
    if is_forgetting or is_unloading:
        clear_traces(warehouse, scope)
    keep_database_private(warehouse)
    if count := len(gone.stored.array.unique()):
        say(f"Removed {count:,} transaction{'s' * (count != 1)} for good.")


def finish_erasure(warehouse: Warehouse, reclaim_postgres: Callable[[], None] | None) -> None:
    """Once the tables are published, clears what readers needed until then."""
    folder = warehouse.folder
    if (folder / _UNFINISHED).exists():
        if (register := Forgotten(warehouse.project_dir)).mark:
            # The page has shown the erased payments until now, and taken verdicts on them.
            with ServerStores(folder) as servers:
                servers.erase(Gone(), register)
        remove_old_snapshots(folder)
        for name in (*_PAGES, *_CLAIMS):
            (folder / name).unlink(missing_ok=True)
        if reclaim_postgres:
            reclaim_postgres()
        (folder / _UNFINISHED).unlink()
    if warehouse.request.get("unload") or _days_expired_now(warehouse) > 1:
        (folder / BUILD_AGAIN).touch()
    else:
        (folder / BUILD_AGAIN).unlink(missing_ok=True)


def _days_expired_now(warehouse: Warehouse) -> int:
    if not warehouse.settings.retention_days:
        return 0
    sql = f"select distinct day from expired_days where run_id = {warehouse.run_id}"
    return len(warehouse.query(sql))


def _last_run(warehouse: Warehouse, scope: dict[str, Any], table: str) -> int:
    """This run may have appended to a table that does not wait for the loading."""
    return warehouse.run_id - (table not in json.loads(scope["tables_in_use"]))


def _clean(gone: Gone, ties: Ties, last_run: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    # What a killed run left would be deleted later, and its bytes would then stay in the file.
    if "run_id" in batch.schema.names:
        batch = batch.filter(pc.less_equal(batch["run_id"], last_run))
    return gone.clean(ties, batch)
