from fraudhouse.publish.step import publish_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the run that is published, and whether the files had to be written again."""
    dbt.ref("fraudhouse", "fh_runs")
    dbt.ref("fraudhouse", "fh_mart_calibration")
    dbt.ref("fraudhouse", "fh_mart_label_events")
    dbt.ref("fraudhouse", "fh_mart_loads")
    dbt.ref("fraudhouse", "fh_mart_rejected_rows")
    dbt.ref("fraudhouse", "fh_mart_model_metrics")
    dbt.ref("fraudhouse", "fh_mart_model_versions")
    dbt.ref("fraudhouse", "fh_mart_scored_transactions")
    dbt.ref("fraudhouse", "fh_mart_validation_results")
    dbt.ref("fraudhouse", "fh_mart_feature_search")
    dbt.ref("fraudhouse", "fh_mart_selected_features")
    dbt.ref("fraudhouse", "fh_mart_bagging_winners")
    dbt.ref("fraudhouse", "fh_mart_alerts")
    dbt.ref("fraudhouse", "fh_mart_alert_reasons")
    dbt.ref("fraudhouse", "fh_mart_alert_links")
    dbt.ref("fraudhouse", "fh_mart_rings")
    dbt.ref("fraudhouse", "fh_mart_ring_members")
    dbt.ref("fraudhouse", "fh_mart_common_merchants")
    dbt.ref("fraudhouse", "fh_mart_cards_at_risk")
    dbt.ref("fraudhouse", "fh_mart_rule_results")
    dbt.ref("fraudhouse", "fh_mart_daily_performance")
    dbt.ref("fraudhouse", "fh_mart_drift")
    return publish_run(Warehouse.of(session, dbt.this.schema))
