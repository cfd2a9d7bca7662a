from fraudhouse.audit.step import audit_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per expectation of this run's transactions, scores and metrics."""
    dbt.ref("fraudhouse", "fh_active_transactions")
    dbt.ref("fraudhouse", "fh_new_scores")
    dbt.ref("fraudhouse", "fh_new_metrics")
    dbt.ref("fraudhouse", "fh_evaluation")
    return audit_run(Warehouse.of(session, dbt.this.schema))
