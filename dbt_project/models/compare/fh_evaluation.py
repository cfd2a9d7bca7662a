from fraudhouse.compare.step import evaluate_if_requested
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per method, fold and metric of a requested evaluation, waiting for the audit."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        plan=dbt.ref("fraudhouse", "fh_plan"),
        run_keys=dbt.ref("fraudhouse", "fh_keys"),
        champion=dbt.ref("fraudhouse", "fh_champion"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return evaluate_if_requested(warehouse)
