from fraudhouse.learning.plan import plan_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: whether this run trains, and so how much history it needs."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        transactions=dbt.ref("fraudhouse", "fh_active_transactions"),
        label_events=dbt.ref("fraudhouse", "fh_active_label_events"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        feed_health=dbt.ref("fraudhouse", "fh_feed_health"),
        column_changes=dbt.ref("fraudhouse", "fh_column_changes"),
        promotions=dbt.ref("fraudhouse", "fh_promotions"),
        stale_features=dbt.ref("fraudhouse", "fh_stale_features"),
        stored_models=dbt.ref("fraudhouse", "fh_stored_models"),
    )
    return plan_run(warehouse)
