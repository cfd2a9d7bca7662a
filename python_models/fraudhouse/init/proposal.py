"""From a user's files and flags to a project's settings."""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.init import delay, forms, leaks, names, outcomes, roles, secrets
from fraudhouse.init.amounts import propose_amount
from fraudhouse.init.choices import NONE, Choices
from fraudhouse.init.columns import spelled_in
from fraudhouse.init.draft import Draft, follow_flags, follow_preset
from fraudhouse.init.entities import propose_entities
from fraudhouse.init.features import propose_features
from fraudhouse.init.feeds import own_disputes, propose_feed, with_distinct_names
from fraudhouse.init.label_values import map_values
from fraudhouse.init.notes import notes_on
from fraudhouse.init.rows import condition, inputs_of
from fraudhouse.init.sources import Sampled, sample_transactions, source_settings
from fraudhouse.init.statuses import map_statuses, propose_status
from fraudhouse.init.trial import try_loading
from fraudhouse.load.texts import ROUNDED, ROUNDED_ADVICE
from fraudhouse.load.times import lacks_the_year
from fraudhouse.settings import Settings, parse_settings
from fraudhouse.settings.addresses import check_address
from fraudhouse.settings.sources import LabelFeed

_ADVICE = "Check the flags."
_ORDER = """
    transactions where id time time_unit time_format timezone amount currency status status_values
    label label_values label_time entities expressions numeric categorical keep incumbent labels
    label_delay_days
"""
#: A payment's id comes again on its events and items, but not on this many rows.
_MOST_ROWS_OF_A_PAYMENT = 10


@dataclass(frozen=True)
class Proposal:
    settings: dict[str, Any]
    left_out: dict[str, str]
    notes: list[str]


def propose(choices: Choices, project_dir: Path) -> Proposal:
    chosen = {
        "timezone": choices.timezone or "UTC",
        "label_delay_days": choices.label_delay_days or 0,
    }
    parse_settings(chosen | forms.chosen_time_form(choices), _ADVICE)
    for path in filter(None, (choices.transactions, choices.join, *choices.labels)):
        try:
            check_address(path)
        except ValueError as error:
            raise FraudhouseError(f"Cannot use a path that was given: {error}.") from None
    sampled = sample_transactions(choices)
    draft, statuses = _main_roles(sampled, choices)
    _refuse_unfit_columns(draft)
    values = _time_forms(sampled, draft, choices)

    zone = values.get("timezone", "UTC")
    feeds = [propose_feed(*place, sampled, draft, choices, zone) for place in _feed_places(choices)]
    if "label" not in draft.roles and all(feed.kind != "chargebacks" for feed in feeds):
        feeds += own_disputes(sampled, draft, choices, values)
    feeds = with_distinct_names(feeds)
    if not feeds and "label" not in draft.roles:
        is_settled = bool(choices.status_values or sampled.preset.status_values)
        outcomes.ask_for_the_label(draft, is_settled)
    _refuse_unused_flags(choices, draft, feeds)
    values |= _value_maps(sampled, draft, choices, statuses)

    later = draft.free(lambda c: names.is_outcome(c.name) or outcomes.has_outcome_values(c))
    draft.left_out |= dict.fromkeys(later, "tells an outcome")
    features = propose_features(draft)
    values |= draft.settings() | {"transactions": _source(sampled, draft, choices, project_dir)}
    values |= {"where": sampled.where} if sampled.where else {}
    feeds = [_unless_undated(feed, sampled, values, choices) for feed in feeds]
    if feeds:
        values["labels"] = [{"kind": f.kind} | source_settings(f, project_dir) for f in feeds]
    settings = parse_settings(values, _ADVICE)

    by_values = leaks.leaking_columns(features, sampled, settings, feeds)
    by_name = [name for name in later if names.is_outcome(name) and draft.columns[name].distinct]
    leaks.refuse(by_name if choices.labels or settings.label else [], by_values)
    _refuse_nothing_to_model(settings)
    try_loading(settings, project_dir)
    values["label_delay_days"], reasons = _label_delay(sampled, settings, feeds, choices)
    return Proposal(
        settings={name: values[name] for name in _ORDER.split() if name in values},
        left_out=draft.left_out,
        notes=[*draft.notes, *notes_on(sampled, draft, settings), *reasons],
    )


def _feed_places(choices: Choices) -> list[tuple[str, str | None]]:
    tables: list[str | None] = [*choices.label_tables] or [None]
    if len(tables) not in (1, len(choices.labels)):
        raise FraudhouseError("Pass --label-table once for all feeds, or once for each --labels.")
    return list(zip(choices.labels, cycle(tables)))


def _main_roles(sampled: Sampled, choices: Choices) -> tuple[Draft, dict[str, str]]:
    """First by the flags, then by the preset, and then by names and values. Also the statuses."""
    draft = Draft(sampled.columns())
    follow_flags(draft, choices, sampled.preset)
    in_use = inputs_of(sorted(draft.used()), draft.expressions) + list(choices.label_times)
    in_use += condition(choices.where).inputs if choices.where else []
    draft.bar(secrets.plain_secrets(draft.columns, in_use))
    follow_preset(draft, sampled.preset)
    secrets.leave_out_suspected_secrets(draft)
    propose_amount(draft)
    roles.propose_label(draft, choices)
    roles.propose_incumbent(draft)
    roles.propose_time(draft)
    statuses = propose_status(draft)
    propose_entities(draft)
    roles.propose_id(draft)
    for name in inputs_of(draft.roles.get("time", []), draft.expressions):
        if name in draft.free():
            draft.left_out[name] = "read as the time"
    if (rising := sampled.main.source.rising) and rising in draft.free():
        draft.left_out[rising] = "tells which rows are new"
    return draft, statuses


def _time_forms(sampled: Sampled, draft: Draft, choices: Choices) -> dict[str, Any]:
    values: dict[str, Any] = {}
    preset, chosen = sampled.preset, forms.chosen_time_form(choices)
    if lacks_the_year(choices.time_format):
        time = draft.roles.get("time") or ["COL"]
        raise FraudhouseError(roles.ask_for_the_year(time, str(choices.time_format)))
    if preset.time_unit and spelled_in(draft.roles.get("time", []), str(preset.roles["time"])):
        chosen = {"time_unit": preset.time_unit} | chosen
    for role in ("label_time", "time"):
        time = [name for name in draft.roles.get(role, []) if name in draft.columns]
        if time and (files := sampled.holding(time)) and draft.columns[time[0]].distinct:
            usual = values.get("time_format") or preset.time_format
            values |= chosen or forms.time_form(files, time, choices, usual)
    if draft.one("time"):
        values |= chosen
        if zone := forms.time_zone(draft.columns, choices):
            values["timezone"] = zone
    return values


def _value_maps(
    sampled: Sampled, draft: Draft, choices: Choices, statuses: dict[str, str]
) -> dict[str, Any]:
    """What the labels and the statuses mean, from whole columns."""
    maps = {}
    label, status = draft.column_of("label"), draft.one("status")
    if label and sampled.has(draft, label.name):
        rows = sampled.payments(draft, label.name)
        maps["label_values"] = map_values(label.name, rows, choices.label_values, draft.notes)
        if choices.label is None:
            outcomes.ask_about_blanks(label)
    if status and sampled.has(draft, status):
        text = pc.utf8_lower(sampled.payments(draft, status)[0]).fill_null("")
        found, rows = pc.value_counts(text).flatten()
        counts = Counter(dict(zip(found.to_pylist(), rows.to_pylist(), strict=True)))
        maps["status_values"] = map_statuses(
            draft, counts, statuses, sampled.preset, choices.status_values
        )
    return {name: meanings for name, meanings in maps.items() if meanings}


def _source(sampled: Sampled, draft: Draft, choices: Choices, project_dir: Path) -> dict[str, Any]:
    amount = inputs_of(draft.roles.get("amount", []), draft.expressions)
    numeric = [*draft.roles.get("numeric", []), *draft.roles.get("incumbent", [])]
    sources = []
    for survey in filter(None, (sampled.main, sampled.joined)):
        own = {name: draft.columns[name] for name in survey.columns if name in draft.columns}
        form = forms.decimal_mark(survey.source, own, amount, numeric, choices)
        sources.append(source_settings(survey.source, project_dir) | form)
    units = forms.minor_units(draft.column_of("amount"), choices, sampled.preset)
    if choices.amount_in_cents and not units:
        raise FraudhouseError("--amount-in-cents needs an amount column of whole numbers.")
    return sources[0] | units | ({"join": sources[1]} if sampled.joined else {})


def _unless_undated(
    feed: LabelFeed, sampled: Sampled, values: dict[str, Any], choices: Choices
) -> LabelFeed:
    """A list of frauds may only repeat each payment's time. Its labels would be known at once."""
    settings = parse_settings(values, _ADVICE)
    is_chosen = any(spelled_in(feed.reported_at, name) for name in choices.label_times)
    if is_chosen or not (feed.reported_at and _has_dates(sampled, settings)):
        return feed
    lags = delay.feed_lags(settings, sampled.main.source, feed)
    return feed.model_copy(update={"reported_at": []}) if delay.are_instant(lags) else feed


def _has_dates(sampled: Sampled, settings: Settings) -> bool:
    inputs = inputs_of([*settings.time, *settings.label_time], settings.expressions)
    is_in_one_file = all(spelled_in(sampled.main.columns, name) for name in inputs)
    return bool(settings.time) and is_in_one_file and settings.time_unit != "order"


def _label_delay(
    sampled: Sampled, settings: Settings, feeds: list[LabelFeed], choices: Choices
) -> tuple[float, list[str]]:
    days, source = choices.label_delay_days, "as you chose"
    has_dates = _has_dates(sampled, settings)
    if days is None and has_dates:
        lags = delay.report_lags(settings, sampled.main.source, feeds)
        if len(lags) >= delay.FEWEST_REPORTS:
            days = delay.delay_days(lags)
            source = f"as 95% of {len(lags):,} frauds were reported by then"
    if days is None and sampled.preset.label_delay_days is not None:
        days, source = sampled.preset.label_delay_days, "by the preset"
    if days is None and (not settings.time or settings.time_unit == "order"):
        days, source = 0, "as there are no dates"
    if days is None:
        days, source = settings.label_delay_days, "by default (--label-delay-days changes it)"
    notes = [f"Labels count after {days:g} days, {source}."]
    has_waiting_labels = days and has_dates and (settings.label or feeds)
    if has_waiting_labels and (span := delay.days_covered(settings, sampled.main.source)) <= days:
        notes.append(
            f"No label is mature yet, as the transactions cover only {span:.1f} days. Until some"
            " are, rows are ranked by how unusual they are. If your labels are final already, run"
            " init with --label-delay-days 0, or set `label_delay_days`."
        )
    return int(days) if days % 1 == 0 else days, notes


def _refuse_unfit_columns(draft: Draft) -> None:
    for parts in (draft.roles.get("id", []), *draft.entities.values()):
        for column in (draft.columns[name] for name in parts if name in draft.columns):
            if column.is_mostly(ROUNDED, share=0.01):
                raise FraudhouseError(
                    f"{column.name!r} holds numbers like 2.7E+15: {ROUNDED_ADVICE}"
                )
    ids = draft.column_of("id")
    if ids and _MOST_ROWS_OF_A_PAYMENT * ids.distinct < len(ids.filled):
        raise FraudhouseError(
            f"{ids.name!r} repeats too often to identify a transaction. Name another with --id, or"
            " pass --id none, and an id is derived."
        )


def _refuse_unused_flags(choices: Choices, draft: Draft, feeds: list[LabelFeed]) -> None:
    """These flags apply to whichever file has the column, so a slip would go unnoticed."""
    keys = ["+".join(parts) for feed in feeds for parts in feed.key.values()]
    times = [*draft.roles.get("label_time", []), *(n for feed in feeds for n in feed.reported_at)]
    chosen_keys = [key.rpartition("=")[2] for key in choices.label_keys]
    for flag, chosen, used in (
        ("--label-key", chosen_keys, keys),
        ("--label-rising", choices.label_risings, [feed.rising or NONE for feed in feeds]),
        ("--label-time", choices.label_times, times),
        ("--label-outcome", choices.label_outcomes, [feed.label or NONE for feed in feeds]),
    ):
        if unused := [name for name in chosen if not spelled_in(used, name)]:
            raise FraudhouseError(f"{flag} names {unused[0]!r}, but no file of labels has it.")
    if choices.status_values and not draft.one("status"):
        raise FraudhouseError("--status-value needs a column of statuses. Name it with --status.")
    if choices.label_values and not (draft.one("label") or any(feed.label for feed in feeds)):
        raise FraudhouseError(
            "--label-value needs a column of labels. Name it with --label, or for a feed with"
            " --label-outcome."
        )


def _refuse_nothing_to_model(settings: Settings) -> None:
    if not (settings.amount or settings.numeric or settings.categorical or settings.entities):
        raise FraudhouseError(
            "No column was found to learn from. Name some with --amount, --entity and --feature."
        )
