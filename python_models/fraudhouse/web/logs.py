"""A server's log, which holds nothing that a caller sent."""

import logging
import re
import time
import traceback
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.quoting import harmless
from fraudhouse.web.tokens import PREFIX

log = logging.getLogger("fraudhouse")
_TOKEN_OR_LONG_NUMBER = re.compile(rf"{PREFIX}[\w-]{{43}}|\d(?:[ .-]?\d){{11,}}")


class _Discreet(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))

    def formatMessage(self, record: logging.LogRecord) -> str:
        record.message = harmless(_TOKEN_OR_LONG_NUMBER.sub("[removed]", record.message.strip()))
        return super().formatMessage(record)

    def formatException(self, ei: Any) -> str:
        """Where it happened and its kind. A library's message may quote the value it failed on."""
        kind, error, frames = ei
        if isinstance(error, FraudhouseError):
            return str(error)
        cause = getattr(error, "sqlite_errorname", None) or getattr(error, "strerror", None)
        return "".join(traceback.format_tb(frames)) + ": ".join(
            filter(None, [kind.__name__, cause])
        )


def start_logging() -> None:
    """Sends our lines, and the warnings of libraries, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
