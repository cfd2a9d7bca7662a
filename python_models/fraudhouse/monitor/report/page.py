"""Puts the figures and charts into the templates of the report and of the model's document."""

import json
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from fraudhouse.errors import FraudhouseError
from fraudhouse.monitor.report import cases, charts, formats, queries, svg
from fraudhouse.monitor.report.budgets import compare_budgets
from fraudhouse.monitor.report.facts import Facts
from fraudhouse.monitor.report.queries import Row
from fraudhouse.records import utc_now

_HISTORY_ROWS = 6
_TEMPLATES = formats.environment()
_TEMPLATES.globals |= {"cases": cases, "charts": charts, "meter": svg.meter}


def render_report(published: DuckDBPyConnection, status: Row, budget: int | None) -> str:
    """`status` is what `read_status` gives, and `budget` the setting `daily_alert_budget`."""
    facts = Facts(published, "report")
    model, queue, rings = facts.row("model"), facts.rows("queue"), facts.rows("top_rings")
    review_cost = model["review_cost"] if model else 0
    return _render(
        "report.html",
        facts,
        status,
        model=model,
        budget=budget,
        budgets=compare_budgets(facts.rows("places"), budget, review_cost),
        queue=queue,
        histories=list(_histories(published, queue)),
        rings=[each | {"ties": queries.ring_ties(published, each["ring_id"])} for each in rings],
    )


def render_model_document(published: DuckDBPyConnection, status: Row) -> str:
    facts = Facts(published, "model")
    if not (model := facts.row("model")):
        raise FraudhouseError(
            "No model is in service yet. Add transactions, and run `fraudhouse build`."
        )
    return _render(
        "model.html",
        facts,
        status,
        model=model,
        training=json.loads(model["settings"]),
        roles=json.loads(model["feature_settings"]),
        details=json.loads(model.get("details") or "{}"),
    )


def _histories(published: DuckDBPyConnection, queue: list[Row]) -> Iterator[Row]:
    """For each alert with a card: its payments, and the few up to the alert and just after."""
    for alert in queue:
        if not alert["card_id"]:
            continue
        payments = queries.card_payments(published, alert["card_id"], alert["occurred_at"])
        ids = [payment["transaction_id"] for payment in payments]
        at = ids.index(alert["transaction_id"]) if alert["transaction_id"] in ids else len(ids)
        nearest = payments[: at + 3][-_HISTORY_ROWS:]
        yield {"alert": alert, "payments": payments, "nearest": nearest[::-1]}


def _render(template: str, facts: Facts, status: Row, **values: Any) -> str:
    shared = {"data": facts.row("overview"), "status": status, "written_at": utc_now()}
    return _TEMPLATES.get_template(template).render(facts=facts, **shared, **values)
