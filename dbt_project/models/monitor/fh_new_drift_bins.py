from fraudhouse.monitor.drift import count_bins
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row per part of this run's sample, feature and bin of the champion's training."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        drift_sample=dbt.ref("fraudhouse", "fh_drift_sample"),
        champion=dbt.ref("fraudhouse", "fh_champion"),
        profiles=dbt.ref("fraudhouse", "fh_profiles"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        features=dbt.ref("fraudhouse", "fh_features"),
    )
    return count_bins(warehouse)
