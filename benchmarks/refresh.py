"""Replays the last days of the Handbook data one day at a time, with chargebacks 7 days late.

Prints the live average precision beside the first build's backtest, and what a day's refresh
takes. The last few days also run, in turn, on top of a longer history. That is made by copying the
stored transactions, scores, alerts, drift and chargebacks back in time, which is quicker than
scoring them.

    python -m benchmarks.refresh handbook.parquet

With --against, it builds each day with this checkout and then with the other, and compares them.
"""

import shutil
import tempfile
from collections import Counter
from copy import copy
from dataclasses import fields
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import click
import duckdb

from benchmarks.measuring import (
    THIS_CHECKOUT,
    Build,
    Cost,
    against_option,
    build,
    compared,
    slowest,
)
from fraudhouse.init.scaffold import write_project
from fraudhouse.learning.metrics import Outcome, Prediction, metric_rows
from fraudhouse.project_file import read_settings
from fraudhouse.publish.reader import open_published
from fraudhouse.records import EDITION

DAYS, HISTORY = 30, 10
#: Two are not timed. The first publishes all of the longer history, and the second copies it.
LONG_HISTORY_DAYS, UNTIMED_DAYS = 5, 2
LENGTHENED = (
    *("fh_transactions", "fh_scores", "fh_drift_bins"),
    *("fh_alert_candidates", "fh_alerts", "fh_reasons", "fh_links"),
)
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


class Replay:
    """A project, and the files that reach it up to a given day."""

    def __init__(self, handbook: Path, project: Path, days: int, checkout: Path = THIS_CHECKOUT):
        self.project, self.checkout = project, checkout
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
        package = project / "dbt_packages" / "fraudhouse"
        package.unlink()
        package.symlink_to(checkout / "dbt_project")
        (project / "transactions").mkdir()
        (project / "chargebacks").mkdir()

    def build_through(self, day: date, since: date = date.min) -> Build:
        period = f"between '{since}' and '{day}'"
        self.data.sql(
            f"select id, time, customer, terminal, amount from payments where time::date {period}"
        ).to_parquet(str(self.project / "transactions" / f"{day}.parquet"))
        self.data.sql(
            f"select id, reported_at from payments where is_fraud and reported_at::date {period}"
        ).to_parquet(str(self.project / "chargebacks" / f"{day}.parquet"))
        return build(self.project, checkout=self.checkout)

    def refresh(self, day: date) -> Build:
        refreshed = self.build_through(day, since=day)
        print(f"  {day}: {refreshed.seconds:.1f} s", flush=True)
        return refreshed

    def lengthened(self, project: Path, times: int) -> "Replay":
        """A copy, with so many times the history."""
        longer = copy(self)
        longer.project = shutil.copytree(self.project, project, symlinks=True)
        longer.lengthen_history(times)
        # What is published knows nothing of rows that were slipped in behind it.
        (project / "warehouse" / EDITION).unlink()
        return longer

    def lengthen_history(self, times: int):
        with duckdb.connect(self.project / "warehouse" / "work.duckdb") as work:
            [(seconds, now)] = work.sql(
                "select (max(occurred_second) // 86400 - min(occurred_second) // 86400 + 1)"
                " * 86400, max(occurred_at) from fh_transactions"
            ).fetchall()
            for table in LENGTHENED:
                work.execute(f"create or replace temp table rows as from {table}")
                columns = work.table("rows").columns
                for turn in range(1, times):
                    moved = ", ".join(
                        f"{value} as {column}"
                        for column, value in _moved_back(turn, turn * seconds).items()
                        if column in columns
                    )
                    work.execute(f"insert into {table} select * replace ({moved}) from rows")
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
        days = len(set(rows["second"] // 86_400))
        figures = line.format(found["value"], found["ci_low"], found["ci_high"])
        print(f"Live AP over {days} days: {figures}", flush=True)


def _moved_back(turn: int, seconds: int) -> dict[str, str]:
    ids = ("transaction_id", "linked_id", "confirmed_fraud_id")
    return {column: f"'{turn}-' || {column}" for column in ids} | {
        "row_id": f"row_id + {turn * 2**24}",
        "occurred_second": f"occurred_second - {seconds}",
        "occurred_at": f"occurred_at - to_seconds({seconds})",
        "day": f"day - {seconds // 86_400}",
    }


def summarise(title: str, builds: list[Build]) -> Build:
    """The median day."""
    costs = (median(getattr(each, part.name) for each in builds) for part in fields(Cost))
    by_model = Counter(
        {name: median(build.by_model[name] for build in builds) for name in builds[0].by_model}
    )
    day = Build(*costs, by_model, Counter())
    print(
        f"{title}, median of {len(builds)} days: {day.seconds:.1f} s, of which"
        f" {by_model['fh_publish']:.1f} s is publishing\n  Slowest: {slowest(by_model)}",
        flush=True,
    )
    return day


def refresh_in_turn(both: dict[str, Replay], days: list[date], untimed: int = 0) -> list[Build]:
    by_day = [[replay.refresh(day) for replay in both.values()] for day in days]
    return list(map(summarise, both, zip(*by_day[untimed:], strict=True)))


def replay_days(handbook: Path, folder: Path, days: int = DAYS) -> tuple[Build, Build]:
    """A day's refresh on the file's own history, and on `HISTORY` times as much."""
    replay = Replay(handbook, folder / "usual", days)
    first = replay.build_through(replay.days[0] - timedelta(1))
    print(f"First build: {first.seconds:.0f} s", flush=True)
    for day in replay.days[:-LONG_HISTORY_DAYS]:
        replay.refresh(day)
    longer = replay.lengthened(folder / "long", HISTORY)
    both = {"A refresh": replay, f"With {HISTORY} times the history": longer}
    usual, long = refresh_in_turn(both, replay.days[-LONG_HISTORY_DAYS:], UNTIMED_DAYS)
    print(
        f"  {long.seconds / usual.seconds:.2f} times as long,"
        f" and {long.cpu_seconds / usual.cpu_seconds:.2f} times the CPU time."
        f" Grown most: {slowest(long.by_model - usual.by_model)}"
    )
    replay.print_average_precision()
    return usual, long


def replay_in_turn(handbook: Path, folder: Path, days: int, against: Path):
    ours = Replay(handbook, folder / "this", days)
    both = {"This commit": ours, "The other": Replay(handbook, folder / "other", days, against)}
    first = [replay.build_through(ours.days[0] - timedelta(1)) for replay in both.values()]
    print(f"First build: {compared(*first)}", flush=True)
    print(f"A day's refresh: {compared(*refresh_in_turn(both, ours.days))}")


@click.command(help=__doc__)
@click.argument("handbook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--days", type=click.IntRange(UNTIMED_DAYS + 1), default=DAYS, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the projects in this folder.")
@against_option
def main(handbook, days, keep, against):
    with tempfile.TemporaryDirectory() as scratch:
        if against:
            replay_in_turn(handbook, keep or Path(scratch), days, against)
        else:
            replay_days(handbook, keep or Path(scratch), days)


if __name__ == "__main__":
    main()
