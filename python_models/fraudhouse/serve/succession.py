"""Keeps a `Present` in service, and prepares the next one aside when a build is published."""

import time
from concurrent.futures import Future
from pathlib import Path
from threading import Thread, Timer

from fraudhouse.online.history import release_memory
from fraudhouse.project_file import warehouse_folder
from fraudhouse.serve import metrics
from fraudhouse.serve.present import Present
from fraudhouse.web.logs import log

#: So many payments can be taken in between two batches without a pause that callers notice.
_FEW = 50
_SECONDS_AFTER_FAILURE = 30


class Succession:
    def __init__(self, project_dir: Path) -> None:
        self._folder, self._project_dir = warehouse_folder(project_dir), project_dir
        self._next: Future[Present] | None = None
        self._not_before = 0.0
        self._take_over(Present(self._folder, project_dir))

    def tend(self) -> None:
        """Call it between batches, from the thread that uses `present`."""
        if self._next is None:
            is_due = self.present.is_spoilt or self.present.engine.is_outdated
            if is_due and time.monotonic() >= self._not_before:
                self._next = Future()
                # A daemon, so that a stop does not wait for it. It writes nothing.
                Thread(target=self._prepare, args=[self._next], daemon=True).start()
        elif self._next.done():
            prepared, self._next = self._next, None
            try:
                prepared.result().catch_up()
                self._take_over(prepared.result())
            except Exception:
                self._not_before = time.monotonic() + _SECONDS_AFTER_FAILURE
                metrics.BUILD_FAILURES.inc()
                log.exception(
                    f"Build {self.present.build.run_id} stays in service, as the latest one could"
                    " not be opened."
                )
        self.present.catch_up()

    def _prepare(self, prepared: Future[Present]) -> None:
        try:
            present = Present(self._folder, self._project_dir)
            while present.catch_up() > _FEW:
                pass
            prepared.set_result(present)
        except Exception as error:
            prepared.set_exception(error)

    def _take_over(self, present: Present) -> None:
        self.present, build = present, present.build
        Timer(0.1, release_memory).start()  # By then the last engine is gone.
        metrics.BUILD.set(build.run_id)
        metrics.MODEL_VERSION.set(build.model_version)
        log.info(f"Serving build {build.run_id}, with model version {build.model_version}.")
