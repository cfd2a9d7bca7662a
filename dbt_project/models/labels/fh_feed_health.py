from fraudhouse.labels.feed_health import summarise
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per label feed: how much of it matched, and why it blocks retraining, if it does."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        loads=dbt.ref("fraudhouse", "fh_loads"),
        row_outcomes=dbt.ref("fraudhouse", "fh_row_outcomes"),
        column_changes=dbt.ref("fraudhouse", "fh_column_changes"),
        problems=dbt.ref("fraudhouse", "fh_source_problems"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        feed_states=dbt.ref("fraudhouse", "fh_feed_states"),
    )
    return summarise(warehouse)
