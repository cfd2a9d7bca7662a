"""An analyst's days in a real project: a morning's queue, the rest of it, and a file withdrawn."""

import csv
import io
import json
import shutil
from dataclasses import replace
from datetime import datetime

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner

from benchmarks.planted import compare
from fraudhouse.alerts.rules import readable_columns
from fraudhouse.cli import main
from fraudhouse.features.wording import wording_of
from fraudhouse.paths import shipped
from fraudhouse.project_file import read_settings
from fraudhouse.simulate import simulate
from tests.projects import Project

SIMULATION = simulate(14_000, days=70, fraud_rate=0.06)
BUDGET = 4
MORNING = datetime(2024, 3, 7, 12)
ODD_NAME = "=1+1 <b>\x1b[2J"
RULES = [
    {"name": "huge", "when": "amount > 2500 and channel = 'online' -- dear", "action": "always"},
    {"name": "friends", "when": "category = 'dining'", "action": "never", "since": "2024-01-01"},
    {"name": "far", "when": "distance_km > 300", "trial": True},
    {"name": "none", "when": "false", "trial": True},
]
QUERIES = sorted(path.stem for path in shipped("sql").glob("*.sql"))
ALERTS = "from alerts order by alert_date, queue_rank"


def history(condition, amount="amount"):
    transactions = SIMULATION.transactions  # noqa: F841
    return duckdb.sql(
        f"select * replace ({amount} as amount), 'order ' || transaction_id as \"Order No\""
        f" from transactions where {condition}"
    ).to_arrow_table()


def copy_of(project, folders):
    directory = folders.mktemp("copy") / "project"
    shutil.copytree(project.directory, directory, symlinks=True)
    return replace(project, directory=directory)


def run(project, *arguments):
    return CliRunner().invoke(main, [*arguments, "--project-dir", str(project.directory)])


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("morning"),
        label_delay_days=3,
        daily_alert_budget=BUDGET,
        keep=["Order No"],
        rules=RULES,
        labels=[
            {"path": "verdicts", "kind": "verdicts", "key": {"alert_id": ["alert_id"]}}
            | {"label": "verdict"}
        ],
    )
    (project.directory / "verdicts").mkdir()
    project.add("first", history(f"occurred_at < '{MORNING}'"))
    return project.build()


@pytest.fixture(scope="module")
def later(morning, tmp_path_factory):
    """Three more days, in which amounts are sent in the wrong unit, and two verdicts."""
    project = copy_of(morning, tmp_path_factory)
    sheet = list(
        csv.DictReader(io.StringIO(run(project, "sql", "verdict_sheet", "--format=csv").stdout))
    )
    sheet[0]["verdict"], sheet[1]["verdict"] = "fraud", "genuine"
    with (project.directory / "verdicts" / "first.csv").open("w") as file:
        writer = csv.DictWriter(file, sheet[0])
        writer.writeheader()
        writer.writerows(sheet)
    project.sent = {row["alert_id"]: row["verdict"] for row in sheet[:2]}
    rest = history(f"occurred_at >= '{MORNING}'", amount="amount * 5")
    names = [ODD_NAME] * len(rest)
    project.add("rest", rest.set_column(3, "merchant", pa.array(names)))
    return project.build()


def test_a_queue_is_the_days_best_flagged_cards_within_the_budget(morning):
    scored = morning.published("select *, occurred_at::date as day from scored_transactions").merge(
        SIMULATION.transactions.select([0, 6, 7]).to_pandas()
    )
    scored["is_ruled"] = (scored.amount > 2500) & (scored.channel == "online")
    wanted = (
        scored[(scored.is_alert | scored.is_ruled) & (scored.category != "dining")]
        .sort_values(["is_ruled", "expected_loss"], ascending=False)
        .drop_duplicates(["day", "card_id"])
    )
    assert wanted.groupby("day").size().max() > BUDGET
    assert (scored.is_alert & (scored.category == "dining")).any()
    allowance = np.where(wanted.day == scored.day.max(), BUDGET // 2, BUDGET)
    wanted = wanted[(wanted.groupby("day").cumcount() < allowance) | wanted.is_ruled]
    wanted = wanted.sort_values("day", kind="stable")

    alerts = morning.published(ALERTS)
    assert alerts.alert_id.tolist() == ("A-" + wanted.transaction_id).tolist()
    assert alerts.rule.notna().tolist() == wanted.is_ruled.tolist()
    assert (alerts["Order No"] == "order " + alerts.transaction_id).all()


def test_a_refresh_takes_nothing_back_and_releases_the_rest_of_the_day(morning, later):
    kept = "select alert_id, raised_at, top_reason from alerts"
    before, after = morning.published(kept), later.published(kept)
    assert len(before.merge(after)) == len(before)
    that_day = f"from alerts where alert_date = '{MORNING.date()}' and rule is null"
    assert len(morning.published(that_day)) <= BUDGET // 2 < len(later.published(that_day))
    days = later.published(
        "select count(*) as alerts, count(distinct card_id) as cards, count(*) - count(rule) as own"
        " from alerts where confirmed_fraud_id is null group by alert_date"
    )
    assert (days.alerts == days.cards).all()
    assert days.own.max() == BUDGET


def test_verdicts_sent_from_the_sheet_show_in_the_next_build(later):
    judged = later.published("select alert_id, verdict from alerts where verdict is not null")
    assert dict(judged.values) == later.sent


def test_every_alert_has_reasons_in_words(later):
    reasons = later.published("from alert_reasons order by alert_id, reason_rank")
    assert set(reasons.alert_id) == set(later.published(ALERTS).alert_id)
    assert (reasons.reason_rank == reasons.groupby("alert_id").cumcount() + 1).all()
    assert not reasons.duplicated(["alert_id", "topic"]).any()
    assert not reasons.reason.str.contains(r"__|embedding|\bnan\b|None|[{}]").any()
    assert {"shap", "rule"} <= set(reasons.basis)


def test_a_reasons_figure_is_true_of_the_history(later):
    counts = later.published(
        """
        select any_value(reason) as reason, count(earlier.transaction_id) as payments
        from alert_reasons join alerts using (alert_id)
        left join scored_transactions as earlier
            on earlier.card_id = alerts.card_id and earlier.occurred_at < alerts.occurred_at
            and earlier.occurred_at >= alerts.occurred_at - interval 1 day
        where feature = 'seen__card__count_1d' group by alert_id
        """
    )
    amounts = later.published(
        "from alert_reasons join alerts using (alert_id) where feature = 'row__amount'"
    )
    assert len(counts) + len(amounts) > 0
    assert all(row.reason.startswith(f"{row.payments} earlier") for row in counts.itertuples())
    assert all(f"is {row.amount:,.2f};" in row.reason for row in amounts.itertuples())


def test_every_feature_of_the_model_has_words(morning):
    (profile,) = morning.work("select profile from fh_profiles").profile
    features = json.loads(profile)
    settings = read_settings(morning.directory)
    assert {"near", "gat", "vae", "known"} <= {name.partition("__")[0] for name in features}
    for feature, spread in features.items():
        wording = wording_of(feature, settings)
        for value in (*(spread["usual"] or []), np.nan):
            row = {wording.about: "x", "currency": None}
            assert "__" not in wording.title + wording.sentence(value, spread["usual"], row)


def test_links_are_earlier_share_their_relation_and_carry_the_labels_known_then(later):
    links = later.published(
        """
        select
            links.*,
            epoch(own.occurred_at - linked.occurred_at) as gap,
            case relation
                when 'card' then own.card_id = linked.card_id
                when 'merchant' then own.merchant_id = linked.merchant_id
                when 'device' then own.device_id = linked.device_id
                else relation in ('time', 'pca')
            end as is_shared
        from alert_links as links
        join scored_transactions as own using (transaction_id)
        join scored_transactions as linked on linked_transaction_id = linked.transaction_id
        where own.load_id = 1
        order by alert_id, link_rank
        """
    )
    assert (links.gap > 0).all() and links.is_shared.all()
    assert (links.was_fraud.notna() == (links.gap > 3 * 86_400)).all()
    attention = links.groupby("alert_id").attention
    assert (attention.diff().dropna() <= 0).all()
    assert attention.sum().between(0.2, 1.001).all()


def test_the_planted_rings_are_found_and_hold_fraud(morning):
    counts, _ = compare(morning.directory, SIMULATION)
    assert counts["rings planted"] >= 5
    assert counts["ring cards found"] >= 0.8 * counts["ring cards planted"]
    assert counts["rings of fraud"] >= 0.9 * counts["rings found"]


def test_a_ring_is_told_by_its_device_more_often_than_a_stolen_card_is(morning):
    _, reasons = compare(morning.directory, SIMULATION)
    by_device = (reasons.topic == "device fraud history").groupby(reasons.kind).mean()
    assert by_device["device_ring"] > 0.3 > by_device["stolen_card"]


def test_one_huge_merchant_is_no_ring_and_no_common_merchant(later):
    assert set(later.published("select entity from ring_members").entity) == {"device"}
    assert ODD_NAME not in set(later.published("from common_merchants").merchant_id)


def test_a_trial_is_measured_on_all_history_and_a_new_rule_on_none(morning):
    results = morning.published("from rule_results").set_index("rule")
    scored = morning.published("from scored_transactions").merge(
        SIMULATION.transactions.select([0, 6, 8]).to_pandas()
    )
    far, dining = scored[scored.distance_km > 300], scored[scored.category == "dining"]
    missed = far[~far.is_alert & far.is_fraud.fillna(False)]
    assert results.loc["far", ["matches", "beyond_model", "frauds_beyond_model"]].tolist() == [
        *(len(far), (~far.is_alert).sum(), len(missed))
    ]
    assert results.money_beyond_model["far"] == pytest.approx(missed.amount.sum())
    assert results.beyond_model["friends"] == dining.is_alert.sum()
    assert results.matches["none"] == results.matches["huge"] == 0
    assert results.basis["far"] == "backtest"


def test_python_and_sql_agree_on_what_a_rule_can_read(morning):
    published = morning.published("from rule_inputs limit 0").columns
    assert set(published) == {*readable_columns(read_settings(morning.directory)), "is_fraud"}


def test_daily_performance_adds_up_and_marks_young_days(later):
    days = later.published("from daily_performance")
    scored, alerts = later.published("from scored_transactions"), later.published(ALERTS)
    frauds = scored[scored.is_fraud.fillna(False)]
    first_alerts = alerts.groupby(["card_id", "alert_date"]).occurred_at.min()
    alerted_at = first_alerts.reindex([frauds.card_id, frauds.occurred_at.dt.normalize()]).values
    caught = frauds.transaction_id.isin(alerts.transaction_id) | (frauds.occurred_at > alerted_at)
    totals = days[["transactions", "alerts", "true_alerts", "frauds", "frauds_caught"]].sum()
    assert totals.tolist() == [
        *(len(scored), len(alerts), alerts.is_fraud.sum(), len(frauds), sum(caught))
    ]
    assert days.money_caught.sum() == pytest.approx(frauds.amount[caught].sum())
    assert (days.money_caught + days.money_missed).sum() == pytest.approx(frauds.amount.sum())
    assert days.day[~days.is_mature].nunique() in (3, 4)
    assert days.day[days.is_mature].max() < days.day[~days.is_mature].min()


def test_only_the_column_that_changed_drifts_and_status_warns(morning, later):
    own = "select distinct feature from drift where is_drifted and feature_kind = 'own'"
    assert morning.published(f"{own} and is_whole_day").empty
    drifted = set(later.published(f"{own} and day = '2024-03-09'").feature)
    assert {"row__amount"} <= drifted <= {"row__amount", "row__cents"}
    assert "WARNING" not in run(morning, "status").stdout
    assert "The amount (PSI" in run(later, "status").stdout


def test_explain_takes_either_id_and_keeps_text_harmless(later):
    alert = later.published("from alerts where score_kind = 'live' and rule is null").iloc[-1]
    shown = run(later, "explain", alert.alert_id).stdout
    assert shown == run(later, "explain", alert.transaction_id).stdout
    for part in (alert.top_reason, "Linked earlier", "<- this one", r"<b>\x1b[2J"):
        assert part in shown
    assert "\x1b" not in shown
    assert "under the threshold" in run(later, "explain", "tx_000005000").stdout
    unknown = run(later, "explain", "x' or 1=1 --")
    assert (unknown.exit_code, "No transaction or alert" in unknown.stderr) == (1, True)


@pytest.mark.parametrize("name", QUERIES)
def test_each_ready_made_query_answers(morning, name):
    result = run(morning, "sql", name, "--format=json")
    assert result.exit_code == 0, result.stderr
    assert json.loads(result.stdout) or name in ("suspect_merchants", "disputed_verdicts")


def test_every_model_and_published_column_is_described(later):
    later.dbt("parse")
    manifest = json.loads((later.directory / "target/manifest.json").read_text())
    models = [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]
    assert [model["name"] for model in models if not model["description"]] == []
    assert {each["type"] for each in manifest["exposures"].values()} == {"analysis", "dashboard"}
    columns = later.published(
        "select table_name, column_name, comment from duckdb_columns() where not internal"
    )
    assert columns[columns.comment.isna()].values.tolist() == []
    described = {
        (model["name"].removeprefix("fh_mart_"), column)
        for model in models
        if model["name"].startswith("fh_mart_")
        for column in model["columns"]
    }
    assert described <= set(zip(columns.table_name, columns.column_name, strict=True))


def test_a_withdrawn_file_leaves_every_table(morning, later, tmp_path_factory):
    project = copy_of(later, tmp_path_factory)
    (load,) = project.published("from loads where path like '%rest%'").load_id
    project.build(request={"unload": [int(load)]})
    for table in ("drift", "alert_links", "alert_reasons"):
        query = f"from {table} order by all"
        if table != "drift":
            shown = tuple(morning.published(ALERTS).alert_id)
            query = f"select alert_id, columns('_rank') from {table} order by all"
            assert set(project.published(query).alert_id) <= set(project.published(ALERTS).alert_id)
            query = query.replace("order by", f"where alert_id in {shown} order by")
        assert project.published(query).equals(morning.published(query))
    for table, moment in (("alerts", "occurred_at"), ("ring_members", "last_at")):
        assert project.published(f"from {table}")[moment].max() < MORNING
    assert project.published("from daily_performance").day.max() < MORNING
