"""The last step of a build: publishes a committed run."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pyarrow as pa

from fraudhouse.erase.step import finish_erasure
from fraudhouse.errors import FraudhouseError
from fraudhouse.memory import clear_old_spills
from fraudhouse.monitor.notices import send_notices
from fraudhouse.monitor.status import is_building
from fraudhouse.monitor.summary import describe_published, describe_run
from fraudhouse.online.hand_over import HAND_OVER_FILE, handing_over
from fraudhouse.paths import PUBLISHED_FILE, shipped
from fraudhouse.progress import say
from fraudhouse.publish.files import published_paths, replace_published
from fraudhouse.publish.history import latest_mark
from fraudhouse.publish.marts import Mart, read_marts
from fraudhouse.publish.places import Places
from fraudhouse.publish.postgres import copy_to_postgres, reclaim_space
from fraudhouse.records import LAST_FAILURE, LAST_GOOD_BUILD, read_record, write_record
from fraudhouse.warehouse import Warehouse


def publish_run(
    warehouse: Warehouse, replace: Callable[[Warehouse, list[Mart]], None] = replace_published
) -> pa.Table:
    if not warehouse.rows(f"select 1 from runs where run_id = {warehouse.run_id}"):
        raise FraudhouseError(
            "The latest run did not pass its checks or did not finish, so it is not published."
            " Run `fraudhouse build`, or `dbt build` without --select."
        )
    if warehouse.target == "duckdb":
        clear_old_spills(warehouse.connection)
    folder, places = warehouse.folder, Places(warehouse)
    # Again, because --select can go round the check at the start.
    places.check_folder()
    mark = latest_mark(warehouse, places.target.name)
    marts = read_marts(shipped("dbt_project"))
    paths = [*published_paths(folder, marts), folder / HAND_OVER_FILE]
    last_good = read_record(folder, LAST_GOOD_BUILD) or {}
    is_rewritten = last_good.get("fingerprint") != _fingerprint(warehouse, paths)
    if is_rewritten:
        with handing_over(warehouse):
            replace(warehouse, marts)
        published = describe_published(paths[0], warehouse.settings.label_delay_days)
        last_good = {"published": published, "fingerprint": _fingerprint(warehouse, paths)}
        say(f"Published {len(marts)} tables to {folder.resolve() / PUBLISHED_FILE}")
    else:
        say("Nothing is new. The published tables stay as they are.")
    run = describe_run(warehouse, last_good["published"])
    write_record(folder, LAST_GOOD_BUILD, last_good | run | {"mark": asdict(mark)})
    target, edition = places.choose_postgres(), last_good["fingerprint"]
    if target and copy_to_postgres(paths[0], target, edition, mark, places.check_postgres):
        say(f"Copied the tables to the Postgres schema {target.schema_name}")
    finish_erasure(warehouse, partial(reclaim_space, target) if target else None)
    write_record(folder, LAST_FAILURE, None)
    if not is_building(folder):  # `fraudhouse build` sends them once it knows how the build ended.
        send_notices(warehouse.project_dir, folder)
    return pa.table({"run_id": [warehouse.run_id], "is_rewritten": [is_rewritten]})


def _fingerprint(warehouse: Warehouse, paths: list[Path]) -> str:
    """Changes with all that the tables are made from, and with the published files themselves."""
    package = shipped("dbt_project")
    sources = [*package.glob("models/*/*.*"), *package.glob("macros/*.sql")]
    parts = [
        warehouse.rows("select max_by(invocation_id, run_id) from runs where added_rows"),
        warehouse.settings.model_dump_json(),
        warehouse.rows("select load_id, held_reason from loads where is_held order by load_id"),
        [path.read_bytes() for path in sorted(sources)],
        [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()],
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
