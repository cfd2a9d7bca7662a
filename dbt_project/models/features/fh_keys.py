from fraudhouse.compare.protocols import untested
from fraudhouse.learning.keys.step import plan_keys
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the keys that this run has found, and the features of those and the champion's."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        plan=dbt.ref("fraudhouse", "fh_plan"),
        stored_models=dbt.ref("fraudhouse", "fh_stored_models"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        window_rows=dbt.ref("fraudhouse", "fh_window"),
        training_rows=dbt.ref("fraudhouse", "fh_training_rows"),
    )
    return plan_keys(warehouse, untested)
