"""What every dbt run of the tests imports, loaded once in the process that they are forked from."""

import importlib

for name in [
    "dbt.cli.main",
    "dbt.adapters.duckdb",
    "fraudhouse.audit.validator",
    "fraudhouse.detectors.hybrid",
    "fraudhouse.explain.step",
    "fraudhouse.ingest.step",
    "fraudhouse.learning.candidate",
    "fraudhouse.publish.step",
    "sklearn.decomposition",
    "sklearn.metrics",
    "torch._dynamo",
    "xgboost",
]:
    importlib.import_module(name)
