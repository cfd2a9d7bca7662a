"""What `/metrics` tells Prometheus. No label holds anything that a caller sent."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("fraudhouse_requests", "Requests, by path and status.", ["path", "status"])
SECONDS = Histogram(
    "fraudhouse_request_seconds",
    "The time from a request's arrival to its answer, for those that succeed.",
    ["path"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5),
)
DECISIONS = Counter(
    "fraudhouse_decisions",
    "New payments by decision. In shadow mode, the one that was recorded.",
    ["decision"],
)
RULE_MATCHES = Counter("fraudhouse_rule_matches", "New payments that met a rule.", ["rule"])
MISSING = Counter(
    "fraudhouse_missing_entities", "New payments that came without an entity.", ["entity"]
)
REPEATS = Counter("fraudhouse_repeats", "Payments that were given their earlier answer again.")
BATCH_SIZE = Histogram(
    "fraudhouse_batch_size", "Requests answered together.", buckets=(1, 2, 4, 8, 16, 32, 64, 128)
)
WAITING = Gauge("fraudhouse_waiting_requests", "Requests that wait for their batch.")
MODEL_VERSION = Gauge("fraudhouse_model_version", "The version of the model in service.")
BUILD = Gauge("fraudhouse_build", "The number of the build that the server follows.")
BUILD_FAILURES = Counter(
    "fraudhouse_build_failures", "Failed attempts to take a newly published build into service."
)
