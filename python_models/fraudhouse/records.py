"""Small JSON files in the warehouse folder, which can be read while a build holds the database."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

LAST_GOOD_BUILD = "last_good_build.json"
#: The `record_failure` macro writes this one too, under plain dbt.
LAST_FAILURE = "last_failure.json"
FAILED_CHECKS = "failed_checks.json"
#: What is published. Without it, the next build writes all anew and keeps no older copy.
EDITION = "edition.json"
NOTICES = "notices.json"
BUILD_LOCK = "build.lock"
#: A build leaves this when it has committed that rows must go, which only the next one removes.
BUILD_AGAIN = ".build_again"


def read_record(folder: Path, name: str) -> Any:
    """None where there is no record, or only the start of one."""
    try:
        return json.loads((folder / name).read_bytes())
    except (FileNotFoundError, json.JSONDecodeError):
        return None


def write_record(folder: Path, name: str, record: Any) -> None:
    """Replaces the record whole. An empty one removes it."""
    if not record:
        (folder / name).unlink(missing_ok=True)
        return
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{name}"
    draft.write_text(json.dumps(record, indent=2, default=str) + "\n")
    draft.replace(folder / name)


def utc_now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
