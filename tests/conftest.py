"""The order in which the workers take the test files."""

import re
from functools import cache

_BUILDS = re.compile(r"\.(build|stage|dbt)\(|tests\.(projects|pages|servers|features\.replay)")


@cache
def _turn(path):
    """The builds on Spark take minutes, so they start first. The files that build nothing come
    last, where they fill the time of the worker that is done first.
    """
    return path.name != "test_both_engines.py", -len(_BUILDS.findall(path.read_text("utf-8")))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: _turn(item.path))
