"""What a running step tells the person who waits for it."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar on a terminal once the loop has run for a second."""
    return tqdm(items, description, total, leave=False, delay=1, disable=None)
