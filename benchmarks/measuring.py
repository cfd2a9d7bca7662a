"""Runs a command or a build in a process of its own, and reports its time and peak memory."""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import click

#: A model belongs to the stage that names it, or else to the one that names its folder.
STAGES = {
    "Loading": ["run", "load", "labels"],
    "Features": ["features"],
    "Edges": ["graph"],
    "Training": ["fh_candidate"],
    "Scoring": ["learning", "compare"],
    "Audit": ["audit", "tests"],
    "Alerts, reasons and rings": ["alerts", "monitor"],
    "Publishing": ["marts", "publish"],
}
START_UP = "Start-up and the rest"
THIS_CHECKOUT = Path(__file__).parents[1]
_FINISHED = re.compile(r"of \d+ (PASS|OK created .*? model) (?:\S+\.(?=\w))?(\w+) .* in ([\d.]+)s]")

against_option = click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A checkout of another commit, to time in turn with this one.",
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    gib: float
    #: Other work on the machine moves this far less than `seconds`.
    cpu_seconds: float


@dataclass(frozen=True)
class Build(Cost):
    by_model: Counter[str]
    by_stage: Counter[str]


def slowest(by_model: Counter[str], count: int = 8) -> str:
    return ", ".join(f"{name} {took:.1f} s" for name, took in by_model.most_common(count))


def run(folder: Path, program: str, *arguments: object, checkout: Path = THIS_CHECKOUT) -> Cost:
    """Linux counts a parent's peak towards its child's, so the caller has to stay small."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    environment = {"PYTHONPATH": str(checkout / "python_models"), "DBT_LOG_FILE_MAX_BYTES": "0"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment, **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"`{' '.join(command)}` failed in {folder}:\n{output[-3000:]}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 2**20, cpu_seconds)


def in_own_process(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def build(project: Path, program: str = "fraudhouse", checkout: Path = THIS_CHECKOUT) -> Build:
    """`fraudhouse build`, or plain `dbt build`."""
    log = project / "logs" / "dbt.log"
    log.unlink(missing_ok=True)
    cost = run(project, program, "build", checkout=checkout)
    models = project / "dbt_packages" / "fraudhouse" / "models"
    folders = {path.stem: path.parent.name for path in models.glob("*/*")}
    stages = {part: stage for stage, parts in STAGES.items() for part in parts}
    by_model, by_stage = Counter(), Counter(dict.fromkeys(STAGES, 0.0))
    for outcome, name, seconds in _FINISHED.findall(log.read_text("utf-8")):
        folder = "tests" if outcome == "PASS" else folders.get(name)
        by_model[name] = float(seconds)
        by_stage[stages.get(name) or stages.get(folder, START_UP)] += float(seconds)
    by_stage[START_UP] += cost.seconds - by_model.total()
    return Build(cost.seconds, cost.gib, cost.cpu_seconds, by_model, by_stage)


def compared(ours: Cost, theirs: Cost) -> str:
    return (
        f"{theirs.seconds / ours.seconds:.2f} times as fast:"
        f" {ours.seconds:.1f} against {theirs.seconds:.1f} s,"
        f" {ours.cpu_seconds:.1f} against {theirs.cpu_seconds:.1f} s of CPU,"
        f" {ours.gib:.1f} against {theirs.gib:.1f} GiB"
    )


def print_row(*cells: object):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
