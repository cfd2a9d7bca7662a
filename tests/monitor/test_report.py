"""The report, the model's document and the dashboard: of real builds, and of changed copies."""

import json
import re
import shutil
import zipfile
from datetime import UTC, date, datetime, timedelta
from itertools import product
from typing import get_args

import duckdb
import pytest
import yaml
from click.testing import CliRunner
from sklearn.metrics import precision_recall_curve

from fraudhouse.cli import main
from fraudhouse.init.scaffold import write_project
from fraudhouse.learning.train import UNLABELLED_METHOD
from fraudhouse.monitor.misses import is_beyond_chance, nothing_caught
from fraudhouse.monitor.report.budgets import compare_budgets
from fraudhouse.monitor.report.facts import Facts
from fraudhouse.publish.reader import open_published
from fraudhouse.publish.superset import dashboard_rows
from fraudhouse.records import FAILED_CHECKS, LAST_GOOD_BUILD, read_record, write_record
from fraudhouse.settings.learning import ServedMethod
from tests import pages
from tests.monitor.reading import layout_faults, printed_sizes
from tests.pages import DELAY_DAYS, DESK, LIVE_FROM, PHONE
from tests.projects import Project

browser, live_project, unlabelled_project = (
    pages.browser,
    pages.live_project,
    pages.unlabelled_project,
)

MARKUP = "</td><script>document.title='x'</script><b onclick=\"x()\">{{ 7*7 }} $a_$ &amp;"
BACKFILL = "".join(
    f"update {table} set score_kind = 'backfill';"
    for table in ("daily_performance", "scored_transactions", "drift")
)
NO_TIME = """
    update scored_transactions set occurred_at = null;
    update alerts set occurred_at = null, alert_date = null;
    update daily_performance set day = null;
    update rings set first_at = null, last_at = null;
    update model_versions set trained_from = null, trained_through = null, trained_as_of = null;
    update model_metrics set protocol = 'holdout';
    update label_events set known_at = null;
"""
NO_LABELS = """
    update scored_transactions
    set is_fraud = null, anomaly_score = fraud_probability, fraud_probability = null;
    update alerts set is_fraud = null, anomaly_score = 1, fraud_probability = null;
    update daily_performance set labelled = 0, frauds = 0;
    delete from model_metrics; delete from calibration; delete from segment_performance;
"""
NO_AMOUNTS = """
    update scored_transactions set amount = null, expected_loss = null;
    update alerts set amount = null;
    update rings set exposure = null;
    update daily_performance set money_caught = null, money_missed = null;
"""
NO_ENTITIES = "delete from rings; delete from common_merchants;" + "".join(
    f"alter table {table} drop column {column};"
    for table in ("alerts", "scored_transactions")
    for column in ("card_id", "card_last4", "merchant_id", "device_id")
)
NO_ALERTS = """
    delete from alerts; update scored_transactions set is_alert = false, is_over_threshold = false;
    update daily_performance set alerts = 0, labelled_alerts = 0, true_alerts = 0;
"""
LARGE_SUMS = """
    update scored_transactions set amount = amount * 100000, currency = 'IDR';
    update alerts set amount = amount * 100000, currency = 'IDR';
    update daily_performance set currency = 'IDR', money_caught = money_caught * 100000;
    update loads set rows_new = 113869000;
"""


@pytest.fixture
def changed(live_project, tmp_path):
    """Makes a project that has nothing but what was published, changed by some SQL."""

    compiled = next(live_project.directory.glob("target/compiled/**/fh_mart_headline.sql"))
    headline = re.sub(r'("\w+"\.)+"fh_mart_(\w+)"', r"\2", compiled.read_text())

    def change(sql="select 1", project=live_project, **settings):
        folder = tmp_path / "warehouse"
        if not folder.exists():
            write_project(tmp_path, project.settings | settings)
            folder.mkdir(exist_ok=True)
        shutil.copy(project.directory / "warehouse" / LAST_GOOD_BUILD, folder)
        file = shutil.copy(project.directory / "warehouse/fraud.duckdb", folder)
        with duckdb.connect(file) as published:
            published.execute(sql)
            published.execute(f"create or replace table headline as {headline}")
        return tmp_path

    return change


def run(directory, *arguments):
    arguments = [*arguments, "--project-dir", str(directory)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def view(browser):
    """Writes and opens a document, which must ask for nothing else and log no error."""
    page = browser.new_page(offline=True)
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_document(directory, name="report", size=DESK):
        assert run(directory, "report", *["--model"] * (name == "model")).exit_code == 0
        address = (directory / f"warehouse/{name}.html").as_uri()
        events.clear()
        page.set_viewport_size(size)
        page.goto(address)
        assert events == [address]
        assert not re.search(r"\b(None(?! known| of)|nan)\b|[a-z]\.[A-Z\"]", text(page, "body"))
        return page

    return open_document


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


def table(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def day(when):
    return f"{when.day} {when:%b}"


def mature(project):
    rows = project.published("from scored_transactions")
    rows["day"] = rows.occurred_at.dt.date
    day_ends = rows.groupby("day").occurred_at.transform("max")
    return rows[day_ends <= rows.occurred_at.max() - timedelta(DELAY_DAYS)]


def mature_live(project):
    return mature(project).query("score_kind == 'live'").copy()


@pytest.mark.parametrize(
    ("name", "case"),
    [*product(["report", "model"], ["live", "no labels"]), ("report", "large sums")],
)
def test_every_word_can_be_read_at_a_desk_on_a_phone_and_on_paper(
    changed, view, unlabelled_project, name, case
):
    given = {"no labels": {"project": unlabelled_project}, "large sums": {"sql": LARGE_SUMS}}
    page = view(changed(**given.get(case, {})), name)
    for size in (DESK, PHONE):
        page.set_viewport_size(size)
        assert layout_faults(page) == []
        heights = page.eval_on_selector_all(".plot", "all => all.map(x => x.clientHeight)")
        assert min(heights) > 100
    assert min(printed_sizes(page)) >= 9


def test_the_measures_find_small_print_cut_columns_and_broken_numbers(view, changed):
    page = view(changed(), size=PHONE)
    page.set_content(
        "<table width=2000><td>Column<td>Far</table>"
        "<p style='width: 20px; overflow-wrap: anywhere; font-size: 13px'>113,869</p>"
    )
    assert layout_faults(page) == ["The page scrolls sideways", "Cut: Far", "Broken: 113,869"]
    assert min(printed_sizes(page)) < 7


def test_the_top_has_what_status_has_and_the_time_of_writing(changed, view):
    directory = changed()
    before = datetime.now(UTC)
    page = view(directory)
    times = [f"Written {day(x)} {x:%Y, %H:%M} UTC" for x in (before, datetime.now(UTC))]
    assert any(time in text(page, "header") for time in times)
    assert text(page, "#action") == "Nothing needs action"
    assert "none in the score" in run(directory, "status").output
    assert "Steady. On 10 Mar 2024" in text(page, "#drift")

    folder = directory / "warehouse"
    record = read_record(folder, LAST_GOOD_BUILD)
    record["problems"] = [
        {"kind": "rejected rows", "subject": "x", "text": "20,000 rows were rejected. `Mend` it."},
        {"kind": "flood of flags", "subject": "", "text": "Long over.", "ends_at": "2020-01-01"},
    ]
    record["published"]["drift"] = None
    write_record(folder, LAST_GOOD_BUILD, record)
    write_record(folder, FAILED_CHECKS, ["A score is missing."])
    problems = json.loads(run(directory, "status", "--format", "json").output)["problems"]
    page = view(directory)
    assert text(page, "#action h2") == "2 things need action"
    shown = page.locator("#action li").all_inner_texts()
    assert [each.partition(". ")[2] for each in shown] == [x.replace("`", "") for x in problems]
    assert "not known until the champion" in run(directory, "status").output
    assert "Not known yet" in text(page, "#drift") and "Steady" not in text(page, "main")


def test_a_few_rejected_rows_and_a_bad_budget_are_told_too(changed, view):
    page = view(changed("update loads set rows_rejected = 12", daily_alert_budget="many"))
    assert "12 of the latest 2,495 rows could not be loaded" in text(page, "#summary")
    assert "budget is not known" in text(page, "#budget")
    assert text(page, "#budget .marked").startswith("The queues as they were")


def test_a_queue_that_catches_nothing_for_two_weeks_needs_a_person(live_project, changed):
    def problems(since, cards="true"):
        directory = changed(
            f"update daily_performance set frauds_caught = 0 where day >= '{since}';"
            f"update scored_transactions set is_fraud = false where not ({cards})"
        )
        with open_published(directory) as published:
            return nothing_caught(published)

    (problem,) = problems("2024-02-19")
    frauds = live_project.published("from scored_transactions where occurred_at >= '2024-02-19'")
    assert f"none of the {frauds.is_fraud.sum()} frauds" in problem.text
    assert problems("2025-01-01") == problems("2024-03-01") == []
    assert problems("2024-02-19", cards="card_id < '2'") == []
    assert is_beyond_chance(20, 14, 0.8)
    assert not is_beyond_chance(20, 14, 0.1) and not is_beyond_chance(500, 3, 0.8)


def rates(page):
    """Every percentage outside the alerts, whose reasons and chances have their own."""
    words = " ".join(page.locator("section:not(#queue, #cards)").all_inner_texts())
    return re.findall(r"\d+%", words)


def test_live_scores_give_one_catch_rate_with_its_dates(live_project, changed, view):
    page = view(changed())
    headline, rows = live_project.published("from headline").iloc[0], mature_live(live_project)
    tile = text(page, ".tile")
    assert f"of {rows.is_fraud.sum()} known frauds" in tile
    assert f"{day(LIVE_FROM)} to {day(rows.day.max())} 2024" in tile
    assert rates(page) == [f"{headline.recall:.0%}", f"{headline.precision:.0%}"]
    assert "live" in text(page, "#summary") and not re.search(r"\btest", text(page, "#summary"))
    assert not re.search("ROC|AUC|precision|recall|PSI|backfill", text(page, "main"), re.I)
    assert page.locator("#trend svg").count() == 3


def test_until_then_the_catch_rate_is_the_backtests_with_its_dates(live_project, changed, view):
    page = view(changed(BACKFILL))
    test = live_project.published("from model_metrics where method = 'xgboost'")
    test = test.set_index("metric").value
    rows = live_project.published(
        "from scored_transactions where occurred_at <= (select trained_through from model_versions)"
        f" order by occurred_at desc limit {test.test_rows:.0f}"
    )
    assert rows.is_fraud.sum() == test.test_frauds
    dates = f"{day(rows.occurred_at.min())} to {day(rows.occurred_at.max())} 2024"
    tile = text(page, ".tile")
    assert "in a test" in tile and f"of {test.test_frauds:.0f} known frauds, {dates}" in tile
    assert rates(page) == [f"{test.recall:.0%}", f"{test.precision:.0%}"]


def test_each_budget_catches_what_a_count_made_another_way_gives(live_project, changed, view):
    rows = mature_live(live_project)
    ranks = live_project.published("from alerts").set_index("transaction_id").queue_rank
    rows["rank"] = rows.transaction_id.map(ranks)
    order = ["rank", "fraud_probability", "transaction_id"]
    cards = rows.sort_values(order, ascending=[True, False, True])
    cards = cards.drop_duplicates(["day", "card_id"])

    def expected(candidates, budget):
        reviewed = candidates.groupby("day").head(budget)
        met = rows[rows.is_fraud].merge(reviewed, on=["day", "card_id"], suffixes=("", "_review"))
        is_own = met.transaction_id == met.transaction_id_review
        caught = met[is_own | (met.occurred_at > met.occurred_at_review)]
        money, cost = caught.amount.sum(), 5 * len(reviewed)
        daily = len(reviewed) / rows.day.nunique()
        return [f"{daily:.1f}", *(f"{x:,.0f}" for x in (len(caught), money, cost, money - cost))]

    page = view(changed())
    assert "The budget is 20 alerts a day A larger one would change" in text(page, "#budget")
    shown = {name.strip(): cells[:5] for name, *cells in table(page, "#budget")}
    flagged = cards.dropna(subset="rank")
    assert shown["At most 2"] == expected(flagged, 2)
    assert shown["At most 20 (today)"] == expected(flagged, 20)
    assert shown["Always 10, flagged or not"] == expected(cards, 10)
    assert f"{shown['At most 20 (today)'][1]} of " in text(page, ".tile")
    limits = [int(name.split()[2]) for name in shown if name.startswith("At most")]
    assert all(limit < flagged["rank"].max() for limit in limits if limit != 20)


def test_a_budget_that_is_too_small_shows_what_a_larger_one_gains(live_project, changed, view):
    with open_published(live_project.directory) as published:
        whole = compare_budgets(Facts(published, "report").rows("places"), 20, 5)
    directory = changed(
        "insert into unqueued_flags by name select transaction_id, 'budget' as cause from alerts"
        " where queue_rank > 2; delete from alerts where queue_rank > 2",
        daily_alert_budget=2,
    )
    page = view(directory)
    beyond = live_project.published("from alerts where queue_rank > 2").transaction_id
    left_out = mature_live(live_project).transaction_id.isin(beyond).sum()
    assert f"leaves out {left_out} flagged cases" in text(page, "#budget")
    *_, largest = (row for row in table(page, "#budget") if "At most" in row[0])
    assert int(largest[2]) == whole.today.frauds > int(table(page, "#budget")[1][2])


def test_no_budget_cuts_a_rules_alert_or_brings_back_what_a_rule_silenced(changed):
    def choices(sql):
        with open_published(changed(sql)) as published:
            found = compare_budgets(Facts(published, "report").rows("places"), 20, 5).choices
        return {kind: {x.frauds for x in found if x.kind == kind} for kind in ("limit", "fill")}

    plain = choices("select 1")
    assert len(plain["limit"]) > 1 and min(plain["fill"]) > 0
    assert choices("update alerts set rule = 'always'")["limit"] == {max(plain["limit"])}
    silenced = choices(
        "delete from alerts; delete from unqueued_flags; insert into unqueued_flags by name"
        " select transaction_id, 'rule' as cause, 'never' as silenced_by from scored_transactions"
        " where is_fraud"
    )
    assert silenced == {"limit": {0}, "fill": {0}}


def test_an_alert_leads_to_its_cards_history_and_to_its_ring(live_project, changed, view):
    alert = live_project.published(
        "from alerts inner join rings using (ring_id) order by last_at, alert_date limit 1"
    ).iloc[0]
    page = view(
        changed(
            f"delete from alerts where alert_date > '{alert.alert_date}';"
            "insert into rings select first.* replace (ring_id || n as ring_id,"
            " '2024-03-09' as last_at) from (from rings limit 1) as first, range(6) as copies(n);"
            "insert into ring_members select ring_members.* replace (ring_id || n as ring_id)"
            " from ring_members, range(6) as copies(n)"
        )
    )
    assert text(page, "#queue h2") == "No alerts on 10 Mar 2024"
    assert f"The last queue was that of {day(alert.alert_date)} 2024" in text(page, "#queue")
    row = page.locator("#queue tbody tr").nth(alert.queue_rank - 1)
    assert alert.alert_id in row.inner_text() and alert.top_reason in row.inner_text()

    row.get_by_role("link", name=f"Card {alert.card_last4}").click()
    assert f"{alert.amount:,.2f}" in text(page, ":target .marked")
    payments = live_project.published(
        f"from scored_transactions where card_id = '{alert.card_id}'"
        f" and abs(epoch(occurred_at - timestamp '{alert.occurred_at}')) <= 60 * 86400"
    )
    assert page.locator(":target circle:has(title)").count() == len(payments)

    row.get_by_role("link", name="In a ring").click()
    members = live_project.published(f"from ring_members where ring_id = '{alert.ring_id}'")
    names = {f"Card {last4}" for last4 in members.card_last4} | set(members.identifier)
    drawn = page.eval_on_selector_all(":target text", "all => all.map(x => x.firstChild.data)")
    assert alert.ring_id in text(page, ":target h3") and set(drawn) == names
    is_active = ["Active" in title for title in page.locator("#rings h3").all_inner_texts()]
    assert is_active[0] and not is_active[-1] and is_active == sorted(is_active, reverse=True)


def test_with_no_labels_nothing_claims_to_be_measured(unlabelled_project, changed, view):
    directory = changed(project=unlabelled_project)
    page = view(directory)
    assert text(page, ".tile").startswith("Frauds caught Not known") and rates(page) == []
    assert "The budget is 10 alerts a day" in text(page, "#budget")
    assert "Not known yet" in text(page, "#drift") and "Money caught" not in text(page, "main")
    page = view(directory, "model")
    assert "VAE" in text(page, "#method") and "no backtest" in text(page, "#backtest")
    assert not re.search("booster|xgboost|Platt|GAT|ROC", text(page, "main"))
    threshold = float(re.search(r"anomaly score of ([\d.]+)", text(page, "#summary"))[1])
    scores = unlabelled_project.published("from scored_transactions").groupby("is_over_threshold")
    assert scores.anomaly_score.max()[False] < threshold * 1.001
    assert scores.anomaly_score.min()[True] > threshold * 0.999


def test_the_models_document_has_the_published_figures(live_project, changed, view):
    page = view(changed(), "model")
    model = live_project.published("from model_versions").iloc[0]
    assert f"{model.training_rows:,} transactions" in text(page, "#data")
    assert f"{model.training_frauds} of them were fraud" in text(page, "#data")

    features = live_project.published("from features order by importance desc, feature")
    assert page.locator(".feature code").all_inner_texts() == list(features.feature)
    assert f"{features.feature[0]} {features.importance[0]:.1%}" in text(page, "#features")

    metrics = live_project.published("from model_metrics").set_index(["method", "metric"])
    for metric, label in (("average_precision", "Average precision"), ("roc_auc", "ROC AUC")):
        found = [metrics.loc[name, metric] for name in ("xgboost", "plain_xgboost", "incumbent")]
        figures = " ".join(f"{x.value:.3f} {x.ci_low:.3f} to {x.ci_high:.3f}" for x in found)
        assert f"{label} {figures}" in text(page, "#backtest")

    rows = mature_live(live_project)
    assert "live scores" in text(page, "#calibration")
    assert sum(int(band[3]) for band in table(page, "#calibration")) == rows.is_fraud.sum()
    segments = live_project.published("from segment_performance where score_kind = 'live'")
    assert set(segments.column_name) == {"(all)", "amount band", "category", "channel"}
    assert len(table(page, "#segments")) == len(segments)
    online = segments.set_index("value").loc["online"]
    rates = f"{online.recall:.0%} incumbent {online.incumbent_recall:.0%}"
    assert f"{online.frauds} {online.expected_frauds:.1f} {rates}" in text(page, "#segments")
    assert "not yet proven" not in text(page, "#limits")


def test_the_document_tells_how_the_hybrid_is_mixed_and_trained(changed, view):
    details = json.dumps({"hybrid": [{"graph_share": 0.3, "anomaly_weight": 0.75}]})
    sql = f"update model_versions set method = 'hybrid_xgboost', details = '{details}';"
    sql += "update model_metrics set method = 'hybrid_xgboost' where method = 'xgboost'"
    page = view(changed(sql), "model")
    assert "mixed into its risk" in text(page, "#method") and "0.3 0.75" in text(page, "#method")
    assert "has since learned from the test rows" in text(page, "#backtest")


def test_the_report_names_the_currencies_that_a_rings_sum_leaves_out(changed, view):
    page = view(
        changed("update rings set currency = 'GBP'; update ring_members set currency = 'EUR'")
    )
    assert "GBP in payments and more in EUR" in text(page, "#rings")


def test_the_document_is_of_the_model_in_service_and_not_of_the_latest(changed, view):
    details = {"rounds": [{"name": "first", "loss": 0.123456, "is_kept": True, "trees": 1200}]}
    directory = changed(
        f"""
        update model_versions set details = '{json.dumps(details)}';
        alter table model_versions add column if not exists found_keys varchar;
        update model_versions set found_keys = 'Payments are also linked by the same zip.';
        insert into model_versions select * replace (2 as model_version, 9 as run_id,
            false as is_champion, false as is_promoted, null as found_keys) from model_versions;
        insert into features select * replace (2 as model_version, 'rival' as topic) from features;
        insert into model_metrics select * replace (9 as run_id, 0.0123 as value)
            from model_metrics;
        insert into model_metrics select * replace (8 as run_id, 'mean' as fold, 0.4567 as value)
            from model_metrics where run_id = 1;
        update model_metrics set ci_high = 0.1 where method = 'incumbent';
        update segment_performance set recall = 0.01 where value = 'online';
        """
    )
    page = view(directory, "model")
    assert text(page, "h1") == "Model 1: xgboost"
    assert "rival" not in text(page, "main") and "0.012 " not in text(page, "#backtest")
    assert "Methods compared in build 8" in text(page, "#backtest")
    assert "xgboost 0.457" in text(page, "#backtest")
    assert "linked by the same zip" in text(page, "#features")
    assert "Rounds Name Loss Is kept Trees first 0.1235 Yes 1,200" in text(page, "#method")
    assert "Not promoted" in text(page, "#monitoring")
    limits = text(page, "#limits")
    assert "does not show that it beats your incumbent" in limits and "plain_xgboost" not in limits
    assert "weak where channel is online" in limits


def test_every_method_that_can_serve_is_described_by_its_own_parts(changed):
    parts = {"VAE", "GAT", "XGBoost", "CatBoost", "LSTM", "vote", "Platt"}
    found = {}
    for method in (*get_args(ServedMethod), UNLABELLED_METHOD):
        directory = changed(f"update model_versions set method = '{method}'")
        run(directory, "report", "--model")
        page = (directory / "warehouse/model.html").read_text("utf-8")
        found[method] = parts & set(
            re.findall(r"\w+", re.search('"method">.*?</ul>', page, re.S)[0])
        )
    assert found == {
        "hybrid_xgboost": {"VAE", "GAT", "XGBoost", "Platt"},
        "hybrid_catboost": {"VAE", "GAT", "CatBoost", "Platt"},
        "hasc_cnn_lstm": {"LSTM", "Platt"},
        "bagging": {"LSTM", "vote", "Platt"},
        "xgboost": {"XGBoost", "Platt"},
        "catboost": {"CatBoost", "Platt"},
        "vae": {"VAE"},
    }


def test_markup_in_the_data_stays_text(changed, view):
    given = "'" + MARKUP.replace("'", "''") + "' || chr(8238)"
    directory = changed(
        f"""
        update alerts set merchant_id = {given}, currency = {given}, card_last4 = {given};
        update alert_reasons set reason = {given};
        update daily_performance set currency = {given};
        update scored_transactions set currency = {given}, merchant_id = {given};
        update rings set ring_id = {given} || ring_id, currency = {given};
        update ring_members set ring_id = {given} || ring_id, entity = {given},
            identifier = {given} || identifier;
        update loads set source = {given};
        insert into common_merchants values ({given}, '2024-01-01', '2024-01-15', 9, 5, 1, 5, 999);
        update features set definition = {given}, topic = {given};
        update segment_performance set value = {given}, column_name = {given} || column_name
        where column_name <> '(all)';
        update model_versions set reason = {given};
        """
    )
    record = read_record(directory / "warehouse", LAST_GOOD_BUILD)
    record["published"]["drift"]["drifted"] = [{"feature": MARKUP + "\u202e", "psi": 1}]
    record["problems"] = [{"kind": "x", "subject": "", "text": f"`{MARKUP}\u202e` {MARKUP}"}]
    write_record(directory / "warehouse", LAST_GOOD_BUILD, record)
    for name, sections in {
        "report": "action summary queue budget trend rings merchants drift checks cards",
        "model": "action summary data features segments monitoring appendix",
    }.items():
        page = view(directory, name)
        for section in sections.split():
            assert MARKUP in page.inner_text(f"#{section}"), section
        assert name == "model" or MARKUP in page.inner_text("#summary .callout")
        assert page.locator("script, [onclick], [style]").count() == 0
        assert "\u202e" not in page.content()


@pytest.mark.parametrize(
    ("sql", "shown", "left_out"),
    [
        (NO_TIME + NO_ENTITIES, "Reviews a file", "Day by day"),
        (NO_TIME, "The cards behind the alerts", "Active"),
        (NO_LABELS, "Week by week", "Known frauds"),
        (NO_AMOUNTS, "Frauds caught Cost of reviews", "Fraud money"),
        (NO_TIME + NO_LABELS + NO_AMOUNTS + NO_ENTITIES, "How unusual", "Rings"),
        (NO_ALERTS, "No transaction has raised an alert", "The cards behind"),
    ],
    ids=["time and entities", "time", "labels", "amounts", "all of them", "alerts"],
)
def test_data_that_lacks_something_gets_the_parts_that_apply(changed, view, sql, shown, left_out):
    directory = changed(sql)
    words = text(view(directory), "main")
    assert shown in words and left_out not in words
    assert ("The data has no time." in text(view(directory, "model"), "#limits")) == (
        NO_TIME in sql
    )


def test_the_curve_agrees_with_a_count_made_another_way(live_project):
    rows = mature_live(live_project)
    with open_published(live_project.directory) as published:
        curve = Facts(published, "model").rows("precision_and_recall")
    precision, recall, _ = precision_recall_curve(rows.is_fraud, rows.fraud_probability)
    best = dict(zip(recall[:-1].round(9), precision, strict=False))
    assert {round(p["recall"], 9): p["precision"] for p in curve} == pytest.approx(best)


def test_live_scores_are_measured_alone_and_currencies_are_not_added(live_project, changed):
    directory = changed(
        "update daily_performance set currency = if(day >= '2024-02-20', 'JPY', 'EUR');"
        "update scored_transactions set currency = if(occurred_at >= '2024-02-20', 'JPY', 'EUR')"
    )
    with open_published(directory) as published:
        facts = Facts(published, "report")
        outcome, budgets = facts.row("outcome"), compare_budgets(facts.rows("places"), 20, 5)
    frauds = mature_live(live_project).query("is_fraud")
    assert outcome["first_day"] == LIVE_FROM.date() and outcome["frauds"] == len(frauds)
    in_euros = frauds[frauds.day < date(2024, 2, 20)].amount.sum()
    assert outcome["money_caught"] + outcome["money_missed"] == pytest.approx(in_euros)
    assert budgets.today.money == pytest.approx(outcome["money_caught"])


def test_the_dashboard_names_its_file_and_asks_only_for_what_is_published(changed):
    directory = changed()
    assert run(directory, "dashboard", "--file-path", "/data/a: b.duckdb").exit_code == 0
    with zipfile.ZipFile(directory / "warehouse/superset.zip") as bundle:
        database = yaml.safe_load(bundle.read("fraudhouse/databases/fraudhouse.yaml"))
    assert database["sqlalchemy_uri"] == "duckdb:////data/a: b.duckdb?access_mode=read_only"
    for chart in (chart for row in dashboard_rows() for chart in row):
        params = chart["params"]
        values = params.get("all_columns") or [
            metric["sql"] for metric in params.get("metrics") or [params["metric"]]
        ]
        query = f"select {', '.join(values)} from {chart['table']} where {chart.get('where', 1)}"
        assert Project(directory, {}).published(query).notna().any(axis=None), chart["name"]
