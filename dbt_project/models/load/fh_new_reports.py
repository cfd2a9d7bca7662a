from fraudhouse.load.step import new_reports
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per line of a label feed that this run read, in the stored types."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        new_loads=dbt.ref("fraudhouse", "fh_new_loads"),
    )
    return new_reports(warehouse)
