from fraudhouse.audit.step import audit_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per expectation of this run's transactions, scores and metrics."""
    dbt.ref("fraudhouse", "fh_settings")
    return audit_run(Warehouse(session, dbt.this.schema))
