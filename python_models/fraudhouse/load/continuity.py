"""Refuses the changes after which new rows would not fit the stored ones."""

import hashlib
import json
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard, redact
from fraudhouse.load.chunks import plain_name
from fraudhouse.load.fields import OUTCOME, STORED, Field, transaction_fields
from fraudhouse.load.keys import KEY_FILE, KEY_VARIABLE
from fraudhouse.load.layouts import identity_fields
from fraudhouse.load.ledger import Memory
from fraudhouse.settings.sources import Roles, SourceSettings


def continue_from(
    stored: Memory | None, settings: SourceSettings, guard: CardGuard
) -> tuple[Memory, list[Field]]:
    """The memory to carry on, and the fields that ids are derived from."""
    identity = [Field(*field) for field in stored.identity] if stored else identity_fields(settings)
    definition = _definition(settings, identity)
    if stored is None:
        return Memory(definition, [list(field) for field in identity]), identity
    for name, before in stored.definition.items():
        if definition.get(name) != before:
            raise FraudhouseError(
                f"`{name}` was {before!r} when the stored transactions were loaded, and is now"
                f" {definition.get(name)!r}, so new rows would not fit them. Set it back, or"
                " start a new warehouse. A renamed column can keep its old name by `expressions`."
            )
    if stored.key_check and guard.fingerprint() != stored.key_check:
        raise FraudhouseError(
            "This is not the key that the stored cards were hashed with, so every card would look"
            f" new. Restore {KEY_FILE}, or correct {KEY_VARIABLE}, which outranks the file."
        )
    return stored, identity


def _definition(settings: SourceSettings, identity: list[Field]) -> dict[str, Any]:
    columns = [settings.id, *(column for field in identity for column in field.columns)]
    return {
        "id": settings.id and plain_name(settings.id),
        "time": [plain_name(column) for column in settings.time],
        "time_unit": settings.time_unit,
        "timezone": settings.timezone,
    } | {
        f"expressions.{name}": sql for name, sql in settings.expressions.items() if name in columns
    }


def column_definitions(settings: SourceSettings) -> list[tuple[str, str, str]]:
    """Each stored column, what it is made from, and how. A change to these reaches history."""
    readings = {"status": settings.status_values, "label": settings.label_values}
    # A query can give any column another meaning, as the SQL of a user's model can.
    query = " ".join((settings.transactions.query or "").split())
    query = query and hashlib.sha256(query.encode()).hexdigest()[:16]
    definitions = [("where", "", redact(settings.where or ""))]
    for field in transaction_fields(settings):
        if field.kind in (*STORED, *OUTCOME):
            sources = [settings.expressions.get(name) or plain_name(name) for name in field.columns]
            reading = json.dumps(readings.get(field.kind), sort_keys=True) + query
            definitions.append((field.name, redact(json.dumps(sources)), reading))
    return definitions


def reading_digest(settings: SourceSettings) -> str:
    """Changes with any setting that says how transactions are read."""
    unrelated = {"rising", "overlap"} | (set() if settings.transactions.query else {"query"})
    reading = settings.model_dump_json(
        include={*Roles.model_fields, "transactions"}, exclude={"transactions": unrelated}
    )
    return hashlib.sha256(reading.encode()).hexdigest()[:16]
