"""Makes and builds real projects for tests."""

import gc
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
from pyarrow import parquet

from fraudhouse import simulate
from fraudhouse.errors import FraudhouseError
from fraudhouse.init.scaffold import write_project, write_settings
from fraudhouse.monitor.failures import explain_failure

#: Enough training to learn the simulator's frauds, and no more.
QUICK = {"effort": 0.15}
_PARSE_ANEW = {
    *("parse", "compile", "docs", "--write-json"),
    *("--vars", "--target", "-t", "--profile", "--profiles-dir", "--project-dir"),
    *("DBT_TARGET", "DBT_PROFILE", "DBT_PROFILES_DIR", "DBT_PROJECT_DIR"),
}
_SEARCH_THE_LOG = ("tests/load/", "tests/publish/")

# Each dbt run gets a fresh process, forked from one that has paid for the imports already.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.preloaded"])


def _run_dbt(directory, arguments, environment, before):
    from dbt.cli.main import dbtRunner

    from tests import preloaded

    def act(event):
        if event.info.name == "NodeStart" and event.data.node_info.node_name in before:
            before[event.data.node_info.node_name]()

    gc.disable()  # The process is short-lived.
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    # The full log and the JSON files take a fifth of a build. These tests search the log for leaks.
    is_searched = environment.get("PYTEST_CURRENT_TEST", "").startswith(_SEARCH_THE_LOG)
    options = ["--log-level=none", f"--log-level-file={'debug' if is_searched else 'error'}"]
    if not is_searched:
        preloaded.keep_only_problems()
    options += ["--no-write-json"] * (
        arguments[0] in ("build", "run") and "--write-json" not in arguments
    )
    must_parse = _PARSE_ANEW & {*arguments, *environment}
    manifest = None if must_parse else preloaded.manifest_for(Path.cwd())
    outcome = dbtRunner(manifest, [act] if before else []).invoke([*arguments, *options])
    results = getattr(outcome.result, "results", [])
    failures = {r.node.name: r.message for r in results if r.status in ("error", "fail")}
    return failures | ({"dbt": str(outcome.exception)} if outcome.exception else {})


@dataclass
class Project:
    """A project that reads the folder `data`. `settings` adds to the simulator's roles."""

    directory: Path
    settings: dict

    @classmethod
    def create(cls, directory, **settings):
        source = {"transactions": {"path": "data"}, "label": "is_fraud"}
        project = cls(directory, {**source, **simulate.roles(), **QUICK, **settings})
        write_project(directory, project.settings)
        (directory / "data").mkdir(exist_ok=True)
        return project

    def change(self, **settings):
        self.settings = self.settings | settings
        write_settings(self.directory, self.settings)

    def add(self, name, table):
        parquet.write_table(table, self.directory / "data" / f"{name}.parquet")

    def dbt(self, *arguments, request=None, before=None):
        """Runs plain dbt, and returns the message of each node that failed.

        `before` maps names of nodes to functions that dbt's process calls as they start.
        """
        environment = os.environ | {"FRAUDHOUSE_REQUEST": json.dumps(request or {})}
        with ProcessPoolExecutor(1, _PROCESSES) as pool:
            job = pool.submit(_run_dbt, self.directory, arguments, environment, before)
            return job.result()

    def build(self, *arguments, request=None):
        failures = self.dbt("build", *arguments, request=request)
        assert not failures, "\n".join(f"{name}: {text}" for name, text in failures.items())
        return self

    def work(self, sql):
        return self._query("work.duckdb", sql)

    def published(self, sql):
        return self._query("fraud.duckdb", sql)

    def _query(self, file, sql):
        """The result as a pandas frame."""
        with duckdb.connect(self.directory / "warehouse" / file, read_only=True) as connection:
            return connection.sql(sql).df()


@contextmanager
def forked_builds():
    """Commands that build do so as `Project.build` does, without the seconds of starting dbt."""

    def run_dbt(project_dir, folder, request, target):
        if failures := Project(project_dir, {}).dbt("build", request=request):
            raise FraudhouseError("\n".join(explain_failure(*each) for each in failures.items()))

    with mock.patch("fraudhouse.run.runner._run_dbt", run_dbt):
        yield
