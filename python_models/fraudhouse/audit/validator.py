"""Great Expectations on one batch of rows. This is the only module that imports it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import pyarrow as pa

from fraudhouse.audit.checks import Expectation


@contextmanager
def _without_pyspark() -> Iterator[None]:
    """Great Expectations would import it where it is installed: half a second, and a warning."""
    is_hidden = sys.modules.setdefault("pyspark", None) is None  # type: ignore[arg-type]
    yield
    if is_hidden:
        del sys.modules["pyspark"]


with _without_pyspark():
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )
    from great_expectations.expectations.registry import get_expectation_impl


def validate(rows: pa.Table, expectations: Sequence[Expectation]) -> list[tuple[bool, int]]:
    """For each expectation, whether it holds, and the count that it observed."""
    return [(bool(result.success), _observed(result)) for result in _results(rows, expectations)]


def unexpected_rows(rows: pa.Table, expectations: Sequence[Expectation]) -> set[int]:
    """The numbers of the rows that fail any of the expectations."""
    results = _results(rows, expectations, "COMPLETE")
    return {
        row for each in results if _observed(each) for row in each.result["unexpected_index_list"]
    }


def _results(rows: pa.Table, expectations: Sequence[Expectation], detail: str = "BASIC") -> Any:
    suite = gx.ExpectationSuite(
        "fraudhouse", [_build(expected, place) for place, expected in enumerate(expectations)]
    )
    batch = batches().get_batch({"dataframe": rows.to_pandas()})
    results = batch.validate(suite, result_format=detail).results
    return sorted(results, key=lambda result: result.expectation_config.meta["place"])


def _build(expected: Expectation, place: int) -> Any:
    column: dict[str, Any] = {"column": expected.column} if expected.column else {}
    kind = get_expectation_impl(expected.name)
    return kind(**column, **expected.arguments, meta={"place": place})


def _observed(result: Any) -> int:
    if not result.result:
        raise RuntimeError(f"An expectation could not be run: {result.exception_info}")
    return int(result.result.get("unexpected_count", result.result.get("observed_value")))


@cache
def batches() -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("run")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("batch")
