"""The order in which the workers take the test files."""

from collections import Counter


def pytest_collection_modifyitems(items):
    """The builds on Spark take minutes, so they start first. Then come the larger files."""
    tests_in = Counter(item.path for item in items)
    items.sort(key=lambda item: (item.path.name != "test_both_engines.py", -tests_in[item.path]))
