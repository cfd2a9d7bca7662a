from fraudhouse.audit.files import check_files
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per new file and measure, with why the file is held if it is out of bounds."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        measures=dbt.ref("fraudhouse", "fh_file_measures"),
    )
    return check_files(warehouse)
