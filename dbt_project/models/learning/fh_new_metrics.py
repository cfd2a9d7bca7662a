from fraudhouse.learning.candidate import candidate_metrics
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per method and metric of this run's backtest, waiting for the audit."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        candidate=dbt.ref("fraudhouse", "fh_candidate"),
    )
    return candidate_metrics(warehouse)
