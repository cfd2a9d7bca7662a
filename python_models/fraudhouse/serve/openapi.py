"""The OpenAPI document, with the project's own columns."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any, get_args

from fraudhouse.serve.reports import LabelReport, OutcomeReport
from fraudhouse.settings import Settings
from fraudhouse.stores.serve import Action
from fraudhouse.web.app import MAX_BODY_BYTES

_EXAMPLE_TIME = datetime(2026, 3, 1, 10, tzinfo=UTC)
_TEXTS = {"type": "array", "items": {"type": "string"}}
_ANSWER: dict[str, Any] = {
    "transaction_id": {"type": ["string", "null"], "description": "As the warehouse has it."},
    "fraud_probability": {
        "type": ["number", "null"],
        "description": "Null while the model has had no labels, and for a row that is skipped.",
    },
    "decision": {"type": "string", "enum": get_args(Action)},
    "reasons": _TEXTS | {"description": "The weightiest first. Empty for `approve`."},
    "rules": _TEXTS | {"description": "The names of the rules that matched."},
    "model_version": {"type": ["integer", "null"]},
}
_SHADOW = {"enum": get_args(Action), "description": "In shadow mode, the decision it recorded."}
_REFUSAL = {
    "type": "object",
    "required": ["detail", "field"],
    "properties": {
        "detail": {"type": "string", "description": "The cause. It never repeats a value."},
        "field": {"type": ["string", "null"], "description": "The field at fault, if one is."},
    },
}
_RECORDED = {"type": "object", "properties": {"transaction_id": {"type": "string"}}}
_REFUSALS = {
    401: "No token, or one that is revoked.",
    403: "The token's role is not checkout.",
    422: "The body cannot be read. Nothing was recorded.",
    503: "The server is overloaded or cannot write. Nothing was recorded; send it again.",
}


def describe(settings: Settings, columns: Mapping[str, bool]) -> dict[str, Any]:
    """`columns` are the fields that a payment may have, and whether it must."""
    payment = {
        "type": "object",
        "description": "A row of your files. A field that is not listed here is ignored.",
        "required": [name for name, is_required in columns.items() if is_required],
        "properties": {name: _field(settings, name, must) for name, must in columns.items()},
    }
    answer = {
        "type": "object",
        "required": list(_ANSWER),
        "properties": _ANSWER | {"shadow_decision": _SHADOW},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "fraudhouse",
            "version": "1",
            "description": "A decision on one payment, with the warehouse's own score.",
        },
        "security": [{"token": []}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "paths": {
            "/v1/decisions": _post(
                "decide",
                "Decide on a payment. The same id gets the same answer, and counts once.",
                payment,
                {
                    200: _json("The decision, which is on disk.", answer),
                    409: _json("The id was used with another card or other entity.", _REFUSAL),
                },
            ),
            "/v1/outcomes": _post(
                "record_outcome",
                "Say how an attempt ended, if not as it was decided.",
                OutcomeReport.model_json_schema(),
                {
                    200: _json("It counts from now on.", _RECORDED),
                    404: _json("No such payment was decided on.", _REFUSAL),
                },
            ),
            "/v1/labels": _post(
                "record_label",
                "Say that a payment was fraud, or genuine.",
                LabelReport.model_json_schema(),
                {
                    200: _json("It counts from now on.", _RECORDED),
                    202: _json(
                        "The payment is not in recent history. A build matches it.", _RECORDED
                    ),
                },
            ),
        },
    }


def _post(
    name: str, summary: str, body: dict[str, Any], responses: dict[int, Any]
) -> dict[str, Any]:
    refusals = {status: _json(text, _REFUSAL) for status, text in _REFUSALS.items()}
    refusals[413] = {"description": f"The body has more than {MAX_BODY_BYTES:,} bytes."}
    return {
        "post": {
            "operationId": name,
            "summary": summary,
            "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
            "responses": {str(status): it for status, it in sorted((responses | refusals).items())},
        }
    }


def _json(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _example_time(settings: Settings) -> list[str] | list[int]:
    """A value for each column of the time, so that the page's example can be sent as it is."""
    if unit := settings.time_unit:
        if unit == "excel":
            return [(_EXAMPLE_TIME - datetime(1899, 12, 30, tzinfo=UTC)).days]
        name: str = "seconds" if unit == "order" else unit
        step = timedelta(**{name: 1})
        return [(_EXAMPLE_TIME - datetime.fromtimestamp(0, UTC)) // step]
    pattern = settings.time_format or ""
    if "%" not in pattern:
        pattern = "%Y-%m-%d %H:%M:%S" if settings.time[1:] else "%Y-%m-%dT%H:%M:%SZ"
    return _EXAMPLE_TIME.strftime(pattern).split(" ", len(settings.time) - 1)


def _field(settings: Settings, name: str, is_required: bool) -> dict[str, Any]:
    form = settings.time_unit or settings.time_format
    in_cents, mark = settings.transactions.amount_in_cents, settings.transactions.decimal_mark
    amount = "Its amount, in the currency's minor unit." if in_cents else "Its amount."
    if mark != ".":
        amount += f" Send a JSON number: in quotes, only `{mark}` is the decimal mark."
    roles: list[tuple[list[Any], str, Any]] = [
        ([settings.id], "Identifies the payment.", "p1"),
        *(
            ([column], f"Its time, written as in your files ({form or 'ISO 8601'}).", part)
            for column, part in zip_longest(settings.time, _example_time(settings))
        ),
        ([settings.amount], amount, 1250 if in_cents else 12.5),
        ([settings.currency], "Its currency.", "USD"),
        ([settings.status], "How it ended. Leave it out unless you know, as for a refund.", None),
        *((of, f"Identifies the {entity}.", "A1") for entity, of in settings.entities.items()),
        (settings.numeric, "A number that the model reads.", 1),
        (settings.categorical, "A category that the model reads.", "A"),
        ([settings.incumbent], "The score you have today.", 0.1),
        (settings.keep, "Published, and not modelled.", None),
        ([name], "Read by `expressions` or `where`, or part of what identifies a row.", None),
    ]
    description, example = next(
        (text, example)
        for columns, text, example in roles
        if name.lower() in (str(column).lower() for column in columns)
    )
    types = ["string", "number"] + ["boolean", "null"] * (not is_required)
    return {"type": types, "description": description, "examples": [example]}
