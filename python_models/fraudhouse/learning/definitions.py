"""The settings that a model was trained under, and how today's differ from them."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from fraudhouse.load.cards import redact
from fraudhouse.settings import Settings
from fraudhouse.settings.learning import DetectorSettings

#: Raise this when the SQL of a feature or an edge changes, so that stored models are replaced.
FEATURE_VERSION = 1
FEATURE_SETTINGS = {
    *("amount", "currency", "entities", "numeric", "categorical", "expressions", "features"),
    *("status", "status_values", "where", "label_delay_days", "lookback_days", "graph"),
    *("latitude", "longitude", "country"),
}
TRAINING_SETTINGS = {
    *DetectorSettings.model_fields,
    *("method", "threshold", "training_days", "training_rows"),
}


def feature_definition(settings: Settings) -> str:
    """All that decides what a feature means. It is published, so it holds no card number."""
    wording = {"features": {"__all__": {"description"}}}
    values = _redacted(settings.model_dump(mode="json", include=FEATURE_SETTINGS, exclude=wording))
    has_labels = bool(settings.label or settings.labels)
    return json.dumps({**values, "labels": has_labels, "version": FEATURE_VERSION}, sort_keys=True)


def training_definition(settings: Settings, left_out: Sequence[str]) -> str:
    budget = {"daily_alert_budget"} if settings.threshold.aim == "budget" else set()
    values = settings.model_dump(include=TRAINING_SETTINGS | budget)
    return json.dumps({**values, "left_out": list(left_out)}, sort_keys=True)


def changed_settings(before: str, after: str) -> list[str]:
    """The names that differ between two definitions. An absent setting equals an empty one."""
    old, new = _read(before), _read(after)
    return [name for name in sorted(old | new) if old.get(name) != new.get(name)]


def breaking_changes(before: str, after: str) -> list[str]:
    """The changed feature settings, but for features that were only added beside the old ones."""
    old, new = (_read(each).get("features", {}) for each in (before, after))
    only_added = all(new.get(name) == definition for name, definition in old.items())
    harmless = "features" if only_added else None
    return [name for name in changed_settings(before, after) if name != harmless]


@cache
def _read(definition: str) -> dict[str, Any]:
    return {name: value for name, value in _redacted(json.loads(definition)).items() if value}


def _redacted(value: Any) -> Any:
    match value:
        case str():
            return redact(value)
        case list():
            return [_redacted(item) for item in value]
        case dict():
            return {_redacted(key): _redacted(item) for key, item in value.items()}
    return value
