"""Programs that tests need besides Python's packages."""

import os

import pytest

#: Java for a short life on few rows.
QUICK_JAVA = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g -Xmn600m -XX:MetaspaceSize=512m"
    " -XX:ReservedCodeCacheSize=256m -Xverify:none"
)


def required(path, package):
    """The program's path. Where it is missing a test is skipped, but in CI it fails."""
    if not path:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"Needs Debian's package `{package}`.")
    return path
