"""Measures `fraudhouse serve`. docs/serve.md explains the method.

HISTORY is the Handbook's Parquet file. FOLDER keeps three projects, each built when first needed:
`handbook`, `busy_merchant` and `xgboost`. Put any built project there to use it in their place.

    python -m benchmarks.serve HISTORY FOLDER [--only NAME]... [--feast VENV]
"""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import duckdb
import psutil

from benchmarks.measuring import print_header, print_row, run
from benchmarks.steady_load import Timings, send
from fraudhouse.init.scaffold import write_settings
from fraudhouse.project_file import given_settings, read_settings, warehouse_folder
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.records import LAST_GOOD_BUILD
from fraudhouse.web.tokens import Tokens

PROJECTS = ("handbook", "busy_merchant", "xgboost")
MEASURES = ("build", *PROJECTS, "feast", "long")
SLOWEST_MILLISECONDS = 50
WEEK = 7 * 86_400
# Feast's own packages come first, and ours supply the rest.
_IN_FEAST = "import site; site.addsitedir({!r}); from benchmarks.serve_feast import main; main()"


def built(history: Path, folder: Path, name: str) -> Path:
    project = folder / name
    if (project / "warehouse" / LAST_GOOD_BUILD).exists():
        return project
    if name == "busy_merchant":
        source, history = history, folder / "busy_merchant.parquet"
        duckdb.sql(
            "select * replace (if(transaction_id % 2 = 0, 0, terminal_id) as TERMINAL_ID)"
            f" from read_parquet({quoted_text(source)})"
        ).write_parquet(str(history))
    if not project.exists():
        run(folder, "fraudhouse", "init", name, "--transactions", history)
    if name == "xgboost":
        write_settings(project, given_settings(project) | {"method": "xgboost"})
    print(f"Built {name} in {run(project, 'fraudhouse', 'build').seconds:.0f} s.", flush=True)
    return project


def next_payments(project: Path) -> Iterator[bytes]:
    """The last four weeks of the history, again and again, each time four weeks later."""
    settings = read_settings(project)
    source = project / settings.transactions.path
    when, outcome = settings.time[0], {settings.label, settings.status}
    rows = duckdb.sql(
        f"""
        from read_parquet({quoted_text(source / "*.parquet" if source.is_dir() else source)})
        select *, cast(epoch(cast({quoted_name(when)} as timestamp)) as bigint) as _second
        qualify _second > max(_second) over () - {4 * WEEK} order by _second
        """
    ).to_arrow_table()
    rest = rows.drop_columns(
        ["_second", settings.id, when, *outcome.intersection(rows.schema.names)]
    )
    others = [json.dumps(row, default=str)[1:] for row in rest.to_pylist()]
    seconds = rows["_second"].to_pylist()

    def bodies() -> Iterator[bytes]:
        for lap in range(1, 1000):
            for number, (second, other) in enumerate(zip(seconds, others, strict=True)):
                at = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(second + lap * 4 * WEEK))
                yield f'{{"{settings.id}": "p{lap}-{number}", "{when}": "{at}", {other}'.encode()

    return bodies()


class Server:
    """It runs on a copy of what the project published, so that the project can be used again."""

    def __init__(self, project: Path, copy: Path, command: list[str]):
        own = ("work.duckdb*", "parquet", ".*", "*.sqlite*", "tokens.*")
        shutil.copytree(
            warehouse_folder(project), copy / "warehouse", ignore=shutil.ignore_patterns(*own)
        )
        for name in ("dbt_project.yml", ".fraudhouse.key"):
            shutil.copy(project / name, copy)
        self.token = Tokens(copy).create("benchmark", "checkout")
        self.bodies = next_payments(project)
        self.command = [*command, "--project-dir", str(copy), "--port", "0"]
        self.log = copy / "log"

    def start(self) -> float:
        started = time.perf_counter()
        with self.log.open("w") as log:
            self.process = psutil.Popen(self.command, stderr=log, stdout=subprocess.DEVNULL)
        while not (found := re.search(r"Listening on \S+:(\d+)\n", self.log.read_text())):
            if self.process.poll() is not None:
                raise click.ClickException(f"The server did not start:\n{self.log.read_text()}")
            time.sleep(0.05)
        self.port = int(found[1])
        self.send(1)
        return time.perf_counter() - started

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()

    def send(self, count: float, **pace) -> Timings:
        before = sum(self.process.cpu_times()[:2])
        timings = send(self.port, self.token, self.bodies, int(count), **pace)
        self.cpu_milliseconds = 1000 * (sum(self.process.cpu_times()[:2]) - before) / int(count)
        return timings

    def show(self, name: str, rate: float, timings: Timings):
        latencies = (f"{timings.percentile(share):.1f}" for share in (50, 99))
        cpu, gib = f"{self.cpu_milliseconds:.2f}", f"{self.process.memory_info().rss / 2**30:.2f}"
        print_row(name, f"{rate:,.0f}", *latencies, timings.failures, cpu, gib)

    def peak_gib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 2**20

    def capacity(self, name: str) -> float:
        """Payments a second when there is always a full batch waiting."""
        timings = self.send(1500, connections=128)
        self.show(f"{name}, 128 callers without a pause", 1500 / timings.seconds, timings)
        return 1500 / timings.seconds

    def highest_rate(self, name: str, seconds: float) -> float:
        """Halves the range between a rate that holds and one that does not, four times."""
        holds, fails = 0.0, self.capacity(name)
        for _ in range(4):
            rate = (holds + fails) / 2
            timings = self.send(max(rate * seconds, 100), rate=rate)
            self.show(name, rate, timings)
            is_held = timings.percentile(99) < SLOWEST_MILLISECONDS and not timings.failures
            holds, fails = (rate, fails) if is_held else (holds, rate)
        return holds


@contextmanager
def serving(project: Path, feast: Path | None = None) -> Iterator[Server]:
    command = [sys.executable, "-m", "fraudhouse", "serve"]
    if feast:
        ours = sysconfig.get_path("purelib")
        command = [str(feast / "bin" / "python"), "-c", _IN_FEAST.format(ours), str(project)]
    with tempfile.TemporaryDirectory(dir=project.parent) as copy:
        server = Server(project, Path(copy), command)
        try:
            server.ready_seconds = server.start()
            server.send(100, connections=4)
            yield server
        finally:
            server.kill()


def long_run(server: Server, requests: int, rate: float | None) -> str:
    rate = rate or 0.6 * server.capacity("long")
    tenths = []
    for tenth in range(1, 11):
        tenths.append(server.send(requests // 10, rate=rate))
        server.show(f"long, tenth {tenth}", rate, tenths[-1])
    peak = server.peak_gib()
    server.kill()
    return (
        f"{requests:,} requests at {rate:,.0f} a second: median {tenths[0].percentile(50):.1f} ms"
        f" in the first tenth and {tenths[-1].percentile(50):.1f} ms in the last;"
        f" {sum(each.failures for each in tenths):,} failed; at most {peak:.2f} GiB;"
        f" ready {server.start():.1f} s after a kill"
    )


@click.command(help=__doc__)
@click.argument("history", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(MEASURES))
@click.option(
    "--feast",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="A virtual environment that has Feast, made by the same Python.",
)
@click.option("--seconds", default=10.0, show_default=True, help="How long each rate is kept up.")
@click.option("--requests", default=1_000_000, show_default=True, help="Of the long run.")
@click.option("--rate", type=float, help="Of the long run. By default, 60% of what it can do.")
def main(history, folder, only, feast, seconds, requests, rate):
    chosen = only or [name for name in MEASURES if feast or name != "feast"]
    if "feast" in chosen and not feast:
        raise click.UsageError("--only feast needs --feast.")
    folder.mkdir(parents=True, exist_ok=True)
    needs = {"build": PROJECTS, "feast": ["xgboost"], "long": ["handbook"]}
    needed = {project for name in chosen for project in needs.get(name, [name])}
    projects = {name: built(history, folder, name) for name in PROJECTS if name in needed}

    results = []
    print_header("Run", "A second", "Median ms", "99th ms", "Failed", "CPU ms each", "GiB")
    for name in (name for name in chosen if name != "build"):
        [project] = needs.get(name, [name])
        with serving(projects[project], feast if name == "feast" else None) as server:
            if name == "long":
                results.append((name, long_run(server, requests, rate)))
                continue
            slow = server.send(100 * seconds, rate=100)
            server.show(name, 100, slow)
            highest = server.highest_rate(name, seconds)
            measured = (
                f"Ready in {server.ready_seconds:.1f} s. At 100 a second, median"
                f" {slow.percentile(50):.1f} ms and 99th percentile {slow.percentile(99):.1f} ms."
                f" Highest rate with that under {SLOWEST_MILLISECONDS} ms: {highest:,.0f} a second."
            )
            results.append((name, measured))
    print_header("What", "Measured")
    for result in results:
        print_row(*result)


if __name__ == "__main__":
    main()
