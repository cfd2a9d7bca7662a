"""Runs one build at a time, in a process that can be stopped at once."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fraudhouse.errors import FraudhouseError
from fraudhouse.monitor.failures import ALREADY_RUNNING, STOPPED
from fraudhouse.monitor.notices import send_notices, send_unseen_failure
from fraudhouse.monitor.status import failed_build
from fraudhouse.progress import say
from fraudhouse.project_file import first_target, read_settings, warehouse_folder
from fraudhouse.records import (
    BUILD_AGAIN,
    BUILD_LOCK,
    LAST_FAILURE,
    LAST_GOOD_BUILD,
    read_record,
    utc_now,
    write_record,
)
from fraudhouse.run.spark.requirements import check_requirements


def run_build(
    project_dir: Path, request: dict[str, Any] | None = None, target: str | None = None
) -> None:
    """`dbt build`, with short progress and plain errors."""
    project_dir = project_dir.resolve()
    folder = _records_folder(project_dir)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The wait outlasts `status`, which takes the lock for an instant to see if it is free.
        with FileLock(folder / BUILD_LOCK, timeout=0.1), _outcome_told(project_dir, folder):
            settings = read_settings(project_dir)
            last_target = (read_record(folder, LAST_GOOD_BUILD) or {}).get("target")
            target = target or last_target or "duckdb"
            if target == "spark":
                check_requirements(settings)
            if last_target not in (None, target):
                say(f"The last build ran on {last_target}. Each engine keeps a history of its own.")
                request = (request or {}) | {"switch_engine": True}
            _run_dbt(project_dir, folder, request, target)
            if (folder / BUILD_AGAIN).exists():
                say("Building once more, to remove those rows for good.")
                _run_dbt(project_dir, folder, None, target)
    except Timeout:
        raise FraudhouseError(ALREADY_RUNNING) from None


def _records_folder(project_dir: Path) -> Path:
    try:
        return warehouse_folder(project_dir)
    except FraudhouseError:
        # A project file that was broken by an edit is a failed build, which someone must hear of.
        if read_record(usual := project_dir / "warehouse", LAST_GOOD_BUILD):
            return usual
        raise


@contextmanager
def _outcome_told(project_dir: Path, folder: Path) -> Iterator[None]:
    started = {"started_at": utc_now()}
    try:
        # A killed build can leave no word, so the word comes first, unless a real failure stands.
        earlier = read_record(folder, LAST_FAILURE)
        write_record(folder, LAST_FAILURE, {"message": STOPPED} | earlier if earlier else started)
        send_unseen_failure(project_dir, folder)
        yield
    except (FraudhouseError, OSError) as error:
        failure = started | {"message": str(error)}
        with suppress(OSError):  # A full disk must not hide the error.
            write_record(folder, LAST_FAILURE, failure)
        send_notices(project_dir, folder, [failed_build(**failure)])
        raise
    write_record(folder, LAST_FAILURE, None)
    send_notices(project_dir, folder)


def _run_dbt(project_dir: Path, folder: Path, request: dict[str, Any] | None, target: str) -> None:
    scratch = folder / "tmp"
    environment = {"TMPDIR": str(scratch), "FRAUDHOUSE_REQUEST": json.dumps(request or {})}
    # Every command works on the dbt target whose tables the others read.
    if dbt_target := first_target(folder):
        environment["DBT_TARGET"] = dbt_target
    # With every temporary file in one folder, the next build can clear what a killed one left.
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "fraudhouse.run.dbt_process", target],
        cwd=project_dir,
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout
        try:
            failure = process.stdout.read().decode()
            process.wait()
        finally:
            # dbt would let a running Python model finish. A build is safe to kill.
            process.kill()
            shutil.rmtree(scratch, ignore_errors=True)
    if process.returncode:
        raise FraudhouseError(
            failure
            or f"The build ended abruptly (status {process.returncode}). If memory ran out, lower"
            " the `memory_limit` setting. Nothing is lost: run `fraudhouse build` again."
        )
