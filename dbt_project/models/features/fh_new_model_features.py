from fraudhouse.alerts.importance import describe_new_models
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per model that this run trains and feature that it reads."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        candidate=dbt.ref("fraudhouse", "fh_candidate"),
        new_profiles=dbt.ref("fraudhouse", "fh_new_profile"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return describe_new_models(warehouse)
