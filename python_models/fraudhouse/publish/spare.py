"""The published file of the build before the last, which the next build brings up to date.

A file that is published never changes, and copying it would take longer the longer history is. So
two files take turns.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

SPARE_FILE = ".spare.duckdb"


def keep_spare(published: Path) -> None:
    """Before it is replaced. Only Linux can tell later that its readers are done with it."""
    if sys.platform == "linux":
        with suppress(OSError):  # Not every file system has hard links.
            os.link(published, published.with_name(SPARE_FILE))


def take_spare(folder: Path, draft: Path) -> bool:
    """Moves it to `draft`, unless some program still has it open, or knows it by another name."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with (folder / SPARE_FILE).open("r+b") as file:
            # Whoever opens a leased file sends its holder a signal, by default a fatal one.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            # The kernel grants this only if the file is open nowhere else.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            if os.fstat(file.fileno()).st_nlink > 1:
                return False
            (folder / SPARE_FILE).replace(draft)
    except OSError:
        return False
    return True
