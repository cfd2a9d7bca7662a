from fraudhouse.audit.step import audit_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per expectation of this run's transactions, scores and metrics."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        transactions=dbt.ref("fraudhouse", "fh_active_transactions"),
        new_scores=dbt.ref("fraudhouse", "fh_new_scores"),
        stored_scores=dbt.ref("fraudhouse", "fh_stored_scores"),
        new_metrics=dbt.ref("fraudhouse", "fh_new_metrics"),
        evaluation=dbt.ref("fraudhouse", "fh_evaluation"),
    )
    return audit_run(warehouse)
