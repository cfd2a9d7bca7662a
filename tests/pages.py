"""Real builds and a browser, for the tests of the report and of the analysts' page.

Import the fixtures that you use. Each project is built once for all files and workers, so copy it
before you change it. FRAUDHOUSE_TEST_BUILDS names a folder that keeps the builds between runs.
"""

import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from fraudhouse.simulate import simulate
from tests.programs import required
from tests.projects import Project

DELAY_DAYS = 7
LIVE_FROM = datetime(2024, 2, 12)
DESK, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}


@pytest.fixture(scope="session")
def live_project(tmp_path_factory):
    """Ten weeks with labels, rings and an incumbent. The scores of the last four are live."""

    def build(directory):
        project = Project.create(
            directory,
            method="xgboost",
            label_delay_days=DELAY_DAYS,
            retrain_every_days=365,
            incumbent="old_score",
            daily_alert_budget=20,
        )
        rows = simulate(6_000, days=70, fraud_rate=0.05).transactions
        noise = np.random.default_rng(0).normal(size=len(rows))
        rows = rows.append_column("old_score", [noise + rows["is_fraud"].to_numpy()])
        is_live = pc.field("occurred_at") >= LIVE_FROM
        project.add("history", rows.filter(~is_live))
        project.build()
        project.add("live", rows.filter(is_live))
        return project.build()

    return _built_once(tmp_path_factory, "live", build)


@pytest.fixture(scope="session")
def unlabelled_project(tmp_path_factory):
    """A month with no label, so that the queue is ranked by the anomaly score."""

    def build(directory):
        project = Project.create(directory, label=None, daily_alert_budget=10)
        rows = simulate(3_000, days=30, fraud_rate=0.05).transactions
        project.add("all", rows.drop_columns("is_fraud"))
        return project.build()

    return _built_once(tmp_path_factory, "unlabelled", build)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, its thread can start no other event loop."""
    chromium = required(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def _built_once(tmp_path_factory, name, build):
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder = Path(os.environ.get("FRAUDHOUSE_TEST_BUILDS", shared / "pages"))
    directory, done = folder / name, folder / f"{name}.json"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            done.write_text(json.dumps(build(directory).settings))
    return Project(directory, json.loads(done.read_text()))
