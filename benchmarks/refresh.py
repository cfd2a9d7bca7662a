"""Replays the last days of the Handbook data one day at a time, with chargebacks 7 days late.

Prints the live average precision beside the first build's backtest, and what a day's refresh
takes. Then it times a few more days on top of a longer history. That is made by copying the stored
transactions, scores and chargebacks backwards in time, which is quicker than scoring them.

    python benchmarks/refresh.py handbook.parquet
"""

import json
import statistics
import tempfile
import time
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import click
import duckdb

from fraudhouse.evaluation.metrics import Outcome, Prediction, metric_rows
from fraudhouse.project.config import read_settings
from fraudhouse.project.runner import run_build
from fraudhouse.project.scaffold import write_project
from fraudhouse.publish.reader import open_published

DELAY_DAYS = 7
SETTINGS = {
    "transactions": {"path": "transactions"},
    "id": "id",
    "time": ["time"],
    "amount": "amount",
    "entities": {"card": ["customer"], "merchant": ["terminal"]},
    "labels": [{"path": "chargebacks", "reported_at": ["reported_at"]}],
    "label_delay_days": DELAY_DAYS,
    # One model serves the whole replay, so that its live figure can be set beside its backtest.
    "retrain_every_days": 365,
}


@dataclass(frozen=True)
class Timing:
    total: float
    by_model: dict[str, float]

    @property
    def publishing(self):
        return self.by_model["fh_publish"]


class Replay:
    """A project, and the files that reach it up to a given day."""

    def __init__(self, handbook: Path, project: Path, days: int):
        self.project = project
        self.data = duckdb.connect()
        self.data.read_parquet(str(handbook)).create_view("handbook")
        (last,) = self.data.execute("select max(TX_DATETIME)::date from handbook").fetchone()
        self.days = [last - timedelta(days - 1 - day) for day in range(days)]
        self.data.execute(
            f"""
            create view payments as
            select
                TRANSACTION_ID::text as id,
                TX_DATETIME as time,
                time + to_days({DELAY_DAYS}) as reported_at,
                CUSTOMER_ID as customer,
                TERMINAL_ID as terminal,
                round(TX_AMOUNT, 2) as amount,
                TX_FRAUD = 1 as is_fraud
            from handbook
            """
        )
        write_project(project, SETTINGS)
        (project / "transactions").mkdir()
        (project / "chargebacks").mkdir()

    def build_through(self, day: date, since: date = date.min) -> Timing:
        period = f"between '{since}' and '{day}'"
        self.data.sql(
            f"select id, time, customer, terminal, amount from payments where time::date {period}"
        ).to_parquet(str(self.project / "transactions" / f"{day}.parquet"))
        self.data.sql(
            f"select id, reported_at from payments where is_fraud and reported_at::date {period}"
        ).to_parquet(str(self.project / "chargebacks" / f"{day}.parquet"))
        started = time.perf_counter()
        run_build(self.project)
        total = time.perf_counter() - started
        results = json.loads((self.project / "target" / "run_results.json").read_text())["results"]
        return Timing(total, {r["unique_id"].split(".")[2]: r["execution_time"] for r in results})

    def run(self, days: int) -> list[Timing]:
        first = self.build_through(self.days[0] - timedelta(1))
        with open_published(self.project) as published:
            (rows,) = published.execute("select count(*) from scored_transactions").fetchone()
        print(f"First build of {rows:,} rows: {first.total:.0f} s", flush=True)
        return [self.build_through(day, since=day) for day in self.days[:days]]

    def lengthen_history(self, times: int):
        with duckdb.connect(self.project / "warehouse" / "work.duckdb") as work:
            work.execute("create temp table rows as from fh_transactions")
            work.execute("create temp table scores as from fh_scores")
            (seconds,) = work.execute(
                "select (max(occurred_second) - min(occurred_second) + 1) from rows"
            ).fetchone()
            for copy in range(1, times):
                moved = (
                    f"'{copy}-' || transaction_id as transaction_id,"
                    f" occurred_second - {copy * seconds} as occurred_second"
                )
                work.execute(
                    f"""
                    insert into fh_scores select * replace ({moved}) from scores;
                    insert into fh_transactions select * replace (
                        {moved},
                        occurred_at - to_seconds({copy * seconds}) as occurred_at,
                        row_id + {copy * 2**24} as row_id
                    ) from rows
                    """
                )
            (now,) = work.execute("select max(occurred_at) from rows").fetchone()
        self.data.sql(
            f"""
            select
                copy || '-' || id as id,
                reported_at - to_seconds(copy * {seconds}) as reported_at
            from payments, range(1, {times}) as copies(copy) where is_fraud and time <= '{now}'
            """
        ).to_parquet(str(self.project / "chargebacks" / "older.parquet"))

    def print_average_precision(self):
        """The live figure uses the true labels, as the last chargebacks are still to come."""
        settings = read_settings(self.project)
        with open_published(self.project) as published:
            backtest = published.execute(
                "select value, ci_low, ci_high from model_metrics where method = ?"
                " and protocol = 'backtest' and metric = 'average_precision' order by run_id",
                [settings.method],
            ).fetchall()[0]
            live = published.sql("from scored_transactions where score_kind = 'live'")
            self.data.register("live", live.to_arrow_table())
        rows = self.data.sql(
            "select payments.is_fraud, payments.amount, epoch(time)::bigint as second, customer,"
            " fraud_probability from live inner join payments on transaction_id = id"
        ).fetchnumpy()
        outcome = Outcome(rows["is_fraud"], rows["amount"], rows["second"], rows["customer"])
        scores = {"live": Prediction(rows["fraud_probability"], None)}
        metrics = metric_rows(outcome, scores, "live", "live", "all", settings)
        (found,) = (row for row in metrics if row["metric"] == "average_precision")
        line = "{:.3f} (95% interval {:.3f} to {:.3f})"
        print("Backtest AP:", line.format(*backtest))
        print("Live AP:    ", line.format(found["value"], found["ci_low"], found["ci_high"]))


def print_times(timings: list[Timing]) -> float:
    """Returns the median time of a refresh without publishing."""
    total = statistics.median(timing.total for timing in timings)
    rest = statistics.median(timing.total - timing.publishing for timing in timings)
    print(
        f"A day's refresh, median of {len(timings)}: {total:.1f} s, or {rest:.1f} s without"
        f" publishing (first day {timings[0].total:.1f} s, last day {timings[-1].total:.1f} s)"
    )
    by_model = {
        name: statistics.median(timing.by_model[name] for timing in timings)
        for name in timings[0].by_model
    }
    slowest = sorted(by_model, key=by_model.get, reverse=True)[:8]
    print("  Slowest:", ", ".join(f"{name} {by_model[name]:.1f} s" for name in slowest), flush=True)
    return rest


@click.command(help=__doc__)
@click.argument("handbook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--days", default=30, show_default=True, help="Days to replay.")
@click.option("--history", default=10, show_default=True, help="Times the history; 1 skips it.")
@click.option("--history-days", default=2, show_default=True, help="Days to time on top of it.")
def main(handbook, days, history, history_days):
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(handbook, Path(folder), days + 1 + history_days)
        usual = print_times(replay.run(days))
        replay.print_average_precision()
        if history > 1:
            replay.lengthen_history(history)
            # The first of these days also loads the older chargebacks.
            timings = [replay.build_through(day, since=day) for day in replay.days[days:]]
            ratio = print_times(timings[1:]) / usual
            print(f"With {history} times the history, without publishing: {ratio:.2f}x")


if __name__ == "__main__":
    main()
