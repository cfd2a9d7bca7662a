"""Trains the model that the plan calls for, and settles what serves after it."""

import json
from dataclasses import replace
from typing import Any

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.features.keys import in_words
from fraudhouse.learning.champion import Champion, scores_to_keep
from fraudhouse.learning.definitions import feature_definition, training_definition
from fraudhouse.learning.examples import Examples, TooFewLabels
from fraudhouse.learning.keys.step import planned_keys
from fraudhouse.learning.metrics import METRICS_SCHEMA
from fraudhouse.learning.model import Model
from fraudhouse.learning.train import train_without_labels
from fraudhouse.learning.trial import Trial
from fraudhouse.learning.window import Window
from fraudhouse.progress import say
from fraudhouse.warehouse import Warehouse

CANDIDATE_SCHEMA = pa.schema(
    {
        "model_version": pa.int32(),
        "method": pa.string(),
        "has_labels": pa.bool_(),
        "trained_from_second": pa.int64(),
        "trained_through_second": pa.int64(),
        "trained_as_of_second": pa.int64(),
        "training_rows": pa.int64(),
        "training_frauds": pa.int64(),
        "threshold": pa.float64(),
        "is_promoted": pa.bool_(),
        "reason": pa.string(),
        # Why this run put no model with labels into service, and the mature frauds that it had.
        "refusal": pa.string(),
        "tried_frauds": pa.int64(),
        "feature_settings": pa.string(),
        "settings": pa.string(),
        # The model's keys as JSON, and in words.
        "key_parts": pa.string(),
        "found_keys": pa.string(),
        "details": pa.string(),
        "model": pa.binary(),
        "held_out": pa.binary(),
        # The rest serves this run only, and is not kept.
        "metrics": pa.string(),
        "fold_starts": pa.list_(pa.float64()),
        "fold_models": pa.list_(pa.binary()),
        "fold_calibration": pa.string(),
    }
)

Candidate = dict[str, Any]


def train_if_due(warehouse: Warehouse) -> pa.Table:
    # DuckDB would keep its cache full while Python learns and scores. The audit gives it back.
    warehouse.fit_memory("window_rows", share=1 / 3)
    (plan,) = warehouse.rows("select * from plan")
    if plan["note"]:
        say(plan["note"])
    candidates = Succession(warehouse, plan).candidates() if plan["training"] else []
    for each in candidates:
        verdict = "goes into service" if each["is_promoted"] else "is stored but not promoted"
        say(f"Model version {each['model_version']} {verdict}. {each['reason']}")
    return pa.Table.from_pylist(candidates, CANDIDATE_SCHEMA)


def candidate_metrics(warehouse: Warehouse) -> pa.Table:
    found = warehouse.rows("select metrics from candidate where metrics is not null")
    return pa.Table.from_pylist(json.loads(found[0]["metrics"]) if found else [], METRICS_SCHEMA)


class Succession:
    """A refused model leaves the champion in service, or else the anomaly ranking."""

    def __init__(self, warehouse: Warehouse, plan: dict[str, Any]) -> None:
        self.keys = planned_keys(warehouse, "training")
        self.window, self.plan = Window(warehouse, left_out=plan["left_out"], keys=self.keys), plan
        self.settings = warehouse.settings
        self.version = len(warehouse.rows("select 1 from stored_models")) + 1
        self.is_overruled = warehouse.request.get("promote") == self.version
        self.champion = None
        if plan["champion_version"]:
            self.champion = Champion(self.window, plan["champion_version"])
        self.has_supervised_champion = bool(self.champion and self.champion.has_labels)

    def candidates(self) -> list[Candidate]:
        if self.plan["training"] == "unlabelled":
            return [self._without_labels(self.plan["shortage"])]
        tried = {"tried_frauds": self.plan["mature_frauds"]}
        try:
            trial = Trial(self.window, self.champion)
        except TooFewLabels as error:
            return [self._without_labels(str(error)) | tried]
        candidate = self._with_labels(trial) | tried
        if not candidate["refusal"] or self.has_supervised_champion:
            return [candidate]
        self.version += 1
        return [candidate, self._without_labels(candidate["refusal"]) | tried]

    def _with_labels(self, trial: Trial) -> Candidate:
        findings = trial.findings()
        faults = " ".join(finding.words for finding in findings if not finding.passed)
        words, refusal = faults or " ".join(finding.words for finding in findings), None
        if faults and self.is_overruled:
            words += " `fraudhouse promote` overruled this."
        elif faults:
            self._stop_if_nothing_can_serve(f"The new model is refused. {faults}", "the new model")
            refusal = (
                f"Version {self.version} was refused. {faults} To put it into service all the"
                f" same, run `fraudhouse promote {self.version}`."
            )
        candidate = self._describe(trial.training.model, trial.mature, words, not refusal)
        candidate |= {"refusal": refusal, "metrics": json.dumps(trial.metrics)}
        held_out = trial.held_out
        candidate["held_out"] = scores_to_keep(self.window, held_out)
        learned = f"select 1 from window_rows where is_new and {self.window.is_mature()} limit 1"
        if candidate["is_promoted"] and self.window.warehouse.rows(learned):
            candidate["fold_starts"] = held_out.starts
            candidate["fold_models"] = [model.to_bytes() for model in held_out.models]
            candidate["fold_calibration"] = held_out.calibration.to_json()
        return candidate

    def _without_labels(self, why: str) -> Candidate:
        """It is stored even beside a champion with labels, as the record of this attempt."""
        has_label_source = bool(self.settings.label or self.settings.labels)
        if not has_label_source:
            why = "There are no labels to learn from."
        elif not self.is_overruled:
            self._stop_if_nothing_can_serve(f"No new model can be trained. {why}", "anomaly scores")
        examples = self.window.unlabelled()
        model = train_without_labels(self.window, examples)
        is_needed = not (self.has_supervised_champion and self.plan["champion_can_serve"])
        words = f"The VAE alone ranks the rows, by how unusual they are. {why}"
        return self._describe(model, examples, words, is_needed) | {"refusal": why}

    def _stop_if_nothing_can_serve(self, fault: str, instead: str) -> None:
        if self.has_supervised_champion and not self.plan["champion_can_serve"]:
            raise FraudhouseError(
                f"{self.plan['unserved']} changed, so version {self.plan['champion_version']}"
                f" cannot serve any more. {fault} Nothing was changed. Undo that change and build"
                f" again, or run `fraudhouse promote {self.version}` to go on with {instead}."
            )

    def _describe(self, model: Model, examples: Examples, words: str, serves: bool) -> Candidate:
        if self.settings.pinned_version:
            serves, words = False, f"{words} Another version is pinned."
        return {
            "model_version": self.version,
            "method": model.method,
            "has_labels": model.calibration is not None,
            "trained_from_second": int(examples.second.min()),
            "trained_through_second": int(examples.second.max()),
            "trained_as_of_second": self.window.now,
            "training_rows": round(examples.weight.sum(dtype=float)),
            "training_frauds": examples.frauds,
            "threshold": model.threshold,
            "is_promoted": serves,
            "reason": f"{self.plan['reason']} {words}",
            "feature_settings": feature_definition(self.settings),
            "settings": training_definition(self.settings, model.left_out),
            "key_parts": json.dumps(self.keys),
            "found_keys": in_words(self.keys, self.settings),
            "details": json.dumps(model.detector.details()),
            "model": replace(model, keys=self.keys).to_bytes(),
        }
