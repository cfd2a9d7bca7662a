from fraudhouse.graph.basis import basis_in_force
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the stored PCA basis, or one fitted on the earliest rows if there is none."""
    dbt.ref("fraudhouse", "fh_basis_inputs")
    return basis_in_force(Warehouse.of(session, dbt.this.schema))
