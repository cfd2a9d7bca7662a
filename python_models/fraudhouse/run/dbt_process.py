"""The process that runs dbt for `run_build`: progress on stderr, and why it failed on stdout."""

import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from fraudhouse.audit.aside import start_validator
from fraudhouse.errors import FraudhouseError
from fraudhouse.memory import collect_garbage_rarely
from fraudhouse.monitor.failures import explain_failure
from fraudhouse.progress import say

# By the model that begins each. The others are too quick to be worth a line.
_STAGES = {
    "fh_new_loads": "Loading",
    "fh_edges_time": "Linking transactions",
    "fh_features": "Computing features",
    "fh_candidate": "Learning and scoring",
    "fh_audit": "Checking",
    "fh_runs": "Publishing",
}
_FAILED = ("error", "fail")
_QUIET = [
    "--log-level=none",
    "--log-level-file=info",
    "--no-use-colors-file",
    "--no-write-json",
    "--no-send-anonymous-usage-stats",
]


class _StageLines:
    """Says each stage when its first model starts."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.has_not_failed = True

    def __call__(self, event: Any) -> None:
        if event.info.name == "NodeFinished" and event.data.node_info.node_status in _FAILED:
            self.has_not_failed = False  # dbt also "starts" the models that it skips.
        if event.info.name != "NodeStart":
            return
        node = event.data.node_info
        if node.unique_id.startswith("model.fraudhouse."):
            self.enter(node.unique_id.removeprefix("model.fraudhouse."))

    def enter(self, model: str) -> None:
        if self.has_not_failed and model in _STAGES:
            self.say(_STAGES[model])

    def say(self, text: str) -> None:
        say(f"[{time.monotonic() - self.started:4.0f} s] {text}")


def _end_with_the_parent(pipe: int) -> None:
    # The parent never writes to this pipe. It closes when the parent ends, however it ends.
    os.read(pipe, 1)
    os._exit(1)


def _dbt(lines: _StageLines, arguments: list[str], manifest: Any = None) -> Any:
    from dbt.cli.main import dbtRunner

    outcome = dbtRunner(manifest, [lines]).invoke([*arguments, *_QUIET])
    results: Any = outcome.result
    if outcome.success:
        return results
    if outcome.exception:
        raise FraudhouseError(explain_failure("dbt", str(outcome.exception)))
    failed = [explain_failure(r.node.name, r.message) for r in results if r.status in _FAILED]
    raise FraudhouseError("\n".join(dict.fromkeys(failed)))


def _run(target: str) -> str:
    lines, project_dir = _StageLines(), Path.cwd()
    try:
        if target == "spark":
            from fraudhouse.run.spark.build import build_on_spark

            build_on_spark(project_dir, partial(_dbt, lines), lines.enter)
        else:
            profiles = ["--profiles-dir", str(project_dir)] * Path("profiles.yml").is_file()
            _dbt(lines, ["build", "--project-dir", str(project_dir), *profiles])
    except FraudhouseError as error:
        return str(error)
    lines.say("Done")
    return ""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    # The pipe moves off stdin. On Windows, importing numpy hangs while a thread waits on stdin:
    # https://github.com/numpy/numpy/issues/24290
    from_parent = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_end_with_the_parent, args=[from_parent], daemon=True).start()
    # multiprocessing's helper frees dbt's semaphores after a kill, and need not warn of it.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    # Whatever a library prints joins the progress, which leaves stdout to the failure.
    to_parent = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    start_validator()
    collect_garbage_rarely()
    failure = _run(sys.argv[1])
    sys.stdout.flush()
    os.write(to_parent, failure.encode())
    # dbt has checkpointed the database, and taking the interpreter apart would cost seconds.
    os._exit(bool(failure))


if __name__ == "__main__":
    main()
