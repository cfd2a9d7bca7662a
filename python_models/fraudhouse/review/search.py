"""The search box: any payment, alert, ring, card or other entity."""

import re
from dataclasses import dataclass

from fraudhouse.load.cards import redact
from fraudhouse.monitor.report.queries import Row, rows
from fraudhouse.quoting import quoted_name
from fraudhouse.review import checkout, payments
from fraudhouse.review.card_numbers import plain, stored_id
from fraudhouse.review.queue import Queue

MOST_HITS = 25
#: The end of a card, alone or as a receipt or this page writes it.
_LAST_FOUR = re.compile(r"(?i)(?:[\d -]{4,9}[*x•])?(?:card|ending|[*x•·. -])*(\d{4})")
_FEWEST_LETTERS = 2


@dataclass(frozen=True)
class Found:
    #: What was asked for, without any long number.
    text: str
    #: Each has a `kind` and an `id`. A card has its `card_last4`.
    hits: list[Row]
    is_exact: bool
    #: A card's number was given, and there is no key to hash it with.
    lacks_key: bool = False


def search(queue: Queue, typed: str, key: bytes | None) -> Found:
    text = plain(typed)
    shown = redact(text)
    exact = _exact(queue, [text, *([stored_id(text, key)] if key and text else [])])
    # A merchant may be numbered as a card ends.
    ending = _LAST_FOUR.fullmatch(text)
    cards = []
    if ending and "card" in queue.edition.entities:
        cards = _entities(queue, "card", "card_last4 = $1", ending[1])
    if exact or cards:
        return Found(shown, exact + [hit for hit in cards if hit not in exact], not cards)
    if len(text) < _FEWEST_LETTERS:
        return Found(shown, [], False)
    named = [kind for kind in queue.edition.entities if kind != "card"]
    # Two letters are found in most hashes.
    holds = (
        "contains(lower(strip_accents({0})), lower(strip_accents($1)))"
        " and not regexp_full_match({0}, '[0-9a-f]{{64}}')"
    )
    hits = [
        hit
        for kind in named
        for hit in _entities(queue, kind, holds.format(quoted_name(f"{kind}_id")), text)
    ]
    return Found(shown, hits, False, lacks_key=key is None and shown != text)


def _exact(queue: Queue, values: list[str]) -> list[Row]:
    edition, text = queue.edition, values[0]
    found = payments.by_id(queue, [*values, text.removeprefix("A-")])
    hits = [row | {"kind": "transaction", "id": name} for name, row in found.items()]
    hits += edition.rows("select *, 'ring' as kind, ring_id as id from rings where id = ?", [text])
    for kind in edition.entities:
        with edition.only(f"{kind}_id", values) as cursor:
            published = rows(cursor, _summary(kind, "true"))
        hits += published or [
            {"kind": kind, "id": value, "payments": len(served), "last_at": last["occurred_at"]}
            | {"card_last4": last["card_last4"]}
            for value in values
            if (served := checkout.latest_of(queue.served, kind, value, edition.entities))
            for last in served[-1:]
        ]
    return hits


def _entities(queue: Queue, kind: str, condition: str, value: str) -> list[Row]:
    return queue.edition.rows(_summary(kind, condition), [value])


def _summary(kind: str, condition: str) -> str:
    """An entity's name is a plain word, which the settings see to."""
    return f"""
        select
            '{kind}' as kind, {quoted_name(f"{kind}_id")} as id, count(*) as payments,
            max(occurred_at) as last_at,
            {"any_value(card_last4)" if kind == "card" else "null"} as card_last4
        from scored_transactions where {condition}
        group by 2 order by last_at desc, 2 limit {MOST_HITS}
    """
