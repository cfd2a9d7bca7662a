from fraudhouse.alerts.rings import find_rings
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per identifier that ties the cards of a ring, with the ring's id."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        ring_ties=dbt.ref("fraudhouse", "fh_ring_ties"),
    )
    return find_rings(warehouse)
