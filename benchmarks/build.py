"""Times `fraudhouse init` and a first, plain `dbt build` on each file, with its peak memory.

python benchmarks/build.py FILE... [--keep FOLDER]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from fraudhouse.publish.reader import open_published


def run(project: Path, *command: str) -> tuple[float, float]:
    """The seconds and the peak GiB of a command."""
    started = time.perf_counter()
    program = Path(sys.executable).with_name(command[0])
    process = subprocess.Popen([program, *command[1:]], cwd=project, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"`{' '.join(command)}` failed in {project}.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def seconds_by_model(project: Path) -> Counter:
    results = json.loads((project / "target" / "run_results.json").read_text())["results"]
    return Counter({r["unique_id"].split(".")[2]: r["execution_time"] for r in results})


def measure(file: Path, project: Path):
    project.mkdir(parents=True)
    run(project, "fraudhouse", "init", ".", "--transactions", str(file.resolve()))
    seconds, memory = run(project, "dbt", "build")
    with open_published(project) as published:
        [(rows,)] = published.execute(
            "select count(fraud_probability) from scored_transactions"
        ).fetchall()
        precisions = published.execute(
            "select method, value from model_metrics where metric = 'average_precision'"
        ).fetchall()
    slowest = seconds_by_model(project).most_common(10)
    print(f"{file.name}: {rows:,} rows scored in {seconds:.0f} s and {memory:.1f} GiB")
    print("  Backtest AP:", ", ".join(f"{method} {value:.3f}" for method, value in precisions))
    print("  Slowest:", ", ".join(f"{model} {taken:.0f} s" for model, taken in slowest))
    for command in (["--help"], ["status"], ["sql", "queue"], ["report"]):
        taken, _ = run(project, "fraudhouse", *command)
        print(f"  fraudhouse {' '.join(command)}: {taken:.2f} s", flush=True)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the projects in this folder.")
def main(files, keep):
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            measure(file, (keep or Path(scratch)) / file.stem)


if __name__ == "__main__":
    main()
