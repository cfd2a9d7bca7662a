"""Refreshes a small project once for each day under `retention_days`, and shows time and disk.

python benchmarks/retention.py --days 365
"""

import tempfile
import time
from datetime import timedelta
from pathlib import Path

import click
import pyarrow.compute as pc
from pyarrow import parquet

from fraudhouse import simulate
from fraudhouse.init.scaffold import write_project
from fraudhouse.run.runner import run_build

RETENTION_DAYS = 20
SETTINGS = {
    "transactions": {"path": "data"},
    "label": "is_fraud",
    "method": "xgboost",
    "lookback_days": 10,
    "label_delay_days": 3,
    "retention_days": RETENTION_DAYS,
}


@click.command()
@click.option("--days", default=365, help="How many daily refreshes follow the first build.")
@click.option("--rows-a-day", default=1000)
def main(days: int, rows_a_day: int) -> None:
    total = RETENTION_DAYS + days
    rows = simulate.simulate(total * rows_a_day, days=total, fraud_rate=0.02).transactions
    with tempfile.TemporaryDirectory() as name:
        project, moment = Path(name), pc.field("occurred_at")
        write_project(project, simulate.roles() | SETTINGS)
        (project / "data").mkdir()
        since = pc.min(rows["occurred_at"]).as_py()
        click.echo("day  seconds  work MB  warehouse MB")
        for day in range(days + 1):
            until = since + timedelta(1 if day else RETENTION_DAYS)
            file = project / "data" / f"{day}.parquet"
            parquet.write_table(rows.filter((moment >= since) & (moment < until)), file)
            since, started = until, time.monotonic()
            run_build(project)
            seconds = time.monotonic() - started
            work = (project / "warehouse" / "work.duckdb").stat().st_size
            whole = sum(path.stat().st_size for path in (project / "warehouse").rglob("*"))
            click.echo(f"{day:>3}  {seconds:>7.1f}  {work / 1e6:>7.1f}  {whole / 1e6:>12.1f}")


if __name__ == "__main__":
    main()
