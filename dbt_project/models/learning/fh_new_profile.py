from fraudhouse.learning.profile import profile_new_model
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per model that this run trains: what each feature looked like in that training."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        candidate=dbt.ref("fraudhouse", "fh_candidate"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return profile_new_model(warehouse)
