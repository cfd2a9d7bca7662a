"""Times the yardstick on the file of a built project, and checks that both do the same work."""

import resource
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np

from fraudhouse.project.config import read_settings

#: A sum in floating point may differ from an exact one, and then a ratio of two such sums too.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Yardstick:
    seconds: float
    gib: float
    by_stage: dict[str, float]
    average_precision: float
    polars_seconds: float
    #: The columns in which the features in pandas or in Polars are not the build's.
    differing: list[str]


def run_yardstick(project: Path) -> Yardstick:
    """Needs a process of its own: as for a build, imports count and the peak memory is its own."""
    started = time.perf_counter()
    from benchmarks.yardstick.features import compute_features
    from benchmarks.yardstick.job import run_job
    from benchmarks.yardstick.payments import read_payments
    from benchmarks.yardstick.windows import PolarsWindows

    settings = read_settings(project)
    by_stage, average_precision, features = run_job(settings, project / "yardstick.parquet")
    seconds = time.perf_counter() - started
    gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    rows = read_payments(settings)
    started = time.perf_counter()
    in_polars = compute_features(rows, settings, PolarsWindows)
    polars_seconds = time.perf_counter() - started
    differing = differing_features(project, rows["id"], features, in_polars)
    return Yardstick(seconds, gib, by_stage, average_precision, polars_seconds, differing)


def differing_features(project: Path, ids, *frames) -> list[str]:
    with duckdb.connect(project / "warehouse" / "work.duckdb", read_only=True) as work:
        built = work.sql(
            "select transaction_id, fh_features.* exclude (node)"
            " from fh_features inner join fh_window using (node)"
        ).df()
    built = built.set_index("transaction_id").loc[ids.astype(str)]
    return sorted(
        {
            name
            for frame in frames
            for name in {*built, *frame}
            if name not in built
            or name not in frame
            or not np.allclose(built[name], frame[name], TOLERANCE, TOLERANCE, equal_nan=True)
        }
    )
