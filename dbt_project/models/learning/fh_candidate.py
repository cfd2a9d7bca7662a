from fraudhouse.learning.candidate import train_if_due
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row if this run trains: the model, its backtest, and whether it is promoted."""
    dbt.ref("fraudhouse", "fh_training_rows")
    dbt.ref("fraudhouse", "fh_features")
    dbt.ref("fraudhouse", "fh_nodes")
    dbt.ref("fraudhouse", "fh_node_edges")
    return train_if_due(Warehouse.of(session, dbt.this.schema))
