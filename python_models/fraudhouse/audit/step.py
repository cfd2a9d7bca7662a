"""The audit of one run: every check, in batches of bounded size."""

import math
from typing import Any

import pyarrow as pa

from fraudhouse.audit.aside import ask_validator, stop_validator
from fraudhouse.audit.checks import Check, Expectation, list_checks
from fraudhouse.progress import say, track
from fraudhouse.records import FAILED_CHECKS, write_record
from fraudhouse.warehouse import Warehouse

SCHEMA = pa.schema(
    {
        "invocation_id": pa.string(),
        "table_name": pa.string(),
        "expectation": pa.string(),
        "column_name": pa.string(),
        "success": pa.bool_(),
        "observed": pa.int64(),
    }
)
_ROW_COUNT = "expect_table_row_count_to_equal"


def audit_run(warehouse: Warehouse, batch_rows: int = 1_000_000) -> pa.Table:
    """One row per expectation, or one passing row without any when the run adds nothing."""
    warehouse.fit_memory("transactions")  # Learning and scoring are over.
    results = [
        result
        for check in list_checks(warehouse)
        for result in _run_check(warehouse, check, batch_rows)
    ]
    stop_validator()
    failures = [_describe(result) for result in results if not result["success"]]
    for failure in failures:
        say(failure)
    write_record(warehouse.folder, FAILED_CHECKS, failures)
    this_run = {"invocation_id": warehouse.invocation_id}
    return pa.Table.from_pylist([this_run | row for row in results or [{"success": True}]], SCHEMA)


def _run_check(warehouse: Warehouse, check: Check, batch_rows: int) -> list[dict[str, Any]]:
    batches = max(1, math.ceil(_count(warehouse, check.query) / batch_rows))
    # By the key's hash, so that twins meet in one batch.
    part = f"abs(hash({check.key}) % {batches})"
    counting = f"select {part} as part, count(*) as n from ({check.expected_rows}) group by 1"
    counts = warehouse.rows(counting) if check.expected_rows else []
    expected = {int(row["part"]): row["n"] for row in counts}
    outcomes = []
    parts = warehouse.parts(check.query, part, batches)
    for batch, rows in enumerate(track(parts, f"Checking {check.table_name}", batches)):
        expectations = list(check.expectations)
        if check.expected_rows:
            expectations.append(
                Expectation(_ROW_COUNT, arguments={"value": expected.get(batch, 0)})
            )
        outcomes.append(ask_validator("validate", rows, expectations))
    return [
        {
            "table_name": check.table_name,
            "expectation": expectation.name,
            "column_name": expectation.column,
            "success": all(success for success, _ in by_batch),
            "observed": sum(observed for _, observed in by_batch),
        }
        for expectation, *by_batch in zip(expectations, *outcomes, strict=True)
    ]


def _count(warehouse: Warehouse, query: str) -> int:
    return warehouse.rows(f"select count(*) as n from ({query})")[0]["n"]


def _describe(result: dict[str, Any]) -> str:
    subject = ".".join(filter(None, [result["table_name"], result["column_name"]]))
    return f"Check failed on {subject}: {result['expectation']} (observed {result['observed']})."
