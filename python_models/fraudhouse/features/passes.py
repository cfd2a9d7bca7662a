"""Arranges the features for `fh_features`: one pass over the events of each set of keys."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from fraudhouse.features.columns import RAW
from fraudhouse.features.measures import Measure
from fraudhouse.features.phrases import Feature

#: These can be computed from their results on parts of the events.
_FOLDING = ("count", "sum", "min", "max")


def feature_plan(declared: Iterable[Feature]) -> dict[str, Any]:
    """A feature that needs one pass is finished in it, which keeps the last join narrow."""
    features = list(declared)
    measures: dict[str, dict[str, Measure]] = defaultdict(dict)
    finished: dict[str | None, list[Feature]] = defaultdict(list)
    for feature in features:
        for measure in feature.term.measures:
            measures[_pass_of(measure)][measure.name] = measure
        finished[_only_pass(feature)].append(feature)
    handed_on = {m.name for feature in finished[None] for m in feature.term.measures}
    terms = [feature.term for feature in features]
    terms += [m.value for group in measures.values() for m in group.values() if m.value]
    read = {name for term in terms for name in term.columns}
    read |= {key for group in measures.values() for m in group.values() for key in m.key_columns}
    own = [feature for feature in features if feature.own_name]
    defined = sorted((feature.name, feature.term.sql) for feature in own)
    return {
        "raw_columns": sorted(name.removeprefix(RAW) for name in read if name.startswith(RAW)),
        "passes": [
            _pass(list(group.values()), finished[name], handed_on)
            for name, group in measures.items()
        ],
        "outputs": [{"name": f.name} if _only_pass(f) else _output(f) for f in features],
        "own": {feature.own_name: feature.name for feature in own},
        "own_digest": hashlib.sha256(repr(defined).encode()).hexdigest()[:16],
    }


def _pass_of(measure: Measure) -> str:
    """A `distinct` adds events of its own, so it shares its pass with no other measure."""
    return f"runs_{measure.name}" if measure.function == "distinct" else measure.group


def _only_pass(feature: Feature) -> str | None:
    measures = feature.term.measures
    groups = set(map(_pass_of, measures))
    return groups.pop() if len(groups) == 1 and not measures[0].whole_days else None


def _pass(measures: list[Measure], finished: list[Feature], handed_on: set[str]) -> dict[str, Any]:
    first = measures[0]
    values = {
        m.value_name: {
            "name": m.value_name,
            "sql": m.value.sql,
            "may_fail": m.value.may_fail,
            "is_of_labels": m.is_of_labels,
        }
        for m in measures
        if m.value
    }
    partials = {
        _partial_of(m): {"name": _partial_of(m), "function": m.function, "value": m.value_name}
        for m in measures
    }
    can_fold = all(measure.function in _FOLDING for measure in measures)
    return {
        "name": _pass_of(first),
        "windows": sorted({measure.seconds for measure in measures}),
        "partials": list(partials.values()) if can_fold else [],
        "keys_shared": list(first.keys),
        "key_parts": [part.sql for part in first.key_parts],
        "whole_days": first.whole_days,
        "has_labels": any(measure.is_of_labels for measure in measures),
        "own_columns": sorted(
            {name for feature in finished for name in feature.term.columns}
            - {"currency", *first.keys}
        ),
        "event_values": list(values.values()),
        "measures": [
            {
                "name": measure.name,
                "function": measure.function,
                "value": measure.value_name,
                "partial": _partial_of(measure),
                "seconds": measure.seconds,
                "in_same_currency": measure.in_same_currency,
            }
            for measure in measures
        ],
        "outputs": list(map(_output, finished))
        + [{"name": measure.name} for measure in measures if measure.name in handed_on],
    }


def _partial_of(measure: Measure) -> str:
    return f"{measure.function}_of_{measure.value_name or 'events'}"


def _output(feature: Feature) -> dict[str, Any]:
    sql, measures = feature.term.sql, feature.term.measures
    if len({m.group for m in measures}) == 1 < len(set(map(_pass_of, measures))):
        # A row that lacks the one set of keys has no value, as if one pass had finished it.
        has_keys = " and ".join(f"{key} is not null" for key in measures[0].keys)
        sql = f"case when {has_keys} then {sql} end"
    return {"name": feature.name, "sql": sql, "is_own": bool(feature.own_name)}
