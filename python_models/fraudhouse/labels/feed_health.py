"""The `fh_feed_health` model: says what this run loaded, and whether each feed can be trusted."""

from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.fields import possible_fields
from fraudhouse.load.layouts import TRANSACTIONS
from fraudhouse.load.served import SERVED
from fraudhouse.progress import say
from fraudhouse.settings.sources import DAY, LabelFeed
from fraudhouse.warehouse import Warehouse

_HEALTH = pa.schema(
    {
        "feed": pa.string(),
        "reports": pa.int64(),
        "matched": pa.int64(),
        "last_known_second": pa.int64(),
        "problem": pa.string(),
    }
)


def summarise(warehouse: Warehouse) -> pa.Table:
    loads = _say_loads(warehouse)
    now = warehouse.rows("select now_second from clock")[0]["now_second"]
    if now is None:
        raise FraudhouseError(f"No transaction is left to score. {_why_none_is_left(warehouse)}")
    for row in warehouse.rows("select problem from problems order by kind, subject"):
        say(row["problem"])
    _say_changes(warehouse)
    states = {row["feed"]: row for row in warehouse.rows("select * from feed_states")}
    feeds = []
    for feed in warehouse.settings.labels:
        state = states[feed.title]
        problem = _problem(feed, state, now) if feed.lists_every_fraud else None
        feeds.append(state | {"problem": problem})
        if loads:
            counts = f"{feed.title}: {state['matched']:,} of {state['reports']:,} labels matched."
            several = f" {state['ambiguous']:,} fit several transactions, and label none."
            say(counts + several if state["ambiguous"] else counts)
        if problem:
            say(problem)
    return pa.Table.from_pylist(feeds, _HEALTH)


def _why_none_is_left(warehouse: Warehouse) -> str:
    causes = warehouse.rows(
        "select held_reason as cause from loads where held_reason is not null union all"
        " select 'The first row was rejected because ' || min_by(reason, row_id) || '.'"
        " from row_outcomes having count(reason) > 0"
    )
    return causes[0]["cause"] if causes else "Check `where` and `status_values`."


def _say_changes(warehouse: Warehouse) -> None:
    names = {field.name: "+".join(field.columns) for field in possible_fields(warehouse.settings)}
    for row in warehouse.rows(f"select * from column_changes where run_id = {warehouse.run_id}"):
        name = names.get(row["column_name"])
        if row["rows_changed"]:
            say(f"Read {name} again for {row['rows_changed']:,} stored transactions.")
        if row["rows_missing"]:
            say(
                f"{name} could not be read for {row['rows_missing']:,} stored transactions, because"
                " their files are gone or lack it. A model uses it once it has enough history."
            )


def _say_loads(warehouse: Warehouse) -> int:
    sources = warehouse.rows(
        f"""
        select
            source,
            count(*) as files,
            max(case when store_position is not null or table_span is not null then path end)
                as store,
            cast(sum(rows_new) as bigint) as new,
            cast(sum(rows_repeated) as bigint) as repeated,
            cast(sum(rows_amended) as bigint) as amended,
            cast(sum(rows_skipped) as bigint) as skipped,
            cast(sum(rows_rejected) as bigint) as rejected
        from loads
        where run_id = {warehouse.run_id} and copy_of is null
            and held_reason is null and loss is null
        group by source
        order by min(load_id)
        """
    )
    for row in sources:
        is_labels = row["source"] not in (TRANSACTIONS, SERVED)
        what = f"labels ({row['source']})" if is_labels else TRANSACTIONS
        files = row["store"] or ("1 file" if row["files"] == 1 else f"{row['files']:,} files")
        amended = f" ({row['amended']:,} with a new amount or status)" if row["amended"] else ""
        skipped = f" {row['skipped']:,} skipped," if row["skipped"] else ""
        say(
            f"Loaded {row['new']:,} new {what} from {files}:"
            f" {row['repeated']:,} repeated{amended},{skipped}"
            f" {row['rejected']:,} rejected{' (see rejected_rows)' if row['rejected'] else ''}."
        )
    return len(sources)


def _problem(feed: LabelFeed, state: dict[str, Any], now: int) -> str | None:
    if not state["reports"]:
        what = "rows" if feed.rising else "files"
        return f"The feed {feed.title} has no reports. Check that its {what} arrive at {feed.path}."
    if not state["matched"]:
        return (
            f"None of the {state['reports']:,} reports of the feed {feed.title} matches one"
            " transaction. Check its `key`."
        )
    last = state["last_report_second"]
    if last is not None and now - last > state["quiet_seconds"]:
        return (
            f"The feed {feed.title} has gone quiet: no report has matched since"
            f" {datetime.fromtimestamp(last, UTC):%Y-%m-%d}, {(now - last) / DAY:.0f} days before"
            " the latest transaction. Check its files and its `key`, or raise `quiet_after_days`."
        )
    return None
