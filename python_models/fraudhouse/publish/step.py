"""The last step of a build: publishes a committed run."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import duckdb
import pyarrow as pa

from fraudhouse.erase.step import finish_erasure
from fraudhouse.errors import FraudhouseError
from fraudhouse.memory import clear_old_spills
from fraudhouse.monitor.notices import send_notices
from fraudhouse.monitor.status import is_building
from fraudhouse.monitor.summary import describe_published, describe_run
from fraudhouse.online.hand_over import handing_over
from fraudhouse.paths import PUBLISHED_FILE, shipped
from fraudhouse.progress import say
from fraudhouse.publish.editions import Edition, Plan, plan_edition
from fraudhouse.publish.files import replace_published
from fraudhouse.publish.history import Mark, latest_mark
from fraudhouse.publish.marts import Mart, read_marts
from fraudhouse.publish.places import Places
from fraudhouse.publish.postgres import Update, copy_to_postgres, reclaim_space
from fraudhouse.records import LAST_FAILURE, LAST_GOOD_BUILD, read_record, write_record
from fraudhouse.warehouse import Warehouse

Replace = Callable[[Warehouse, list[Mart], Plan], None]


def publish_run(warehouse: Warehouse, replace: Replace = replace_published) -> pa.Table:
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
    marts = read_marts(shipped("dbt_project"), bool(warehouse.settings.time))
    edition, written = _publish_files(warehouse, marts, mark, replace)
    last_good, file = read_record(folder, LAST_GOOD_BUILD) or {}, folder / PUBLISHED_FILE
    if last_good.get("edition") != edition.id:
        published = describe_published(file, warehouse.settings.label_delay_days)
        last_good = {"published": published, "edition": edition.id}
    run = describe_run(warehouse, last_good["published"])
    write_record(folder, LAST_GOOD_BUILD, last_good | run | {"mark": asdict(mark)})
    target, update = places.choose_postgres(), Update.of(edition, marts)
    if target and copy_to_postgres(file, target, edition.id, mark, places.check_postgres, update):
        say(f"Copied the tables to the Postgres schema {target.schema_name}")
    finish_erasure(warehouse, partial(reclaim_space, target) if target else None)
    write_record(folder, LAST_FAILURE, None)
    if not is_building(folder):  # `fraudhouse build` sends them once it knows how the build ended.
        send_notices(warehouse.project_dir, folder)
    return pa.table({"run_id": [warehouse.run_id], "written": [written]})


def _publish_files(
    warehouse: Warehouse, marts: list[Mart], mark: Mark, replace: Replace
) -> tuple[Edition, str]:
    """The edition that is published afterwards, and how much of it had to be written."""
    folder = warehouse.folder
    last, due = Edition.read(folder), Edition.due(warehouse, marts, mark)
    if last and last.is_same_as(due) and last.is_intact(folder):
        say("Nothing is new. The published tables stay as they are.")
        return last, "nothing"
    due, plan = plan_edition(warehouse, marts, due, last)
    with handing_over(warehouse):
        try:
            replace(warehouse, marts, plan)
        except duckdb.IOException as error:
            if plan.changes is None:
                raise
            say(f"The last publication cannot be built on, so all is written anew: {error}")
            plan = Plan(is_erasing=plan.is_erasing)
            replace(warehouse, marts, plan)
    say(f"Published {len(marts)} tables to {folder.resolve() / PUBLISHED_FILE}")
    return due.write(folder, last, plan), "all" if plan.changes is None else "changes"
