"""Runs Great Expectations in a second process, which imports it while dbt has only one core busy.

The import takes as long as all the SQL of a small refresh.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

_VALIDATOR = "fraudhouse.audit.validator"
_started: list[subprocess.Popen[bytes]] = []


def start_validator() -> None:
    if not _started and _VALIDATOR not in sys.modules and (os.cpu_count() or 1) > 1:
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        _started.append(process)


def stop_validator() -> None:
    """Left alone, it ends with this process."""
    while _started:
        with suppress(OSError), _started.pop() as process:
            process.kill()


def ask_validator(function: str, *arguments: Any) -> Any:
    """Calls a function of `validator`. What fails over there is done again here, to show why."""
    for process in _started:
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError):
            pickle.dump((function, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            return pickle.load(process.stdout)
    return getattr(import_module(_VALIDATOR), function)(*arguments)


def _answer() -> None:
    from fraudhouse.memory import collect_garbage_rarely

    collect_garbage_rarely()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    validator = import_module(_VALIDATOR)
    validator.batches()
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(validator, function)(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    _answer()
