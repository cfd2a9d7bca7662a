"""Whatever happens to a project, publishing what changed gives what publishing everything would.

A mart's view, read by anyone but the publisher, works its rows out from all of history.
"""

import random
from collections import Counter
from concurrent.futures.process import BrokenProcessPool
from datetime import timedelta
from functools import partial
from unittest import mock

import duckdb
import pyarrow as pa
import pytest
from adbc_driver_postgresql import dbapi
from pyarrow import csv

from fraudhouse import simulate
from fraudhouse.erase.forgetting import Forgetting
from fraudhouse.quoting import quoted_name
from fraudhouse.serve.checkout import Checkout
from fraudhouse.stores import ListEntry, ReviewStore, Verdict
from tests.erase.searching import traces
from tests.projects import Project
from tests.publish.test_postgres import server, socket_folder  # noqa: F401
from tests.run import faults
from tests.serve.shop import ask, bodies_of

DAYS, FIRST_DAYS, RETENTION_DAYS = 100, 60, 45
SETTINGS = {
    "method": "xgboost",
    "status": "status",
    "label_delay_days": 3,
    "lookback_days": 10,
    "retrain_every_days": 1000,
    "labels": [{"path": "chargebacks", "reported_at": ["reported_at"], "label": "is_fraud"}],
    "features": {"tries": {"aggregate": "count", "per": "card", "window": "1d"}},
    "lists": {"watched": {"entity": "merchant", "path": "watched.csv", "starts_at": "since"}},
    "rules": [
        {"name": "watched", "when": "watched", "since": "2020-01-01"},
        {"name": "again", "when": "merchant_known_frauds > 1 and tries > 1", "since": "2020-01-01"},
    ],
}
#: A kill comes just before one of these.
KILLS = (
    *("files.write_copy", "files.switch_copies", "editions.write_record"),
    *("step.copy_to_postgres", "postgres._Copy._update"),
)


def publishing(kill_before=None):
    """In dbt's process. A few thousand rows must be cut into parts as millions are."""
    mock.patch("fraudhouse.publish.parquet._ROWS_IN_ONE_FILE", 200).start()
    mock.patch("fraudhouse.publish.files._ROWS_AT_ONCE", 2_000).start()
    if kill_before:
        mock.patch(f"fraudhouse.publish.{kill_before}", lambda *_: faults.kill()).start()


class Life:
    """A project, and the things that can happen to it."""

    def __init__(self, directory, server, seed):  # noqa: F811
        self.random, self.server, self.files = random.Random(seed), server, 0
        self.project = Project.create(directory, postgres=server.target.model_dump(), **SETTINGS)
        self.folder = directory / "warehouse"
        made = simulate.simulate(5_000, seed, DAYS, fraud_rate=0.06)
        self.rows = [
            row | {"transaction_id": f"pay-{row['transaction_id']}-", "status": "approved"}
            for row in made.transactions.to_pylist()
        ]
        self.schema = pa.Table.from_pylist(self.rows).schema
        self.reports = [
            {"transaction_id": row["transaction_id"], "is_fraud": True}
            | {"reported_at": row["occurred_at"] + timedelta(self.random.uniform(1, 3))}
            for row in self.rows
            if row["is_fraud"]
        ]
        self.now = self.rows[0]["occurred_at"] - timedelta(seconds=1)
        self.loaded, self.held_back, self.erased, self.watched = [], [], [], []
        #: So many of the next builds may write everything. No other may.
        self.doubtful_builds, self.request, self.selection = 1, None, ()
        (directory / "chargebacks").mkdir()
        self.refresh(FIRST_DAYS)
        self.change_the_list()

    def refresh(self, days=None):
        since, self.now = self.now, self.now + timedelta(days or self.random.uniform(0.3, 1.5))
        new = [row for row in self.rows if since < row["occurred_at"] <= self.now]
        self.held_back += new[5::100]
        self._send([row | {"is_fraud": None} for row in new if row not in self.held_back])
        self._report([each for each in self.reports if since < each["reported_at"] <= self.now])

    def late_chargeback(self):
        """Some are dated after the latest payment, and count only once the clock is there."""
        at = self.now + timedelta(self.random.choice([-1, 0.7]))
        self._report([self._old("transaction_id") | {"is_fraud": True, "reported_at": at}])

    def chargeback_taken_back(self):
        known = self.random.choice(
            [each for each in self.reports if each["reported_at"] < self.now]
        )
        self._report([known | {"is_fraud": False, "reported_at": self.now - timedelta(hours=2)}])

    def late_label(self):
        self._send([self._old() | {"is_fraud": True}])

    def late_payment(self):
        self._send([self.held_back.pop(self.random.randrange(len(self.held_back)))])

    def amendment(self):
        change = self.random.choice([{"status": "declined"}, {"amount": 7}])
        self._send([self._alerted() | change])

    def verdict(self):
        said = self.random.choice(["fraud", "genuine"])
        merchant = self.project.published("select min(merchant_id) from alerts").iloc[0, 0]
        ReviewStore(self.folder).record(
            [
                Verdict(
                    transaction_id=self._alerted()["transaction_id"], verdict=said, reviewer="a"
                ),
                ListEntry(list_name="watched", entity="merchant", value=merchant, reviewer="a"),
            ]
        )

    def served_payment(self):
        body = self._old() | {"transaction_id": f"served-{self.files}", "occurred_at": self.now}
        ask(Checkout(self.project.directory), bodies_of(pa.Table.from_pylist([body])))

    def change_the_list(self):
        since = self.now - timedelta(self.random.randrange(30))
        self.watched = [*self.watched[-1:], self._old("merchant") | {"since": since}]
        csv.write_csv(pa.Table.from_pylist(self.watched), self.project.directory / "watched.csv")

    def forget(self):
        card = self._alerted()["card_number"]
        Forgetting(self.project.directory, "card", str(card).encode()).note()
        self.erased += [row["transaction_id"] for row in self.loaded if row["card_number"] == card]
        self.doubtful_builds = max(self.doubtful_builds, 1)

    def unload(self):
        """One build hides the rows, and the next removes them."""
        loads = self.project.published("from loads where rows_new > 0 and not is_withdrawn")
        self.request = {"unload": [int(self.random.choice(loads["load_id"].tolist()[2:]))]}
        self.doubtful_builds = 2

    def limit_retention(self):
        self.project.change(retention_days=RETENTION_DAYS)
        self.doubtful_builds = max(self.doubtful_builds, 1)

    def kill(self):
        """The next build either only publishes, or finds a run that was never published."""
        self.late_chargeback()
        before = {"fh_publish": partial(publishing, self.random.choice(KILLS))}
        with pytest.raises(BrokenProcessPool):
            self.project.dbt("build", before=before)
        self.selection = self.random.choice([("--select", "fh_publish"), ()])
        self.doubtful_builds = max(self.doubtful_builds, 1)

    def kill_before_the_commit(self):
        with pytest.raises(BrokenProcessPool):
            self.project.dbt("build", before={"fh_runs": faults.kill})
        self.late_label()

    def build(self):
        arguments = {"request": self.request, "before": {"fh_publish": publishing}}
        assert self.project.dbt("build", *self.selection, **arguments) == {}
        written = self.project.work("select written from fh_publish").iloc[0, 0]
        assert self.doubtful_builds or written == "changes"
        self.request, self.selection = None, ()
        self.doubtful_builds = max(self.doubtful_builds - 1, 0)
        self._compare_copies()
        expired = self.project.work("select to_timestamp(max(expired_second)) from fh_erasures")
        first = expired.iloc[0, 0].tz_localize(None)
        old = [row["transaction_id"] for row in self.loaded if row["occurred_at"] < first]
        if gone := [*self.erased, *sorted(old)[-20:]]:
            assert traces(self.project.directory, gone) == {}
            self.erased = []

    def _compare_copies(self):
        with (
            duckdb.connect(self.folder / "work.duckdb", read_only=True) as work,
            dbapi.connect(self.server.address) as postgres,
            postgres.cursor() as cursor,
        ):
            work.execute(f"set timezone = 'UTC'; attach '{self.folder}/fraud.duckdb' (read_only)")
            for (name,) in work.sql("show tables from fraud.main").fetchall():
                texts = (f"{quoted_name(c)}::text" for c in work.table(f"fraud.{name}").columns)
                cursor.execute(f"select {', '.join(texts)} from fraudhouse.{name}")
                work.register("texts", cursor.fetch_arrow_table())
                work.execute(
                    f"create or replace temp table whole as from fh_mart_{name};"
                    "create or replace temp table postgres as from whole limit 0;"
                    "insert into postgres from texts"
                )
                whole = Counter(work.execute("from whole").fetchall())
                files = f"'{self.folder}/parquet/{name}/*.parquet'"
                for copy in (f"fraud.{name}", files, "postgres"):
                    rows = Counter(work.execute(f"from {copy}").fetchall())
                    assert ({*rows - whole}, {*whole - rows}) == (set(), set()), (name, copy)

    def _old(self, column=None):
        row = self.random.choice(self.loaded)
        return {column: row[column]} if column else row

    def _alerted(self):
        alerts = set(self.project.published("select transaction_id from alerts")["transaction_id"])
        return self.random.choice([row for row in self.loaded if row["transaction_id"] in alerts])

    def _send(self, rows):
        self.files += 1
        self.loaded += rows
        self.project.add(f"{self.files:03}", pa.Table.from_pylist(rows, self.schema))

    def _report(self, reports):
        self.files += 1
        if reports:
            path = self.project.directory / "chargebacks" / f"{self.files:03}.csv"
            csv.write_csv(pa.Table.from_pylist(reports), path)


CHANGES = (
    *(Life.late_chargeback, Life.chargeback_taken_back, Life.late_label, Life.late_payment),
    *(Life.amendment, Life.verdict, Life.served_payment, Life.change_the_list),
)


def live(life, steps):
    """A step is a refresh, and what else happens before its build."""
    life.build()
    for step in steps:
        life.refresh()
        for event in step:
            event(life)
        life.build()


def test_every_copy_equals_a_full_publication_after_each_kind_of_event(server, tmp_path):  # noqa: F811
    life = Life(tmp_path / "project", server, seed=0)
    changes = life.random.sample(CHANGES, len(CHANGES))
    erasures = [Life.forget, Life.unload, Life.limit_retention]
    live(life, [changes[:4], changes[4:], [Life.kill], erasures, [], [lambda it: it.refresh(1)]])


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_copy_equals_a_full_publication_in_any_order_of_events(server, tmp_path, seed):  # noqa: F811
    life = Life(tmp_path / "project", server, seed)
    events = [*CHANGES, Life.kill, Life.kill_before_the_commit, Life.forget, Life.unload]
    # One at a time, so that the days which one event touches cannot hide those of another.
    steps = [[event] for event in life.random.sample(events, len(events))]
    steps.insert(life.random.randrange(8, 11), [Life.limit_retention])
    live(life, steps)
