"""The `fh_checked_settings` model: checks the settings, and completes them for the SQL models."""

import json
from datetime import date
from typing import Any

import pyarrow as pa

from fraudhouse.alerts.list_snapshots import REPLAY_SECONDS, take_snapshots
from fraudhouse.alerts.rules import checked_rules, names_read, readable_columns
from fraudhouse.errors import FraudhouseError
from fraudhouse.features.catalogue import features_of
from fraudhouse.features.passes import feature_plan
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.continuity import column_definitions, reading_digest
from fraudhouse.load.fields import MODELLED, STORED, possible_fields
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.keys import read_key
from fraudhouse.load.layouts import TRANSACTIONS
from fraudhouse.settings import Settings
from fraudhouse.settings.sources import DAY, LabelFeed, slug
from fraudhouse.warehouse import Warehouse


def check_settings(warehouse: Warehouse) -> pa.Table:
    guard = CardGuard(read_key(warehouse.project_dir))
    rules = checked_rules(warehouse.settings, guard)
    settings = warehouse.settings.model_copy(update={"rules": rules})
    for action in ("unload", "accept"):
        loads = warehouse.request.get(action, [])
        if not isinstance(loads, list) or not all(type(load_id) is int for load_id in loads):
            raise FraudhouseError(f"`{action}` takes a list of load_ids, such as [12].")
    completed = for_sql(settings) | {
        "list_snapshots": take_snapshots(warehouse, guard),
        "forgotten": Forgotten(warehouse.project_dir).mark,
    }
    return pa.table({"settings": [json.dumps(completed)]})


def for_sql(settings: Settings) -> dict[str, Any]:
    """What the `settings` macro returns: every setting, and what follows from them."""
    fields = possible_fields(settings)
    named = [field.name for field in fields if field.kind in ("card", "entity", "kept")]
    meanings = {TRANSACTIONS: settings.label_values} | {f.title: f.values for f in settings.labels}
    as_given: dict[str, Any] = dict.fromkeys(("where", "expressions", "labels", "features"), True)
    as_given["transactions"] = {"query"}
    return settings.model_dump(mode="json", exclude=as_given) | {
        "entity_names": sorted(settings.entities),
        "numeric_columns": list(map(slug, settings.numeric)),
        "category_columns": list(map(slug, settings.categorical)),
        "kept_columns": list(map(slug, settings.keep)),
        # The stored columns that label feeds can join on.
        "named_columns": named,
        # What is stored of a transaction besides its id and time, each with its SQL type.
        "stored_columns": {f.name: f.sql_type for f in fields if f.kind in STORED},
        "modelled_columns": [f.name for f in fields if f.columns and f.kind in MODELLED],
        "column_definitions": column_definitions(settings),
        "reading_digest": reading_digest(settings),
        "label_meanings": [
            [source, *pair] for source, values in meanings.items() for pair in values.items()
        ],
        "rule_inputs": {
            name: {"origin": each.origin, "column": each.column}
            for name, each in readable_columns(settings).items()
        },
        "read_by_rules": names_read(settings.rules),
        "replay_seconds": REPLAY_SECONDS,
        "feeds": list(map(_feed, settings.labels)),
        "label_delay_seconds": settings.label_delay_seconds,
        "lookback_seconds": settings.lookback_seconds,
        "uses_labels": settings.uses_labels,
        "feature_plan": feature_plan(features_of(settings).values()),
    }


def _feed(feed: LabelFeed) -> dict[str, Any]:
    covers_from = feed.covers_from and (feed.covers_from - date(1970, 1, 1)).days * DAY
    return {
        "source": feed.title,
        "kind": feed.kind,
        "lists_every_fraud": feed.lists_every_fraud,
        "covers_from_second": covers_from,
        "quiet_seconds": feed.quiet_after_days and int(feed.quiet_after_days * DAY),
    }
