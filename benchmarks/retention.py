"""Refreshes a small project once for each day under `retention_days`, and shows time and disk.

Each refresh is a whole `dbt build`, with its data tests, in a process of its own. As in the tests,
that process is forked from one that has done the imports and the parsing, and logs only errors.
Those seconds do not depend on the history, so leaving them out makes growth easier to see.

OMP_NUM_THREADS=1 python -m benchmarks.retention [--days N] [--keep FOLDER]
"""

import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import click
import psutil
import pyarrow.compute as pc

from benchmarks.measuring import print_header, print_row
from fraudhouse import simulate
from tests.projects import Project

RETENTION_DAYS, MONTH = 45, 30
SETTINGS = {"method": "xgboost", "lookback_days": 10, "label_delay_days": 3}
COUNTS = "select count(*) as stored, max(model_version) as version from scored_transactions"


def cpu_seconds() -> float:
    """Of the builds that have ended, which are children of the process that forks them."""
    times = (child.cpu_times() for child in psutil.Process().children())
    return sum(each.children_user + each.children_system for each in times)


def megabytes(*paths: Path) -> str:
    """A file that has several links counts once."""
    sizes = {(stat := path.lstat()).st_ino: stat.st_size for path in paths}
    return f"{sum(sizes.values()) / 1e6:.1f}"


def measure(folder: Path, days: int, rows_a_day: int, every: int) -> None:
    total = RETENTION_DAYS + days
    rows = simulate.simulate(total * rows_a_day, days=total, fraud_rate=0.02).transactions
    project = Project.create(folder, **SETTINGS, retention_days=RETENTION_DAYS)
    start = datetime.combine(pc.min(rows["occurred_at"]).as_py(), datetime.min.time())

    def add(first_day: int, end_day: int) -> None:
        since, until = (start + timedelta(day) for day in (first_day, end_day))
        moment = pc.field("occurred_at")
        project.add(f"{first_day:04}", rows.filter((moment >= since) & (moment < until)))

    add(0, RETENTION_DAYS)
    project.build()
    warehouse, costs = folder / "warehouse", []
    print_header(
        *("Days", "Median s", "Median s of CPU", "Transactions", "Model version"),
        *("work.duckdb, MB", "All of warehouse/, MB"),
    )
    for day in range(1, days + 1):
        add(RETENTION_DAYS + day - 1, RETENTION_DAYS + day)
        started, cpu_before = time.perf_counter(), cpu_seconds()
        project.build()
        costs.append((time.perf_counter() - started, cpu_seconds() - cpu_before))
        if day % every == 0 or day == days:
            [(stored, version)] = project.published(COUNTS).to_numpy()
            print_row(
                f"{day - len(costs) + 1} to {day}",
                *(f"{median(each):.1f}" for each in zip(*costs, strict=True)),
                *(f"{stored:,}", version),
                *(megabytes(warehouse / "work.duckdb"), megabytes(*warehouse.rglob("*"))),
            )
            costs.clear()


@click.command(help=__doc__)
@click.option("--days", default=365, show_default=True, help="Refreshes after the first build.")
@click.option("--rows-a-day", default=500, show_default=True)
@click.option("--every", default=MONTH, show_default=True, help="Days in a line of the table.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the project in this folder.")
def main(days, rows_a_day, every, keep):
    with tempfile.TemporaryDirectory() as scratch:
        measure((keep or Path(scratch)).resolve(), days, rows_a_day, every)


if __name__ == "__main__":
    main()
