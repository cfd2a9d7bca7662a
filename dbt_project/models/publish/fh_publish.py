from fraudhouse.publish.step import publish_run
from fraudhouse.warehouse import Warehouse


def model(dbt, session):
    """One row: the run that is published, and whether the files had to be written again."""
    dbt.config(materialized="fh_table")
    warehouse = Warehouse.of(
        session,
        run=dbt.ref("fraudhouse", "fh_settings"),
        runs=dbt.ref("fraudhouse", "fh_runs"),
        clock=dbt.ref("fraudhouse", "fh_clock"),
        champion=dbt.ref("fraudhouse", "fh_champion"),
        profiles=dbt.ref("fraudhouse", "fh_profiles"),
        basis_fit=dbt.ref("fraudhouse", "fh_basis_fit"),
        stored_loads=dbt.ref("fraudhouse", "fh_loads"),
        transactions=dbt.ref("fraudhouse", "fh_active_transactions"),
        active_labels=dbt.ref("fraudhouse", "fh_active_label_events"),
        feed_coverage=dbt.ref("fraudhouse", "fh_feed_coverage"),
        source_problems=dbt.ref("fraudhouse", "fh_source_problems"),
        model_problems=dbt.ref("fraudhouse", "fh_model_problems"),
        feed_health=dbt.ref("fraudhouse", "fh_feed_health"),
        alert_links=dbt.ref("fraudhouse", "fh_mart_alert_links"),
        alert_reasons=dbt.ref("fraudhouse", "fh_mart_alert_reasons"),
        alerts=dbt.ref("fraudhouse", "fh_mart_alerts"),
        bagging_winners=dbt.ref("fraudhouse", "fh_mart_bagging_winners"),
        calibration=dbt.ref("fraudhouse", "fh_mart_calibration"),
        cards_at_risk=dbt.ref("fraudhouse", "fh_mart_cards_at_risk"),
        common_merchants=dbt.ref("fraudhouse", "fh_mart_common_merchants"),
        daily_performance=dbt.ref("fraudhouse", "fh_mart_daily_performance"),
        decisions=dbt.ref("fraudhouse", "fh_mart_decisions"),
        drift=dbt.ref("fraudhouse", "fh_mart_drift"),
        feature_search=dbt.ref("fraudhouse", "fh_mart_feature_search"),
        headline=dbt.ref("fraudhouse", "fh_mart_headline"),
        features=dbt.ref("fraudhouse", "fh_mart_features"),
        known_frauds=dbt.ref("fraudhouse", "fh_mart_known_frauds"),
        label_events=dbt.ref("fraudhouse", "fh_mart_label_events"),
        lists=dbt.ref("fraudhouse", "fh_mart_lists"),
        loads=dbt.ref("fraudhouse", "fh_mart_loads"),
        model_metrics=dbt.ref("fraudhouse", "fh_mart_model_metrics"),
        model_versions=dbt.ref("fraudhouse", "fh_mart_model_versions"),
        rejected_rows=dbt.ref("fraudhouse", "fh_mart_rejected_rows"),
        ring_members=dbt.ref("fraudhouse", "fh_mart_ring_members"),
        rings=dbt.ref("fraudhouse", "fh_mart_rings"),
        rule_inputs=dbt.ref("fraudhouse", "fh_mart_rule_inputs"),
        rule_results=dbt.ref("fraudhouse", "fh_mart_rule_results"),
        scored_transactions=dbt.ref("fraudhouse", "fh_mart_scored_transactions"),
        segment_performance=dbt.ref("fraudhouse", "fh_mart_segment_performance"),
        selected_features=dbt.ref("fraudhouse", "fh_mart_selected_features"),
        unqueued_flags=dbt.ref("fraudhouse", "fh_mart_unqueued_flags"),
        validation_results=dbt.ref("fraudhouse", "fh_mart_validation_results"),
        verdicts=dbt.ref("fraudhouse", "fh_mart_verdicts"),
    )
    return publish_run(warehouse)
