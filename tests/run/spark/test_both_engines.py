"""One history, built and refreshed on DuckDB and on Spark."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import csv, parquet

from fraudhouse import simulate
from fraudhouse.erase.forgetting import Forgetting
from fraudhouse.erase.tables import NONE, TIES
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.stores import ReviewStore, Verdict
from fraudhouse.web.tokens import Tokens
from tests.erase.searching import traces
from tests.programs import QUICK_JAVA, required
from tests.projects import Project
from tests.servers import Server

ROWS, FIRST_ROWS, SERVED = 3600, 2400, 3
#: The first file has these payments more, of a card that is forgotten before the refresh.
FORGOTTEN_IDS, FORGOTTEN_CARD = [f"forgotten-payment-{n}" for n in range(3)], "5105105105105100"
#: Spark would read escapes in this, and put a variable's value in place of the braces.
ODD = "it's \\n ${spark.master}"
SETTINGS = {
    "label": None,
    "labels": [{"path": "reports", "reported_at": ["reported_at"], "label": "reason"}],
    "status": "state",
    "effort": 0.05,
    "retrain_every_days": 1000,
    "rules": [
        {
            "name": ODD,
            "when": "\"category\" = 'it''s \\n ${spark.master}' -- it's rare",
            "since": "2024-01-01",
        },
        {"name": "listed", "when": "bad_shop or card_known_frauds > 0", "trial": True},
    ],
    "lists": {"bad_shop": {"path": "shops.csv", "entity": "merchant"}},
    "spark": {
        "master": "local[1]",
        # Two batches to score. The rest only saves time on so few rows.
        "config": {
            "spark.default.parallelism": 2,
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.leafNodeDefaultParallelism": 1,
            "spark.sql.adaptive.enabled": False,
            "spark.sql.codegen.wholeStage": False,
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.constraintPropagation.enabled": False,
            "spark.sql.ui.explainMode": "simple",
            "spark.sql.maxPlanStringLength": 100,
            "spark.shuffle.sort.bypassMergeThreshold": 0,
            "spark.shuffle.checksum.enabled": False,
            "spark.broadcast.compress": False,
            "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": False,
            "spark.driver.extraJavaOptions": QUICK_JAVA,
        },
    },
}
FEATURES = """
select transaction_id, fh_features.* exclude (node)
from fh_features inner join fh_window using (node) order by transaction_id
"""
SCORES = "select transaction_id, fraud_probability, scored_at from scored_transactions order by 1"
EDGES = """
select earlier.transaction_id as source_id, later.transaction_id as target_id, relation, step
from (from fh_edges_time union all from fh_edges_entity union all from fh_edges_pca)
inner join fh_window as earlier on source_node = earlier.node
inner join fh_window as later on target_node = later.node
order by all
"""


def fraudhouse(project, *arguments, exit_status=0):
    command = [sys.executable, "-m", "fraudhouse", *arguments]
    done = subprocess.run(command, cwd=project.directory, capture_output=True, text=True)
    assert done.returncode == exit_status, done.stdout + done.stderr
    return done.stdout + done.stderr


@dataclass
class Engines:
    duck: Project
    spark: Project

    @property
    def storage(self):
        return self.spark.directory / "warehouse" / "spark"

    def stored(self, sql):
        """Queries the Parquet folders of Spark's tables."""
        with duckdb.connect() as connection:
            for folder in [*self.storage.glob("work.db/fh_*"), *self.storage.glob("history/*")]:
                files = [str(file) for file in folder.glob("*.parquet")]
                if files and folder.name in sql:
                    connection.read_parquet(files, union_by_name=True).create_view(folder.name)
            return connection.sql(sql).df()

    def work(self, sql):
        return self.duck.work(sql), self.stored(sql)

    def published(self, sql):
        return self.duck.published(sql), self.spark.published(sql)

    def rows_of_the_first_run(self):
        tables = (folder.name for folder in self.storage.glob("history/*"))
        return {table: self.stored(f"from {table} where run_id = 1") for table in tables}

    def build(self, part, transactions, reports):
        for project in (self.duck, self.spark):
            project.add(part, transactions)
            csv.write_csv(reports, project.directory / "reports" / f"{part}.csv")
        self.duck.build()


@pytest.fixture(scope="module")
def simulation():
    simulation = simulate.simulate(ROWS, fraud_rate=0.04)
    rows = simulation.transactions.drop_columns("is_fraud")
    category = pc.if_else(pc.equal(rows["category"], rows["category"][0]), ODD, rows["category"])
    rows = rows.set_column(rows.column_names.index("category"), "category", category)
    states = [{3: "declined", 5: "refund"}.get(number % 13, "approved") for number in range(ROWS)]
    reasons = [
        {0: "13.1", 1: "unheard of"}.get(n % 20, "10.4") for n in range(len(simulation.reports))
    ]
    return rows.append_column("state", [states]), simulation.reports.append_column(
        "reason", [reasons]
    )


def with_amounts(rows, factor):
    amounts = pc.round(pc.multiply(rows["amount"], factor), 2)
    return rows.set_column(rows.column_names.index("amount"), "amount", amounts)


def serve_and_judge(engines, payments):
    """What Spark built is served, and both engines get what the two servers stored."""
    token = Tokens(engines.spark.directory).create("shop", "checkout")
    with Server("serve", engines.spark.directory) as server:
        for payment in payments.to_pylist():
            body = json.dumps(payment, default=str)
            server.client(token).post("/v1/decisions", content=body).raise_for_status()
    folders = [project.directory / "warehouse" for project in (engines.spark, engines.duck)]
    for file in folders[0].glob("serve.sqlite*"):
        shutil.copy(file, folders[1])
    judged = payments["transaction_id"][-1].as_py()
    for folder in folders:
        ReviewStore(folder).record(
            [Verdict(transaction_id=judged, verdict="genuine", reviewer="a")]
        )


def of_the_forgotten_card(rows):
    """They lie before the lookback of the served payments, whose scores must stay as they are."""
    first = rows[:1].to_pylist()[0] | {"card_number": FORGOTTEN_CARD}
    copies = [first | {"transaction_id": each} for each in FORGOTTEN_IDS]
    return pa.Table.from_pylist(copies, rows.schema)


def is_reported_early(rows):
    return pc.field("reported_at") <= rows["occurred_at"][FIRST_ROWS - 1]


def in_folders_by_run(table):
    (table / "run_id=1").mkdir()
    for file in table.glob("*.parquet"):
        rows = parquet.ParquetFile(file).read().drop_columns("run_id")
        parquet.write_table(rows, table / "run_id=1" / file.name)
        file.unlink()


@pytest.fixture(scope="module")
def begun(simulation, tmp_path_factory):
    """The engines after a first build, and what was seen then."""
    required(shutil.which("java"), "default-jre-headless")
    rows, reports = simulation
    engines = Engines(*(Project.create(tmp_path_factory.mktemp("p"), **SETTINGS) for _ in range(2)))
    duck, spark = engines.duck, engines.spark
    shutil.copy(duck.directory / KEY_FILE, spark.directory)
    for project in (duck, spark):
        (project.directory / "reports").mkdir()
        csv.write_csv(rows[:3].select(["merchant"]), project.directory / "shops.csv")

    first = pa.concat_tables([rows[:FIRST_ROWS], of_the_forgotten_card(rows)])
    engines.build("first", first, reports.filter(is_reported_early(rows)))
    fraudhouse(spark, "build", "--target", "spark")
    seen = {"first": [engines.work(FEATURES), engines.work(EDGES)]}
    seen["history"], seen["scores"] = engines.rows_of_the_first_run(), spark.published(SCORES)
    return engines, seen


@pytest.fixture(scope="module")
def built(simulation, begun):
    """The same after a refresh too, and what was seen on the way."""
    (rows, reports), (engines, seen) = simulation, begun
    duck, spark = engines.duck, engines.spark
    is_early = is_reported_early(rows)
    for project in (duck, spark):
        forgetting = Forgetting(project.directory, "card", FORGOTTEN_CARD.encode())
        forgetting.note()
    seen["forgotten"] = [*FORGOTTEN_IDS, *forgetting.values]
    seen["traces"] = traces(spark.directory, seen["forgotten"])

    # From here on one model scores on both engines.
    (model,) = engines.stored("select model from fh_models")["model"]
    with duckdb.connect(duck.directory / "warehouse" / "work.duckdb") as work:
        work.execute("update fh_models set model = ?", [bytes(model)])
    serve_and_judge(engines, rows[FIRST_ROWS : FIRST_ROWS + SERVED])
    # What a killed run leaves: rows that it did not commit, and a write that it did not finish.
    transactions = engines.storage / "history" / "fh_transactions"
    stored = parquet.read_table(next(transactions.glob("*.parquet")))
    left = stored.set_column(stored.num_columns - 1, "run_id", [[2] * len(stored)])
    (transactions / "_temporary/0/task_0").mkdir(parents=True)
    for leftover in ("left.parquet", "_temporary/0/task_0/left.parquet"):
        parquet.write_table(left, transactions / leftover)
    # And what earlier releases left, which the refresh must merge and Spark must then read.
    for table in ("fh_scores", "fh_models", "fh_loads", "fh_runs", "fh_alerts"):
        in_folders_by_run(engines.storage / "history" / table)
    for project in (duck, spark):
        project.change(keep=["channel"])
        csv.write_csv(rows[2:6].select(["merchant"]), project.directory / "shops.csv")

    # Ten rows come a second time, and five of them with a tip. Another file is in cents.
    second = [with_amounts(rows[FIRST_ROWS - 10 : FIRST_ROWS - 5], 1.15), rows[FIRST_ROWS - 5 :]]
    for project in (duck, spark):
        project.add("third", with_amounts(rows[-50:], 100))
    engines.build("second", pa.concat_tables(second), reports.filter(~is_early))
    seen["said"] = fraudhouse(spark, "build")
    seen["refresh"] = [engines.work(FEATURES), engines.work(EDGES)]
    return engines, seen


def assert_features_and_edges_agree(features, edges, rows):
    assert len(features[1]) == rows
    assert_frame_equal(*features, rtol=1e-5, atol=1e-6)
    assert set(edges[1]["relation"]) == {"time", "pca", "card", "device", "merchant"}
    assert_frame_equal(*edges)


def test_a_first_build_has_the_same_features_and_edges_and_scores_every_row(begun):
    assert_features_and_edges_agree(*begun[1]["first"], FIRST_ROWS + len(FORGOTTEN_IDS))
    assert len(begun[1]["scores"]) == FIRST_ROWS + len(FORGOTTEN_IDS)


def test_no_card_number_is_stored(begun, simulation):
    cards = pd.Series(simulation[0]["card_number"].unique())
    files = list(begun[0].storage.rglob("*.parquet"))
    assert any("fh_new_transactions" in file.parts for file in files)
    for file in files:
        assert not pd.read_parquet(file).select_dtypes(["str"]).isin(set(cards)).any(axis=None)


@pytest.mark.slow
def test_a_refresh_has_the_same_features_and_edges_for_the_new_rows_only(built):
    assert_features_and_edges_agree(*built[1]["refresh"], ROWS - FIRST_ROWS)


@pytest.mark.slow
def test_the_scores_of_one_model_agree(built):
    on_duckdb, on_spark = built[0].published(
        "select transaction_id, fraud_probability, anomaly_score, graph_score"
        " from scored_transactions where score_kind = 'live' order by 1"
    )
    assert len(on_spark) == ROWS - FIRST_ROWS
    assert on_spark["graph_score"].nunique() > 100
    assert_frame_equal(on_duckdb, on_spark, atol=1e-4)


@pytest.mark.parametrize(
    "query",
    [
        "transaction_id, occurred_at, amount, status, card_id, is_fraud, score_kind, channel"
        " from scored_transactions",
        "* from label_events",
        "* exclude (loaded_at) from loads where source <> 'review'",
        "* exclude (fraud_probability, anomaly_score, graph_score, is_alert) from rule_inputs",
        "* from known_frauds",
        "rule, condition, matches, frauds, precision from rule_results",
        "run_id, table_name, expectation, column_name, success from validation_results",
        "table_name, column_name, data_type_id, comment from duckdb_columns() where not internal",
    ],
)
@pytest.mark.slow
def test_what_does_not_depend_on_the_model_is_published_alike(built, query):
    on_duckdb, on_spark = built[0].published(f"select {query} order by all")
    assert len(on_spark)
    assert_frame_equal(on_duckdb, on_spark)


@pytest.mark.slow
def test_served_scores_equal_the_builds_and_a_verdict_from_the_page_is_loaded(built):
    for decisions in built[0].published("select comparison from decisions"):
        assert decisions["comparison"].tolist() == ["equal"] * SERVED
    for verdicts in built[0].published("select verdict, reviewer from verdicts"):
        assert verdicts.to_numpy().tolist() == [["genuine", "a"]]


@pytest.mark.slow
def test_text_stays_text(built, simulation):
    rules = built[0].spark.published("from rule_results where not is_trial")
    (rule,) = rules.to_dict("records")
    assert rule["rule"] == ODD
    attempts = simulation[0].filter(pc.field("state") != "refund")
    assert rule["matches"] == attempts["category"].to_pylist().count(ODD) > 0


@pytest.mark.slow
def test_a_refresh_only_appends_and_drops_what_a_killed_run_left(built):
    engines, seen = built
    for table, now in engines.rows_of_the_first_run().items():
        before = seen["history"][table]
        now = now[before.columns]
        old, new = (set(map(repr, rows.to_numpy().tolist())) for rows in (before, now))
        # The forgotten card has left it, and nothing else has changed.
        assert new <= old
        assert len(old - new) <= (TIES[table] != NONE) * (0.1 * len(old) + len(FORGOTTEN_IDS))
    assert not list(engines.storage.glob("history/*/*/"))
    # The new kept column has the first file read again, and its rows stored again with it.
    assert f"Loaded {ROWS - FIRST_ROWS - SERVED:,} new transactions from 2 files" in seen["said"]
    assert len(engines.stored("from fh_transactions")) == FIRST_ROWS + ROWS
    loads = engines.spark.published("from loads where source = 'transactions' order by load_id")
    assert loads["rows_repeated"].tolist() == [0, 10 + SERVED, 0]
    assert loads["rows_amended"].tolist() == [0, 5, 0]
    assert loads["is_held"].tolist() == [False, False, True]


@pytest.mark.slow
def test_a_forgotten_card_is_in_no_file_and_changes_no_other_score(built):
    engines, seen = built
    assert {place.split("/")[2] for place in seen["traces"] if "/spark/" in place} >= {
        *("history", "published", "work.db")
    }
    for project in (engines.duck, engines.spark):
        assert traces(project.directory, seen["forgotten"]) == {}
    others = seen["scores"][~seen["scores"]["transaction_id"].isin(FORGOTTEN_IDS)]
    assert len(others.merge(engines.spark.published(SCORES))) == FIRST_ROWS


@pytest.mark.slow
def test_the_parquet_copies_and_the_catalog_have_the_published_tables(built):
    spark = built[0].spark
    copy = pd.read_parquet(spark.directory / "warehouse" / "parquet" / "scored_transactions")
    assert len(copy) == ROWS
    count = "select count(channel) as n from fraudhouse.scored_transactions"
    program = Path(sys.executable).with_name("spark-sql")
    said = subprocess.run(
        [program, "--master", "local[1]", "--driver-java-options", QUICK_JAVA, "-e", count],
        cwd=built[0].storage,
        env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    # The served payments were stored before that column was kept.
    assert said.stdout.split() == [str(ROWS - SERVED)], said.stderr


@pytest.mark.slow
def test_the_commands_that_read_work(built):
    spark = built[0].spark
    (alert,) = json.loads(fraudhouse(spark, "sql", "from alerts limit 1", "--format", "json"))
    assert alert["top_reason"] in fraudhouse(spark, "explain", alert["transaction_id"])
    assert f"{ROWS:,}" in fraudhouse(spark, "status", exit_status=1)
    fraudhouse(spark, "report")
    assert f"{ROWS:,}" in (spark.directory / "warehouse" / "report.html").read_text()


@pytest.mark.slow
def test_unloaded_and_expired_rows_are_in_no_file(built, simulation):
    """It comes last, as it changes the project."""
    spark, rows = built[0].spark, simulation[0][:FIRST_ROWS]
    first_day = datetime.combine(rows["occurred_at"][-1].as_py() - timedelta(65), time())
    old_days = (
        f"select day, transactions from daily_performance where day < '{first_day}' order by 1"
    )
    totals = spark.published(old_days)
    spark.change(label_delay_days=3, retention_days=65)
    fraudhouse(spark, "unload", "second.parquet")

    expired = rows.filter(pc.field("occurred_at") < first_day)["transaction_id"].to_pylist()
    assert len(expired) > 300
    assert len(spark.published(SCORES)) == FIRST_ROWS + SERVED - len(expired)
    assert_frame_equal(spark.published(old_days), totals)
    # Reports are the feed's own rows, which stay although their payments were unloaded.
    unloaded = set(simulation[0]["transaction_id"][FIRST_ROWS + SERVED :].to_pylist())
    unloaded -= set(simulation[1]["transaction_id"].to_pylist())
    assert traces(spark.directory, [*expired, *unloaded]) == {}
