"""Answers a batch of calls with one score and one commit."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

from fraudhouse.load.meanings import status_of
from fraudhouse.load.requests import BadRequest, Payment, Skipped
from fraudhouse.load.served import attempted_status
from fraudhouse.online.engine import Assessment
from fraudhouse.serve import metrics, openapi
from fraudhouse.serve.calls import Call, Reply
from fraudhouse.serve.present import Present
from fraudhouse.serve.reasons import reasons_for
from fraudhouse.serve.reports import LabelReport, OutcomeReport
from fraudhouse.serve.succession import Succession
from fraudhouse.settings.sources import DAY
from fraudhouse.stores import Decision, Outcome, PostedLabel, StoreError
from fraudhouse.web.logs import log

_CANNOT_WRITE = "The server cannot use its store. Its log says why."
#: A load balancer that sends nothing to an unhealthy server must get to try it again.
_SECONDS_UNHEALTHY = 5


class Checkout:
    def __init__(self, project_dir: Path, is_shadow: bool = False) -> None:
        self._succession, self._is_shadow = Succession(project_dir), is_shadow
        self._unhealthy_until = 0.0

    @property
    def _present(self) -> Present:
        return self._succession.present

    def tend(self) -> None:
        try:
            self._succession.tend()
        except StoreError as error:
            self._note_failure(error)

    def problem(self) -> str | None:
        return _CANNOT_WRITE if time.monotonic() < self._unhealthy_until else None

    def describe(self) -> dict[str, Any]:
        present = self._present
        return openapi.describe(present.build.settings, present.reader.columns)

    def answer(self, calls: Sequence[Call]) -> list[Reply]:
        try:
            self._present.catch_up()
            decided = iter(self._decide([call for call in calls if call.kind == "decisions"]))
        except StoreError as error:
            return [self._note_failure(error)] * len(calls)
        reported = iter(self._report([call for call in calls if call.kind != "decisions"]))
        return [next(decided if call.kind == "decisions" else reported) for call in calls]

    def _decide(self, calls: Sequence[Call]) -> list[Reply]:
        present = self._present
        rows = present.reader.read([call.body for call in calls]) if calls else []
        ids = [row["transaction_id"] for row in rows if isinstance(row, dict)]
        standing = present.store.decisions_for(ids) if ids else {}
        new: dict[str, Payment] = {}
        callers: dict[str, str] = {}
        for row, call in zip(rows, calls, strict=True):
            if isinstance(row, dict) and row["transaction_id"] not in standing:
                new.setdefault(row["transaction_id"], row)
                callers.setdefault(row["transaction_id"], call.caller)
        if new:
            try:
                recorded = present.record(self._decisions(list(new.values()), callers))
            except Exception:
                present.is_spoilt = True  # Its history has payments that the store has not.
                raise
            for decision in recorded:
                standing[decision.transaction_id] = decision
                self._count(decision)
        replies = [self._reply(row, standing) for row in rows]
        metrics.REPEATS.inc(len(ids) - len(new) - sum(each.status == 409 for each in replies))
        return replies

    def _count(self, decision: Decision) -> None:
        metrics.DECISIONS.labels(decision.decision).inc()
        for rule in decision.rules:
            metrics.RULE_MATCHES.labels(rule).inc()
        for entity in self._present.build.settings.entities:
            metrics.MISSING.labels(entity).inc(decision.payment.get(f"{entity}_id") is None)

    def _decisions(self, waiting: list[Payment], callers: Mapping[str, str]) -> list[Decision]:
        engine, decisions = self._present.engine, []
        while waiting:
            assessed = list(zip(waiting, engine.assess(waiting), strict=True))
            # A decline is history for the later seconds, so those are assessed again after it.
            declined = [p for p, a in assessed if a.decision == "decline" and not self._is_shadow]
            last = min((p["occurred_second"] for p in declined), default=float("inf"))
            final = [(p, a) for p, a in assessed if p["occurred_second"] <= last]
            waiting = [p for p in waiting if p["occurred_second"] > last]
            reasons = reasons_for([assessment for _, assessment in final], engine)
            for payment, assessment in final:
                name = assessment.transaction_id
                decision = self._decision(assessment, payment, reasons.get(name, []), callers[name])
                if decision.answered == "decline":
                    engine.set_status(name, attempted_status(decision))
                decisions.append(decision)
        return decisions

    def _decision(
        self, assessment: Assessment, payment: Payment, reasons: list[str], caller: str
    ) -> Decision:
        return Decision(
            transaction_id=assessment.transaction_id,
            payment=payment,
            decision=assessment.decision,
            is_shadow=self._is_shadow,
            run_id=self._present.build.run_id,
            model_version=self._present.build.model_version,
            fraud_probability=assessment.fraud_probability,
            risk=assessment.risk,
            is_over_threshold=assessment.is_over_threshold,
            anomaly_score=assessment.anomaly_score,
            graph_score=assessment.graph_score,
            rules=assessment.rules,
            reasons=reasons,
            caller=caller,
        )

    def _reply(
        self, row: Payment | BadRequest | Skipped, standing: Mapping[str, Decision]
    ) -> Reply:
        if isinstance(row, BadRequest):
            return Reply.refusal(422, row.cause, row.field)
        if isinstance(row, Skipped):
            unscored = Decision(transaction_id="", payment={}, decision="approve")
            return Reply.of(_answer(unscored) | {"transaction_id": row.transaction_id})
        decision, settings = standing[row["transaction_id"]], self._present.build.settings
        for entity in settings.entities:
            # One card's approval must not pass for another's, as when an order is paid anew.
            if len({row[f"{entity}_id"], decision.payment.get(f"{entity}_id")} - {None}) > 1:
                detail = (
                    f"A payment with this id and another {entity} has been decided on. Give each"
                    " attempt an id of its own."
                )
                return Reply.refusal(409, detail, settings.id)
        return Reply.of(_answer(decision))

    def _report(self, calls: Sequence[Call]) -> list[Reply]:
        try:
            read = [self._entry(call) for call in calls]
            if entries := [each for each in read if not isinstance(each, Reply)]:
                self._present.record(entries)
        except StoreError as error:
            return [self._note_failure(error)] * len(calls)
        return [each if isinstance(each, Reply) else self._receipt(each) for each in read]

    def _entry(self, call: Call) -> Outcome | PostedLabel | Reply:
        present = self._present
        report = (OutcomeReport if call.kind == "outcomes" else LabelReport).read(call.body)
        if isinstance(report, Reply):
            return report
        [stored_id] = present.reader.transaction_ids([report.transaction_id])
        if stored_id is None:
            return Reply.refusal(422, "transaction_id is not a payment's id.", "transaction_id")
        if isinstance(report, OutcomeReport):
            word = str(report.status).strip().lower()
            status = status_of(word, present.build.settings.status_values)
            if status not in ("approved", "declined"):
                detail = "status must be approved, declined, or your files' word for one of them."
                return Reply.refusal(422, detail, "status")
            if not present.store.decisions_for([stored_id]):
                detail = "No payment with this transaction_id was decided on lately."
                return Reply.refusal(404, detail, "transaction_id")
            ended = cast(Literal["approved", "declined"], status)
            return Outcome(transaction_id=stored_id, status=ended, caller=call.caller)
        assert isinstance(report, LabelReport)
        if report.reported_at is None:
            second = present.now.second
        elif (given := present.reader.second(report.reported_at)) is None:
            return Reply.refusal(422, "reported_at is not a time.", "reported_at")
        elif (second := given) >= time.time() + DAY:
            return Reply.refusal(422, "reported_at is in the future.", "reported_at")
        return PostedLabel(
            transaction_id=stored_id,
            is_fraud=report.is_fraud,
            reported_second=second,
            caller=call.caller,
        )

    def _receipt(self, entry: Outcome | PostedLabel) -> Reply:
        is_known = self._present.engine.second_of(entry.transaction_id) is not None
        status = 200 if is_known or isinstance(entry, Outcome) else 202
        return Reply.of({"transaction_id": entry.transaction_id}, status)

    def _note_failure(self, error: StoreError) -> Reply:
        if not self.problem():
            log.error(str(error))
            self._unhealthy_until = time.monotonic() + _SECONDS_UNHEALTHY
        return Reply.refusal(503, f"{_CANNOT_WRITE} Send this request again later.")


def _answer(decision: Decision) -> dict[str, Any]:
    return {
        "transaction_id": decision.transaction_id,
        "fraud_probability": decision.fraud_probability,
        "decision": decision.answered,
        "reasons": decision.reasons if decision.answered != "approve" else [],
        "rules": decision.rules,
        "model_version": decision.model_version,
    } | ({"shadow_decision": decision.decision} if decision.is_shadow else {})
