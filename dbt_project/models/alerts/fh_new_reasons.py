from fraudhouse.alerts.step import find_reasons
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per candidate of this run and reason for its score."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        candidates=dbt.ref("fraudhouse", "fh_alerts_to_explain"),
        profiles=dbt.ref("fraudhouse", "fh_profiles"),
        champion=dbt.ref("fraudhouse", "fh_champion"),
        candidate=dbt.ref("fraudhouse", "fh_candidate"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return find_reasons(warehouse)
