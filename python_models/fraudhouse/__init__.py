"""Card-fraud detection in dbt and DuckDB."""

import os

# OpenMP's idle threads spin for long, which makes training several times slower on a busy machine.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
