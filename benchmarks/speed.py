"""Measures the speed targets. Each figure is printed as it comes, and all in one table at the end.

DATA holds handbook.parquet and sparkov.parquet. docs/performance.md explains the method.

    python -m benchmarks.speed DATA [--only NAME]... [--against CHECKOUT]
"""

import tempfile
import traceback
from functools import cache
from pathlib import Path

import click

from benchmarks.measuring import (
    Build,
    against_option,
    build,
    compared,
    in_own_process,
    print_header,
    print_row,
    run,
    slowest,
)

MEASURES = ("handbook", "commands", "sparkov", "demo", "refresh", "scale")


class Table:
    """Each of `MEASURES` is a method that adds its rows. They share their first builds."""

    def __init__(
        self, data: Path, folder: Path, simulated_rows: int, days: int, against: Path | None
    ):
        self.data, self.folder, self.against = data, folder, against
        self.simulated_rows, self.days = simulated_rows, days
        self.rows: list[tuple[str, str, str]] = []
        self.stages: dict[str, dict[str, float]] = {}
        self.first_build = cache(self._first_build)

    def add(self, what: str, target: str, measured: str):
        self.rows.append((what, target, measured))
        print_row(what, target, measured)

    def _first_build(self, name: str) -> Build:
        run(
            self.folder, "fraudhouse", "init", name, "--transactions", self.data / f"{name}.parquet"
        )
        return self._build(name)

    def _build(self, name: str) -> Build:
        built = build(self.folder / name, "dbt")
        self.stages[name.title()] = built.by_stage
        print(f"Built {name} in {_cost(built)}: {slowest(built.by_model)}", flush=True)
        return built

    def handbook(self):
        ours = self.first_build("handbook")
        self.add("First build, Handbook", "150 s, 3 GiB", _cost(ours))
        if self.against:
            init = ("init", "other", "--transactions", self.data / "handbook.parquet")
            run(self.folder, "fraudhouse", *init, checkout=self.against)
            theirs = build(self.folder / "other", "dbt", self.against)
            self.add("The same, against the other commit", "Twice as fast", compared(ours, theirs))

    def sparkov(self):
        self.add("First build, Sparkov", "", _cost(self.first_build("sparkov")))

    def commands(self):
        self.first_build("handbook")
        for command in ("--help", "status", "sql queue"):
            tries = (
                run(self.folder / "handbook", "fraudhouse", *command.split()) for _ in range(3)
            )
            self.add(f"`{command}`", "0.5 s", f"{min(cost.seconds for cost in tries):.2f} s")

    def demo(self):
        ours = run(self.folder, "fraudhouse", "demo")
        self.add("`fraudhouse demo`", "45 s", f"{ours.seconds:.0f} s")
        if self.against:
            theirs = run(self.folder, "fraudhouse", "demo", "other demo", checkout=self.against)
            self.add("The same, against the other commit", "Twice as fast", compared(ours, theirs))

    def refresh(self):
        usual, long = in_own_process(
            _replay_days, self.data / "handbook.parquet", self.folder / "refresh", self.days
        )
        self.add("A day's refresh, Handbook", "18 s", f"{usual.seconds:.1f} s")
        self.add(
            "The same, with ten times the history",
            "1.3 times as long",
            f"{long.seconds:.1f} s, or {long.seconds / usual.seconds:.2f} times as long",
        )

    def scale(self):
        builds = []
        for rows in (self.simulated_rows, 10 * self.simulated_rows):
            name = f"{rows:,} simulated"
            in_own_process(_simulate, self.folder / name, rows)
            builds.append(self._build(name))
        small, large = builds
        self.add(
            f"First build, {rows:,} simulated rows",
            "11 times a tenth of them, 6 GiB",
            f"{large.seconds / small.seconds:.1f} times, and"
            f" {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU time:"
            f" {_cost(large)} against {_cost(small)}",
        )

    def print(self):
        print_header("What", "Target", "Measured")
        for row in self.rows:
            print_row(*row)
        if self.stages:
            print_header("Seconds in", *self.stages)
            for stage in next(iter(self.stages.values())):
                cells = (
                    f"{run[stage]:.1f}" if stage in run else "" for run in self.stages.values()
                )
                print_row(stage, *cells)


def _cost(built: Build) -> str:
    return f"{built.seconds:.0f} s ({built.cpu_seconds:.0f} s of CPU), {built.gib:.1f} GiB"


# These import late, as the memory of this process would count towards the peak of each build.
def _replay_days(handbook: Path, project: Path, days: int):
    from benchmarks.refresh import replay_days

    return replay_days(handbook, project, days)


def _simulate(project: Path, rows: int):
    from fraudhouse.init.scaffold import write_project
    from fraudhouse.simulate import file_settings, write_files

    write_files(project / "simulated", rows)
    write_project(project, file_settings("simulated"))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(MEASURES), default=MEASURES)
@click.option("--rows", default=1_500_000, show_default=True, help="The smaller size of `scale`.")
@click.option("--days", default=30, show_default=True, help="Days that `refresh` replays.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the projects in this folder.")
@against_option
def main(data, only, rows, days, keep, against):
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        table = Table(data.resolve(), folder, rows, days, against)
        for name in only:
            try:
                getattr(table, name)()
            except Exception:  # One failure must not cost the figures of the others.
                traceback.print_exc()
                failed.append(name)
        table.print()
    if failed:
        raise click.ClickException(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
