"""Runs one build at a time, in a process that can be stopped at once."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fraudhouse.errors import FraudhouseError
from fraudhouse.project.config import read_settings
from fraudhouse.project.failures import ALREADY_RUNNING


def run_build(project_dir: Path, request: dict[str, Any] | None = None) -> None:
    """`dbt build`, with short progress and plain errors."""
    project_dir = project_dir.resolve()
    folder = project_dir / read_settings(project_dir).warehouse
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "build.lock", timeout=0.1):
            failure = _run_dbt(project_dir, folder / "tmp", request)
    except Timeout:
        raise FraudhouseError(ALREADY_RUNNING) from None
    if failure:
        raise FraudhouseError(failure)


def _run_dbt(project_dir: Path, scratch: Path, request: dict[str, Any] | None) -> str | None:
    """Returns why the build failed, if it did."""
    arguments = ["build", "--project-dir", str(project_dir)]
    if (project_dir / "profiles.yml").is_file():
        arguments += ["--profiles-dir", str(project_dir)]
    if request:
        arguments += ["--vars", json.dumps({"fraudhouse_request": request})]
    # With every temporary file in one folder, the next build can clear what a killed one left.
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "fraudhouse.project.dbt_process", *arguments],
        cwd=project_dir,
        env=os.environ | {"TMPDIR": str(scratch)},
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
    if process.returncode == 0:
        return None
    return failure or (
        f"The build was ended from outside (status {process.returncode}). If memory ran out,"
        " lower the `memory_limit` setting. Nothing is lost: run `fraudhouse build` again."
    )
