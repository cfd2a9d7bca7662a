"""A proposal in words."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from fraudhouse.init.proposal import Proposal
from fraudhouse.settings import parse_settings
from fraudhouse.settings.sources import LabelFeed

_MOST_LISTED = 40


def summary(proposal: Proposal) -> Iterator[str]:
    settings = parse_settings(proposal.settings)
    yield "Roles"
    for role in ("id", "time", "amount", "currency", "status", "label", "label_time", "incumbent"):
        if given := getattr(settings, role):
            yield from _row(role, given if isinstance(given, str) else " + ".join(given))
        if role in ("status", "label"):
            yield from _meanings(getattr(settings, f"{role}_values"))
    yield from _row("only rows where", settings.where or "")
    yield from _row("new rows by", settings.transactions.rising or "")
    for entity, columns in settings.entities.items():
        yield from _row(f"entity {entity}", " + ".join(columns))
    for role in ("numeric", "categorical", "keep"):
        yield from _row(role, _listed(getattr(settings, role)))
    if proposal.left_out:
        yield from ("", "Left out (--feature COL models one, unless it is never stored)")
    for reason in dict.fromkeys(proposal.left_out.values()):
        columns = [name for name, why in proposal.left_out.items() if why == reason]
        yield from _wrapped(f"{reason}: {_listed(columns)}")
    for feed in settings.labels:
        yield from _feed(feed)
    if proposal.notes:
        yield from ("", "Notes")
    for note in proposal.notes:
        words, has_flags, flags = note.partition(" init again with: ")
        yield from _wrapped(words + has_flags.rstrip())
        yield from [f"    {flags}"] * bool(flags)  # On one line, so that they can be copied.


def _feed(feed: LabelFeed) -> Iterator[str]:
    yield from ("", f"Label feed {feed.title}: {feed.path}")
    yield from _row("table", (feed.table or "") if feed.rising else "")
    yield from _row("new rows by", feed.rising or "")
    keys = (f"{' + '.join(columns)} as {key}" for key, columns in feed.key.items())
    yield from _row("matched on", ", ".join(keys))
    yield from _row("report time", " + ".join(feed.reported_at) or "none")
    yield from _row("outcome", feed.label or "every row is a fraud")
    yield from _meanings(feed.values)


def _meanings(given: Mapping[str, str]) -> Iterator[str]:
    for meaning in dict.fromkeys(given.values()):
        values = [value or "(blank)" for value in given if given[value] == meaning]
        yield from _row(f"  {meaning}", _listed(values))


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _row(title: str, text: str) -> list[str]:
    return _wrapped(text, f"  {title:<17} ", " " * 20)


def _wrapped(text: str, first: str = "  ", rest: str = "    ") -> list[str]:
    return textwrap.wrap(
        text, 100, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
