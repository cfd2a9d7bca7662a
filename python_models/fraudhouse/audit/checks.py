"""What is expected of a run's new scores and metrics. dbt's tests check its transactions."""

from dataclasses import dataclass, field
from typing import Any

from fraudhouse.warehouse import Warehouse

SHARE_METRICS = ("average_precision", "roc_auc", "f1", "precision", "recall", "accuracy", "brier")
#: Fewer different rows than this can have one score by chance.
ROWS_THAT_MUST_DIFFER = 100
_FINITE = {"min_value": -1e300, "max_value": 1e300}
_SHARE = {"min_value": 0, "max_value": 1}


@dataclass(frozen=True)
class Expectation:
    """One of Great Expectations' own, by name, so that listing them does not import it."""

    name: str
    column: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """Expectations of the rows of a query. Rows with one `key` are checked in one batch."""

    table_name: str
    query: str
    key: str
    expectations: list[Expectation]
    #: A query with the key of each row that there should be, where that is known.
    expected_rows: str | None = None


def list_checks(warehouse: Warehouse) -> list[Check]:
    """The checks of this run. A table that rightly has no rows gets none."""
    new_rows = f"from transactions where run_id = {warehouse.run_id}"
    checks = []
    if _has_rows(warehouse, new_rows) or _has_rows(warehouse, "from new_scores"):
        checks.append(_scores(warehouse, new_rows))
    for table in ("new_metrics", "evaluation"):
        if _has_rows(warehouse, f"from {table}"):
            checks.append(_metrics(table))
    return checks


def _scores(warehouse: Warehouse, new_rows: str) -> Check:
    expectations = [
        *_not_null("transaction_id", "risk", "is_alert", "score_kind", "model_version"),
        Expectation("expect_column_values_to_be_unique", "transaction_id"),
        _between("fraud_probability", _SHARE),
        *(_between(column, _FINITE) for column in ("risk", "anomaly_score", "graph_score")),
        Expectation(
            "expect_column_values_to_be_in_set", "score_kind", {"value_set": ["live", "backfill"]}
        ),
    ]
    # A model that had no labels gives no probability. One that had gives it to every row.
    if _has_rows(warehouse, "from new_scores where fraud_probability is not null"):
        expectations += _not_null("fraud_probability")
    if _scores_must_differ(warehouse, new_rows):
        expectations.append(
            Expectation("expect_column_unique_value_count_to_be_between", "risk", {"min_value": 2})
        )
    return Check(
        "fh_new_scores",
        # pandas takes NaN for a missing value, which a range would let pass.
        f"""
        select
            transaction_id, risk, is_alert, score_kind, model_version,
            {_nan_as_infinity("fraud_probability")},
            {_nan_as_infinity("anomaly_score")},
            {_nan_as_infinity("graph_score")}
        from new_scores
        """,
        key="transaction_id",
        expectations=expectations,
        expected_rows=f"select transaction_id {new_rows}",
    )


def _scores_must_differ(warehouse: Warehouse, new_rows: str) -> bool:
    different = f"from (select distinct row_hash from (select row_hash {new_rows} limit 100000))"
    if warehouse.rows(f"select count(*) as n {different}")[0]["n"] < ROWS_THAT_MUST_DIFFER:
        return False
    spread = warehouse.rows("select min(risk) < max(risk) as varies from new_scores")[0]
    if spread["varies"]:
        return True
    # Trees that split their data cleanly give most genuine rows one score. A refresh without a
    # fraud then has no other, and must not stop the pipeline.
    return not _has_rows(
        warehouse,
        """
        from (
            select avg(cast(stored.risk = newest.risk as integer)) as share
            from stored_scores as stored
            inner join (select model_version, risk from new_scores limit 1) as newest
                on stored.model_version = newest.model_version
        )
        where share >= 0.5
        """,
    )


def _metrics(table: str) -> Check:
    return Check(
        f"fh_{table}",
        f"""
        select
            method, protocol, fold, metric, value,
            concat_ws('/', method, protocol, fold, metric) as metric_id,
            case when metric in {SHARE_METRICS} then round(value, 9) end as share,
            ci_high - ci_low as interval_width
        from {table}
        """,
        key="metric_id",
        expectations=[
            *_not_null("method", "protocol", "fold", "metric", "value"),
            Expectation("expect_column_values_to_be_unique", "metric_id"),
            _between("value", _FINITE),
            _between("share", _SHARE),
            _between("interval_width", {"min_value": 0}),
        ],
    )


def _not_null(*columns: str) -> list[Expectation]:
    return [Expectation("expect_column_values_to_not_be_null", column) for column in columns]


def _between(column: str, bounds: dict[str, Any]) -> Expectation:
    return Expectation("expect_column_values_to_be_between", column, bounds)


def _nan_as_infinity(column: str) -> str:
    return f"case when isnan({column}) then cast('inf' as double) else {column} end as {column}"


def _has_rows(warehouse: Warehouse, source: str) -> bool:
    return bool(warehouse.rows(f"select 1 {source} limit 1"))
