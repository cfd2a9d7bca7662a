from fraudhouse.learning.score import score_new_rows
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per new transaction, by node: what the champion makes of it."""
    dbt.ref("fraudhouse", "fh_champion")
    return score_new_rows(Warehouse.of(session, dbt.this.schema))
