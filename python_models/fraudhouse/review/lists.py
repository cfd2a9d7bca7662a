"""The lists that the settings name, with the entries that analysts made."""

import re
from dataclasses import dataclass

from fraudhouse.monitor.report.queries import Row, rows
from fraudhouse.review.queue import Queue
from fraudhouse.settings.alerts import Rule
from fraudhouse.stores import ListEntry

MOST_SHOWN = 200


@dataclass(frozen=True)
class NamedList:
    name: str
    entity: str
    #: The rules that read it. Without one, an entry does nothing.
    rules: list[Rule]
    from_files: int
    from_analysts: int
    #: Those of the analysts' entries that are shown, latest first.
    entries: list[Row]


def every_list(queue: Queue) -> list[NamedList]:
    listed = queue.reviews.listed()
    return [_named(queue, name, listed) for name in queue.edition.settings.lists]


def lists_for(queue: Queue, entity: str, value: str) -> list[NamedList]:
    """The lists of an entity's kind, each with its entry if it has one."""
    listed = [entry for entry in queue.reviews.listed() if entry.value == value]
    lists = queue.edition.settings.lists
    return [_named(queue, name, listed) for name in lists if lists[name].entity == entity]


def _named(queue: Queue, name: str, listed: list[ListEntry]) -> NamedList:
    edition = queue.edition
    entity = edition.settings.lists[name].entity
    own = [entry for entry in listed if (entry.list_name, entry.entity) == (name, entity)]
    shown = own[::-1][:MOST_SHOWN]
    endings = {}
    if entity == "card" and shown and entity in edition.entities:
        with edition.only("card_id", [entry.value for entry in shown]) as cursor:
            found = rows(cursor, "select distinct card_id, card_last4 from scored_transactions")
        endings = {row["card_id"]: row["card_last4"] for row in found}
    counts = "select entries from lists where list_name = ? and origin = 'files'"
    return NamedList(
        name=name,
        entity=entity,
        rules=[rule for rule in edition.settings.rules if _reads(rule, name)],
        from_files=sum(row["entries"] for row in edition.rows(counts, [name]))
        if edition.has("lists")
        else 0,
        from_analysts=len(own),
        entries=[
            vars(entry) | {"added_at": entry.recorded_at, "card_last4": endings.get(entry.value)}
            for entry in shown
        ],
    )


def _reads(rule: Rule, name: str) -> bool:
    """Not by parsing it, so that a rule that is being edited cannot keep a page from opening."""
    unquoted = re.sub(r"'[^']*'", "", rule.when.lower())
    return not rule.trial and name in re.findall(r"\w+", unquoted)
