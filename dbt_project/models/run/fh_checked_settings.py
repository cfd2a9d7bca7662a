from fraudhouse.run.start import start_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the settings after their checks, with every default filled in, as JSON."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        runs=dbt.ref("fraudhouse", "fh_stored_runs"),
    )
    return start_run(warehouse)
