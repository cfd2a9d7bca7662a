"""What the page works from: the latest published file, and the stores."""

import threading
from contextlib import AbstractContextManager
from pathlib import Path

from fraudhouse.errors import FraudhouseError
from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.project_file import read_settings, warehouse_folder
from fraudhouse.review.claims import Claims, claims_in
from fraudhouse.review.edition import Edition
from fraudhouse.review.queue import Queue
from fraudhouse.stores import ReviewStore, ServeStore
from fraudhouse.web.logs import log

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 5
_NOTHING_PUBLISHED = "Nothing is published yet. Run `fraudhouse build`, and the queue appears here."


class NotReady(FraudhouseError):
    """No published file could be opened so far."""


class Desk:
    def __init__(self, project_dir: Path) -> None:
        self.project_dir, self.folder = project_dir, warehouse_folder(project_dir)
        self.reviews, self.served = ReviewStore(self.folder), ServeStore(self.folder)
        #: Why the latest published file is not the one on show.
        self.problem: str | None = None
        self._queue: Queue | None = None
        self._opened: tuple[int, int] | None = None
        self.open_latest()

    def unavailable(self) -> str | None:
        return None if self._queue else self.problem or _NOTHING_PUBLISHED

    def queue(self) -> Queue:
        """Up to date with the stores. A request keeps to one, and so to one published file."""
        if (queue := self._queue) is None:
            raise NotReady(self.unavailable())
        queue.catch_up()
        return queue

    def claims(self, *, to_change: bool = False) -> AbstractContextManager[Claims]:
        return claims_in(self.folder, to_change=to_change)

    def follow_builds(self, stop: threading.Event) -> None:
        """Requests are answered from the old file until the new one is ready."""
        while not stop.wait(_RETRY_SECONDS if self.problem else _POLL_SECONDS):
            self.open_latest()

    def open_latest(self) -> None:
        path = self.folder / PUBLISHED_FILE
        try:
            if not path.is_file():
                return
            stat = path.stat()
            if (identity := (stat.st_ino, stat.st_mtime_ns)) != self._opened:
                edition = Edition(path, read_settings(self.project_dir))
                self._queue = Queue(edition, self.reviews, self.served)
                self._opened, self.problem = identity, None
        except Exception as error:  # Whatever it is, the page must say so, and go on following.
            problem = f"The latest build cannot be shown. {error}"
            if problem != self.problem:
                log.warning(problem)
            self.problem = problem
