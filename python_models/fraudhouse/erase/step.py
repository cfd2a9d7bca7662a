"""A build's two parts in an erasure: history before it loads, and the copies once it publishes.

What must go is on record before anything goes: in the register, in `fh_withdrawals` or in
`fh_expired_days`. Each build erases until one has committed `fh_erasures`, so a kill loses nothing.
"""

import json
import time
from collections.abc import Callable
from typing import Any

from fraudhouse.alerts.list_snapshots import REPLAY_SECONDS, remove_old_snapshots
from fraudhouse.erase.gone import Gone
from fraudhouse.erase.search import Search
from fraudhouse.erase.servers import ServerStores
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.privacy import clear_traces, keep_database_private, overwrite, store_of
from fraudhouse.load.stores import Store
from fraudhouse.progress import say
from fraudhouse.records import BUILD_AGAIN
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

#: Stands in the warehouse's folder until the copies of what was forgotten or unloaded are gone.
#: It holds the requests of `forget` that end then.
_UNFINISHED = ".erasing"
#: A history of up to so many transactions takes only seconds to write anew.
QUICKLY_REWRITTEN = 500_000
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
    # A backup can hold an erasure that was committed, and a register in which it has not ended.
    is_forgetting |= bool(register.open_requests) and register.mark == scope["forgotten"]
    if not (is_forgetting or is_unloading or is_expiring):
        return
    keep_database_private(warehouse)
    search = Search(store := store_of(warehouse, scope))
    if is_forgetting or is_unloading:
        warehouse.folder.mkdir(parents=True, exist_ok=True)
        ending = register.open_requests if is_forgetting else []
        (warehouse.folder / _UNFINISHED).write_text(" ".join(map(str, ending)))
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
    # This run may have appended to a table that does not wait for the loading.
    in_use = json.loads(scope["tables_in_use"])
    tables = (table for table in store.history if table.startswith("fh_"))
    gone.remove_from(store, {table: warehouse.run_id - (table not in in_use) for table in tables})
    if is_forgetting or is_unloading or is_time_to_overwrite(store, scope):
        overwrite(warehouse, store, {})
    if is_forgetting or is_unloading:
        clear_traces(warehouse, scope)
    keep_database_private(warehouse)
    if count := len(gone.stored.table.group_by(gone.stored.table.column_names).aggregate([])):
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
        if requests := (folder / _UNFINISHED).read_text().split():
            register.end(map(int, requests), _now(warehouse))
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


def is_time_to_overwrite(store: Store, scope: dict[str, Any]) -> bool:
    """Expired rows are deleted every day. Writing all others anew waits for every seventh."""
    before, now = scope["erased_expired_second"], scope["expired_second"]
    if before is None or before // (7 * DAY) != now // (7 * DAY):
        return True
    count = store.query(f"select count(*) from {store.relation('fh_transactions')}")
    return count[0][0].as_py() <= QUICKLY_REWRITTEN


def _now(warehouse: Warehouse) -> int:
    """By the clock, as today's payments may not have come yet. A replay has a clock of its own."""
    latest = warehouse.rows("select now_second from clock")[0]["now_second"] or 0
    present = int(time.time())
    return latest if present - latest > REPLAY_SECONDS else max(latest, present)
