from fraudhouse.learning.score import score_new_rows
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per new transaction, by node: what the champion makes of it."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        champion=dbt.ref("fraudhouse", "fh_champion"),
        candidate=dbt.ref("fraudhouse", "fh_candidate"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
        features=dbt.ref("fraudhouse", "fh_features"),
        nodes=dbt.ref("fraudhouse", "fh_nodes"),
        node_edges=dbt.ref("fraudhouse", "fh_node_edges"),
    )
    return score_new_rows(warehouse)
