from fraudhouse.graph.basis import basis_in_force
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the stored PCA basis, or one fitted on the earliest rows if there is none."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        basis_inputs=dbt.ref("fraudhouse", "fh_basis_inputs"),
        stored_basis=dbt.ref("fraudhouse", "fh_stored_basis"),
    )
    return basis_in_force(warehouse)
