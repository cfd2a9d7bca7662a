from fraudhouse.learning.candidate import train_if_due
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per model that this run trains, with its backtest and whether it is promoted."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        plan=dbt.ref("fraudhouse", "fh_plan"),
        run_keys=dbt.ref("fraudhouse", "fh_keys"),
        stored_models=dbt.ref("fraudhouse", "fh_stored_models"),
        stored_scores=dbt.ref("fraudhouse", "fh_stored_scores"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return train_if_due(warehouse)
