"""Decides whether a run trains, and so how much history it has to read."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.graph.rows import Reach
from fraudhouse.learning.columns import column_titles, redefining_runs, short_of_history
from fraudhouse.learning.definitions import (
    breaking_changes,
    changed_settings,
    feature_definition,
    training_definition,
)
from fraudhouse.learning.examples import FEWEST_FRAUDS, shortage
from fraudhouse.learning.model import Model
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

#: After a refusal, so many times the frauds are worth another try before the schedule's.
MORE_FRAUDS = 1.5
PLAN_SCHEMA = pa.schema(
    [("run_id", pa.int32()), ("champion_version", pa.int32())]
    + [(name, pa.string()) for name in ("training", "reason", "note", "shortage", "unserved")]
    + [(name, pa.bool_()) for name in ("champion_can_serve", "expects_labels")]
    + [("follows_two_edges", pa.bool_())]
    + [("left_out", pa.list_(pa.string())), ("mature_frauds", pa.int64())]
    + [(f"{name}_from_second", pa.int64()) for name in ("training", "targets", "labels", "late")]
    + [("window_from_second", pa.int64()), ("window_to_second", pa.int64())]
)

StoredModel = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    #: `labelled`, for a model that must pass the gate, or `unlabelled`, for the anomaly ranking.
    training: str | None = None
    reason: str | None = None
    #: Why training that is due does not happen.
    note: str | None = None


def plan_run(warehouse: Warehouse) -> pa.Table:
    settings, service = warehouse.settings, Service(warehouse)
    champion, decision = service.champion, service.decide()
    is_pinned = bool(settings.pinned_version)
    # Verdicts alone come only after alerts, so a project with no other labels awaits none.
    has_feed = any(feed.kind != "verdicts" or feed.lists_every_fraud for feed in settings.labels)
    is_supervised = bool(champion and champion["has_labels"])

    are_stale = warehouse.rows("select * from stale_features")
    (new,) = warehouse.rows(
        "select min(occurred_second) as earliest, max(occurred_second) as latest"
        f" from transactions where {'true' if are_stale else f'run_id = {warehouse.run_id}'}"
    )
    targets_from, window_to, training_from = new["earliest"], new["latest"], None
    if decision.training or "evaluate" in warehouse.request:
        training_from = service.training_from
        targets_from = training_from if targets_from is None else min(targets_from, training_from)
        window_to = service.now
    plan = {
        **vars(decision),
        "run_id": warehouse.run_id,
        "champion_version": champion and champion["model_version"],
        "champion_can_serve": bool(champion and not service.obstacles(champion)),
        "expects_labels": bool(settings.label or has_feed) and not is_pinned,
        "unserved": _listed(service.changes(champion)) if champion and not is_pinned else None,
        "left_out": service.left_out,
        "training_from_second": training_from,
        "targets_from_second": targets_from,
        "window_to_second": window_to,
    }
    if decision.training or not is_supervised:
        plan |= {"shortage": service.shortage, "mature_frauds": service.mature_labels[1]}
    if targets_from is not None:
        labels_from = targets_from - settings.lookback_days * DAY
        window_from = labels_from - settings.label_delay_seconds
        (late,) = warehouse.rows(
            f"select coalesce(min(occurred_second), {window_from}) as earliest"
            " from label_events"
            f" where occurred_second < {window_from} and known_second >= {labels_from}"
        )
        plan["labels_from_second"], plan["window_from_second"] = labels_from, window_from
        plan["late_from_second"] = late["earliest"]
        plan["follows_two_edges"] = training_from is not None or service.follows_two_edges()
    return pa.Table.from_pylist([plan], PLAN_SCHEMA)


class Service:
    """The stored models, beside today's settings and labels."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.settings = warehouse, warehouse.settings
        self.now: int = warehouse.rows("select now_second from clock")[0]["now_second"]
        self.mature_to = self.now - self.settings.label_delay_seconds
        self.training_from = self.mature_to - self.settings.training_days * DAY
        self.left_out = short_of_history(warehouse, self.training_from, self.mature_to)
        self.redefined = redefining_runs(warehouse)
        self.models = warehouse.rows(
            "select model_version, run_id, has_labels, is_promoted, trained_as_of_second,"
            " tried_frauds, feature_settings, settings from stored_models order by model_version"
        )
        self.champion = self._champion()

    def obstacles(self, model: StoredModel) -> list[str]:
        """The settings and columns whose change keeps a model from serving."""
        names = breaking_changes(model["feature_settings"], feature_definition(self.settings))
        return names or sorted(
            column for column, run_id in self.redefined.items() if run_id > model["run_id"]
        )

    def changes(self, model: StoredModel) -> list[str]:
        """All in which a model that is trained now would be set up otherwise than this one."""
        return self.obstacles(model) or [
            *changed_settings(model["feature_settings"], feature_definition(self.settings)),
            *changed_settings(model["settings"], training_definition(self.settings, self.left_out)),
        ]

    def follows_two_edges(self) -> bool:
        """Whether the champion reads its neighbours' neighbours, which then need edges too."""
        version = self.champion and self.champion["model_version"]
        (row,) = self.warehouse.rows(
            f"select model from stored_models where model_version = {version}"
        )
        return Model.from_bytes(row["model"]).detector.reach in (Reach.NEAREST, Reach.ALL)

    def decide(self) -> Decision:
        champion, request = self.champion, self.warehouse.request
        if champion is None:
            return self._train("The first model.")
        if obstacles := self.obstacles(champion):
            return self._train(f"{_listed(obstacles)} changed.")
        is_requested = bool(request.get("retrain"))
        if not is_requested and (
            self.settings.pinned_version or request.keys() & {"evaluate", "promote"}
        ):
            return Decision()

        latest = self.models[-1]
        # A change that the latest model has tried already waits for the schedule.
        changed = self.changes(champion) if self.changes(latest) else []
        is_due = self.now - latest["trained_as_of_second"] >= self.settings.retrain_every_days * DAY
        reason = "Requested." if is_requested else "Scheduled." if is_due else None
        if changed:
            is_taken_up = changed == ["left_out"]
            reason = (
                "A column has enough history." if is_taken_up else f"{_listed(changed)} changed."
            )
        if not (champion["has_labels"] or reason or self.shortage):
            has_more = self.mature_labels[1] >= MORE_FRAUDS * (latest["tried_frauds"] or 0)
            reason = "More labels are mature." if has_more else None
        if reason is None:
            return Decision()

        if feeds := self.warehouse.rows("select * from feed_health where problem is not null"):
            return Decision(
                note=" ".join(["Retraining is blocked.", *(f["problem"] for f in feeds)])
            )
        if champion["has_labels"]:
            if self.shortage:
                return Decision(note=f"Retraining is blocked. {self.shortage}")
            # A scheduled challenger waits until there are enough mature live frauds to judge it on.
            live_frauds = self._count_labels(champion["trained_as_of_second"] + 1)[1]
            if not (changed or is_requested) and live_frauds < FEWEST_FRAUDS:
                return Decision()
        return self._train(reason)

    def _train(self, reason: str) -> Decision:
        if self.left_out:
            titles = _listed([column_titles(self.settings)[column] for column in self.left_out])
            reason += (
                f" Left out until half of the training period has it: {titles}, which the files"
                " of most stored transactions do not supply."
            )
        return Decision("unlabelled" if self.shortage else "labelled", reason)

    def _champion(self) -> StoredModel | None:
        by_version = {model["model_version"]: model for model in self.models}
        if pinned := self.settings.pinned_version:
            if "promote" in self.warehouse.request:
                raise FraudhouseError(
                    f"Version {pinned} is pinned. Remove `pinned_version` to promote a version."
                )
            return self._chosen(
                pinned,
                "Pin one of them, or remove `pinned_version`.",
                "remove `pinned_version` to train a new model",
            )
        promotions = self.warehouse.rows("select run_id, model_version from promotions")
        events = [*promotions, *(model for model in self.models if model["is_promoted"])]
        in_service = [
            by_version[event["model_version"]]
            for event in sorted(events, key=lambda event: event["run_id"])
            if event["model_version"] in by_version
        ]
        champion = in_service[-1] if in_service else None
        wanted = self.warehouse.request.get("promote")
        # A model that stopped its build was never stored, and is trained again under its number.
        is_next = champion and self.obstacles(champion) and wanted == len(self.models) + 1
        if wanted is None or is_next:
            return champion
        return self._chosen(wanted, "Promote one of them.", "promote a later version")

    def _chosen(self, version: Any, if_unknown: str, if_outdated: str) -> StoredModel:
        versions = [model["model_version"] for model in self.models]
        if type(version) is not int or version not in versions:
            raise FraudhouseError(
                f"There is no model version {version}. The stored versions are"
                f" {', '.join(map(str, versions)) or 'none'}. {if_unknown}"
            )
        model = self.models[versions.index(version)]
        if obstacles := self.obstacles(model):
            raise FraudhouseError(
                f"Version {version} was trained on other features: {_listed(obstacles)} changed"
                f" since. Change that back, or {if_outdated}."
            )
        return model

    @cached_property
    def mature_labels(self) -> tuple[int, int]:
        return self._count_labels(self.training_from)

    @cached_property
    def shortage(self) -> str | None:
        """What is missing for a model that learns from labels, if anything is."""
        problem = shortage(*self.mature_labels)
        frauds = self.mature_labels[1]
        if not problem or frauds >= FEWEST_FRAUDS:
            return problem
        (other,) = self.warehouse.rows(
            "select min(occurred_second) as earliest, count(distinct case when occurred_second"
            f" < {self.training_from} then transaction_id end) as older,"
            f" count(distinct case when occurred_second > {self.mature_to} then transaction_id end)"
            " as younger from label_events where is_fraud"
        )
        if other["older"] and frauds + other["older"] >= FEWEST_FRAUDS:
            days = math.ceil((self.mature_to - other["earliest"]) / DAY)
            return (
                f"The training period has {frauds:,} mature frauds, where {FEWEST_FRAUDS} are"
                f" needed. {other['older']:,} more are older than `training_days`"
                f" ({self.settings.training_days}). Set it to {days}, or add recent labels."
            )
        if other["younger"] and not frauds:
            return (
                f"None of the {other['younger']:,} frauds is mature, where {FEWEST_FRAUDS} are"
                " needed. A label is mature once its transaction is `label_delay_days`"
                f" ({self.settings.label_delay_days:g}) older than the latest one. Add more"
                " history, or lower `label_delay_days`."
            )
        return problem

    def _count_labels(self, since: int) -> tuple[int, int]:
        """Mature transactions from `since` that have a label, and those ever reported as fraud."""
        (counts,) = self.warehouse.rows(
            "select count(distinct transaction_id) as total,"
            " count(distinct case when is_fraud then transaction_id end) as frauds"
            f" from label_events where known_second <= {self.now}"
            f" and occurred_second between {since} and {self.mature_to}"
        )
        return counts["total"], counts["frauds"]


def _listed(names: list[str]) -> str | None:
    return ", ".join(f"`{name}`" for name in names) or None
