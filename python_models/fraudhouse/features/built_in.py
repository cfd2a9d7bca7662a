"""Expands the entries of built_in.yml over a project's entities, columns and spans."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import resources
from itertools import product
from typing import Any

import yaml

from fraudhouse.features.columns import Column, built_in_columns
from fraudhouse.features.keys import Key, key_column, name_of
from fraudhouse.features.measures import (
    CannotComputeError,
    Term,
    aggregated,
    as_number,
    column_named,
    substituted,
)
from fraudhouse.features.phrases import Feature, Phrase, here, the_last
from fraudhouse.settings import Settings
from fraudhouse.settings.features import Declaration
from fraudhouse.settings.sources import slug

#: Each costs a sort of the window.
_PAIRED_CATEGORIES = 2
_INHERITED = ("per", "where", "over", "window")
#: The entries that a found key gets, each with its spans. The others cost more than they add.
_OF_A_KEY: Mapping[str, Sequence[str | None]] = {
    "seen__{entity}__count_{span}": ["7d", "habit"],
    "seen__{entity}__since_last": [None],
    "seen__{entity}__since_first": [None],
    "seen__{entity}__mean_{span}": ["habit"],
    "seen__{entity}__amount_to_habit": [None],
    "known__{entity}__frauds_{span}": ["habit"],
    "known__{entity}__fraud_rate_{span}": ["7d", "habit"],
    "known__{entity}__amount_to_genuine": [None],
    "known__{entity}__since_first_fraud": [None],
    "known__{entity}__since_last_fraud": [None],
    "known__{entity}__since_last_genuine": [None],
}
_OF_A_CODE: Mapping[str, Sequence[str | None]] = {
    "seen__category__count__{category}": [None],
    "seen__category__amount_to_habit__{category}": [None],
    "known__category__fraud_rate__{category}": [None],
}
#: All keys share their topics, as they all stand for the same person.
_SUBJECT_OF_KEYS = "look-alike"


@cache
def entries() -> dict[str, dict[str, Any]]:
    return yaml.safe_load(resources.files(__package__).joinpath("built_in.yml").read_bytes())


def built_in_features(settings: Settings) -> Iterator[Feature]:
    columns = built_in_columns(settings)
    others = sorted(set(settings.entities) - {"card"})
    categories = list(map(slug, settings.categorical))
    choices = {
        "entity": sorted(settings.entities),
        "other": others,
        "partner": [*others, *(f"cat_{name}" for name in categories[:_PAIRED_CATEGORIES])],
        "number": list(map(slug, settings.numeric)),
        "category": categories,
    }
    for pattern, entry in entries().items():
        loops = re.findall(r"{(\w+)}", pattern)
        values = [entry["windows"] if loop == "span" else choices[loop] for loop in loops]
        for combination in product(*values):
            chosen = dict(zip(loops, combination, strict=True))
            with suppress(CannotComputeError):
                yield _feature(pattern.format(**chosen), entry, chosen, columns, settings)


def key_features(key: Key, settings: Settings) -> Iterator[Feature]:
    """A found key is expanded as an entity is, and a code as a category is."""
    name, column = name_of(key), key_column(key, settings)
    columns = built_in_columns(settings) | {name: column, f"cat_{name}": column}
    if column.parts:
        loop, patterns = "entity", _OF_A_KEY
        words = {"subject": _SUBJECT_OF_KEYS, "here": f"with the same {column.words}"}
    else:
        loop, patterns, words = "category", _OF_A_CODE, {}
    for pattern, spans in patterns.items():
        for chosen in ({loop: name} | ({"span": span} if span else {}) for span in spans):
            with suppress(CannotComputeError):
                entry = entries()[pattern]
                made = _feature(pattern.format(**chosen), entry, chosen, columns, settings)
                # No stored column holds the key, and the card's habit is no yardstick for it.
                phrase = made.phrase._replace(habit="none" if made.phrase.habit == "none" else None)
                yield replace(made, phrase=phrase, slots=made.slots | words, about=None)


def _feature(
    name: str,
    entry: dict[str, Any],
    chosen: dict[str, str],
    columns: Mapping[str, Column | None],
    settings: Settings,
) -> Feature:
    phrase = Phrase(**{key: entry[key] for key in Phrase._fields if key in entry})
    given = _filled({k: v for k, v in entry.items() if k not in Phrase._fields}, chosen)
    given.pop("windows", None)
    given["window"] = None if chosen.get("span") == "habit" else chosen.get("span")
    parts, whole_days = given.pop("parts", {}), given.pop("whole_days", False)
    inherited = {key: given.pop(key) for key in _INHERITED if key in given}

    def named(name: str) -> Term | None:
        if name in parts:
            return as_number(term_of(parts[name]))
        return Term.of(column_named(name, columns)) if name in columns else None

    def term_of(part: dict[str, Any]) -> Term:
        if "formula" in part:
            return substituted(Declaration(**part).formula or "", named)
        declared = Declaration(**inherited | part)
        where = _condition(declared.where, named, settings)
        return aggregated(declared, where, columns, settings, whole_days)

    term = term_of(given)
    span = Declaration.model_construct(window=inherited["window"]).window_seconds
    slots = {"span": the_last(span or settings.lookback_seconds)}
    stored = {"number": "num_{}", "category": "cat_{}", "partner": "{}", "other": "{}"}
    for loop in stored.keys() & chosen.keys():
        slots["column"] = column_named(stored[loop].format(chosen[loop]), columns).words
    about = "currency" if "currency_code" in term.columns else None
    if "category" in chosen:
        about, slots["here"] = f"cat_{chosen['category']}", f"with this {slots['column']}"
    elif per := inherited.get("per"):
        entity = per if isinstance(per, str) else per[0]
        subject = column_named(entity, columns).words
        about, slots = f"{entity}_id", slots | {"subject": subject, "here": here(subject)}
    return Feature(name, term, phrase, slots, about)


def _condition(
    sql: str | None, named: Callable[[str], Term | None], settings: Settings
) -> Term | None:
    if sql is None or (sql == "status = 'approved'" and not settings.status):
        return None
    status = {"status": Column("status", "string", "status") if settings.status else None}
    return substituted(sql, lambda n: Term.of(column_named(n, status)) if n in status else named(n))


def _filled(template: Any, chosen: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(value, chosen) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, chosen) for value in template]
    return template.format(**chosen) if isinstance(template, str) else template
