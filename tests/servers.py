"""Runs `fraudhouse serve` or `fraudhouse review` for real, on a free port of loopback."""

import os
import re
import tempfile
import time
from pathlib import Path

import httpx

from tests.projects import _PROCESSES

_SECONDS_TO_START = 120


def _run(command, arguments, environment, log_path):
    from fraudhouse.cli import main

    os.environ.clear()
    os.environ.update(environment)
    with Path(log_path).open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    (command or main)(arguments)


class Server:
    """`with Server("serve", project.directory) as server:` gives a server that is ready.

    It is forked from a process that has paid for the imports. `command` is a command's name, or
    any click command that takes `--port`.
    """

    def __init__(self, command, project_dir, *options, verify=True):
        named = [command] if isinstance(command, str) else []
        self._command = None if named else command
        self._arguments = [*named, "--project-dir", str(project_dir), "--port", "0", *options]
        self._verify = verify
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self._log.touch()
        self._clients = []

    @property
    def log(self):
        """All that it has written to standard output and error, in all its starts."""
        return self._log.read_text()

    def start(self):
        earlier = len(self.log)
        arguments = (self._command, self._arguments, dict(os.environ), self._log)
        self.process = _PROCESSES.Process(target=_run, args=arguments)
        self.process.start()
        deadline = time.monotonic() + _SECONDS_TO_START
        while not (found := re.search(r"Listening on (\S+)\n", self.log[earlier:])):
            if not self.process.is_alive() or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"The server did not start:\n{self.log}")
            time.sleep(0.02)
        self.url = found[1]
        self.client().get("/healthz")
        return self

    def client(self, token=None, **options):
        """An httpx client for this start of the server, which is closed with it."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Loading the system's certificates takes longer than most tests.
        verify = self.url.startswith("https") and self._verify
        options = {"timeout": 60, "verify": verify, "trust_env": False, **options}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, **options))
        return self._clients[-1]

    def stop(self):
        """As a service manager does it. Returns the exit code."""
        self.process.terminate()
        self.process.join(30)
        return self.kill()

    def kill(self):
        self.process.kill()
        self.process.join()
        while self._clients:
            self._clients.pop().close()
        return self.process.exitcode

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        print(self.log)  # pytest shows it if the test failed.
