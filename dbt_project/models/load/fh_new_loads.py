from fraudhouse.erase.step import erase_if_due
from fraudhouse.load.step import read_new_files
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per file that this run read."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        stored_loads=dbt.ref("fraudhouse", "fh_stored_loads"),
        changed_columns=dbt.ref("fraudhouse", "fh_changed_columns"),
        purge_scope=dbt.ref("fraudhouse", "fh_purge_scope"),
        withdrawn=dbt.ref("fraudhouse", "fh_withdrawn"),
        users_model=dbt.ref("fraudhouse", "fh_source"),
    )
    erase_if_due(warehouse)
    return read_new_files(warehouse)
