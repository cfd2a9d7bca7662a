"""Proposes a label feed's kind, key, report time and outcome."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.init import forms, names
from fraudhouse.init.choices import NONE, Choices
from fraudhouse.init.columns import Column, Columns, describe, spelled_in
from fraudhouse.init.draft import Draft, chosen_among
from fraudhouse.init.feed_keys import propose_key
from fraudhouse.init.label_values import MOST_VALUES, map_values, proposed_label
from fraudhouse.init.names import best, is_named
from fraudhouse.init.outcomes import has_outcome_values
from fraudhouse.init.presets import FEED_PRESETS, FeedPreset, recognise
from fraudhouse.init.rising import with_rising
from fraudhouse.init.roles import FEW_VALUES, time_columns
from fraudhouse.init.rows import has_inputs, read_rows
from fraudhouse.init.secrets import plain_secrets
from fraudhouse.init.sources import Sampled, sample_of
from fraudhouse.init.words import plain
from fraudhouse.load.meanings import reason_of
from fraudhouse.settings.addresses import is_postgres
from fraudhouse.settings.sources import OWN_SOURCES, Files, LabelFeed

_KINDS = {
    "chargebacks": "(.*_)?(charge_?back|dispute|cbk?)s?(_.*)?",
    "fraud_reports": "(.*_)?(tc_?(40|15)|safe|efw|warnings?|fraud_reports?|fraud_type)(_.*)?",
    "verdicts": "(.*_)?(verdict|review|analyst|decision|alert)s?(_.*)?",
}


def propose_feed(
    path: str, table: str | None, sampled: Sampled, draft: Draft, choices: Choices, zone: str
) -> LabelFeed:
    surveyed = sample_of(path, table, "--label-table")
    surveyed = with_rising(surveyed, choices.label_risings, "--label-rising")
    if is_postgres(path):
        path = surveyed.source.table or "the query"
    files, columns = surveyed.source, describe(surveyed.sample)
    chosen = [*(k.rpartition("=")[2] for k in choices.label_keys), *choices.label_outcomes]
    hidden = plain_secrets(columns, [*chosen, *choices.label_times])
    columns = {name: column for name, column in columns.items() if name not in hidden}
    preset = _preset(columns, choices)
    keys = list(choices.label_keys)
    if preset.key and not chosen_among(columns, (each.rpartition("=")[2] for each in keys)):
        keys.append(preset.key)
    key = propose_key(path, columns, sampled, draft, keys)
    in_key = {name for parts in key.values() for name in parts}
    rest = {name: column for name, column in columns.items() if name not in in_key}
    later = {
        name: column for name, column in rest.items() if not is_named(name, names.PAYMENT_TIME)
    }
    reported_at = (
        chosen_among(columns, choices.label_times)
        or chosen_among(columns, filter(None, [preset.reported_at]))
        or time_columns(later, names.FEED_TIME)
    )
    feed: dict[str, Any] = {"key": key, "reported_at": reported_at, "where": preset.where}
    feed |= _outcome_columns(rest, preset, choices)
    feed["kind"] = preset.kind or _kind(path, columns, feed.get("label"))
    for time in filter(None, (key.get("occurred_at"), key.get("occurred_on"), reported_at)):
        feed |= forms.time_form(files, time, choices)
    if not best(reported_at, ".*_(utc|gmt)"):
        feed["timezone"] = forms.time_zone(columns, choices) or zone
    if "amount" in key:
        feed |= forms.decimal_mark(files, columns, key["amount"], [], choices)
        feed |= forms.minor_units(columns[key["amount"][0]], choices, sampled.preset)
        feed["currency"] = best(columns, names.CURRENCY) if "amount_in_cents" in feed else None
    return _with_values(files, feed, {**preset.values, **choices.label_values}, draft)


def own_disputes(
    sampled: Sampled, draft: Draft, choices: Choices, time_form: dict[str, Any]
) -> list[LabelFeed]:
    """An export that lists each payment's dispute beside it is its own feed of chargebacks."""
    columns = [name for name in sampled.main.columns if name not in draft.used()]
    columns = [name for name in columns if not spelled_in(choices.exclude, name)]
    reason, time = best(columns, names.DISPUTE_REASON), best(columns, names.DISPUTE_TIME)
    if not (reason and draft.one("id")):
        return []
    files = sampled.main.source
    feed = {"label": reason, "key": {"transaction_id": draft.roles["id"]}}
    feed["expressions"] = {n: sql for n, sql in draft.expressions.items() if n == draft.one("id")}
    if time:
        # Until the first dispute, its time is taken to be written as the payment's is.
        usual = time_form.get("time_format")
        is_filled = draft.columns[time].distinct
        form = forms.time_form(files, [time], choices, usual) if is_filled else time_form
        feed |= {"reported_at": [time], "timezone": time_form.get("timezone", "UTC"), **form}
    draft.left_out |= dict.fromkeys(filter(None, (reason, time)), "read as a feed of chargebacks")
    return [_with_values(files, feed, choices.label_values, draft)]


def _preset(columns: Columns, choices: Choices) -> FeedPreset:
    name = None if choices.preset == NONE else recognise(columns, FEED_PRESETS)
    preset = FEED_PRESETS.get(name or "", FeedPreset())
    is_whole = all(has_inputs(columns, sql) for sql in preset.expressions.values())
    return preset if is_whole else FeedPreset()


def _with_values(
    files: Files, given: dict[str, Any], chosen: Mapping[str, str], draft: Draft
) -> LabelFeed:
    feed = LabelFeed.model_validate(files.model_dump(exclude_defaults=True) | given)
    if not feed.label:
        return feed
    outcomes = read_rows(feed, feed, list(filter(None, (feed.label, feed.scheme))))
    are_reasons = feed.kind != "verdicts" and is_named(feed.label, f"{names.FEED_REASON} .*code")
    values = map_values(feed.label, outcomes, chosen, draft.notes, feed.kind, are_reasons)
    return feed.model_copy(update={"values": values})


def _outcome_columns(columns: Columns, preset: FeedPreset, choices: Choices) -> dict[str, Any]:
    chosen = chosen_among(columns, choices.label_outcomes)
    if not chosen and NONE in choices.label_outcomes:
        return {}
    if not chosen and preset.label:
        label = spelled_in(columns, preset.label) or preset.label
        return {"label": label, "scheme": preset.scheme, "expressions": dict(preset.expressions)}
    found = chosen[0] if chosen else _outcome_column(columns)
    # A scheme tells apart the codes that several have, and makes 0 and 1 types of fraud.
    has_codes = found and not columns[found].has_flags and columns[found].is_mostly(r".*\d.*", 0.5)
    return {"label": found, "scheme": best(columns, names.SCHEME) if has_codes else None}


def _outcome_column(columns: Columns) -> str | None:
    def has_reasons(column: Column) -> bool:
        # Short numbers, such as a store's, are reason codes by chance.
        known = (rows for v, rows in column.counts.items() if len(v) > 3 and reason_of(v))
        return 2 * sum(known) > len(column.filled)

    short = [name for name, column in columns.items() if 0 < column.distinct <= MOST_VALUES]
    few = [name for name in short if columns[name].distinct <= FEW_VALUES]
    flags = [name for name in few if columns[name].has_flags]
    words = [name for name in few if name not in flags and columns[name].distinct > 1]
    found = [
        *names.ranked(short, names.FEED_OUTCOME),
        *(name for name in short if has_reasons(columns[name])),
        *(
            name
            for name in words
            if any(map(proposed_label, columns[name].counts))
            and not is_named(name, names.STATUS)
            and not columns[name].has_numbers
        ),
        *(name for name in words if has_outcome_values(columns[name])),
    ]
    if not found and (mixed := [name for name in flags if columns[name].distinct > 1]):
        raise FraudhouseError(
            f"It is not clear whether {mixed[0]!r} says which of a feed's rows are frauds. If it"
            " does, pass --label-outcome with its name. If they all are, pass --label-outcome none."
        )
    return found[0] if found else None


def _kind(path: str, columns: Columns, outcome: str | None) -> str:
    for clues in ([Path(path).name], list(columns)):
        for kind, patterns in _KINDS.items():
            if best(clues, patterns):
                return kind
    # A list of outcomes that clears some rows says nothing of those that it lacks.
    counts = columns[outcome].counts if outcome in columns else {}
    return "verdicts" if "genuine" in map(proposed_label, counts) else "chargebacks"


def with_distinct_names(feeds: list[LabelFeed]) -> list[LabelFeed]:
    """A feed goes by its kind, unless that is taken."""
    named: list[LabelFeed] = []
    for number, feed in enumerate(feeds, start=1):
        taken = {"", *OWN_SOURCES, *(each.title for each in named)}
        own = (feed.table or "") if is_postgres(feed.path) else Path(feed.path).stem
        options = (feed.kind, plain(own), f"{feed.kind}_{number}")
        title = next(option for option in options if option not in taken)
        named.append(feed if title == feed.kind else feed.model_copy(update={"name": title}))
    return named
