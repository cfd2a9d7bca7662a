"""Checks that DuckDB 1.4, which BI drivers may carry, reads a published file as this one does."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

DIGEST = """
import duckdb, hashlib, sys
published = duckdb.connect(sys.argv[1], read_only=True)
print("DuckDB", duckdb.__version__, file=sys.stderr)
for (table,) in published.sql("show tables").fetchall():
    rows = published.table(table).fetchall()
    comments = published.execute(
        "select comment from duckdb_columns() where table_name = ? order by column_index", [table]
    ).fetchall()
    print(table, len(rows), hashlib.sha256(repr((rows, comments)).encode()).hexdigest())
"""


def digest(python: str | Path, file: str) -> list[str]:
    return subprocess.check_output([python, "-c", DIGEST, file], text=True).splitlines()


def main(file: str) -> None:
    current = digest(sys.executable, file)
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        subprocess.run([f"{folder}/bin/pip", "install", "--quiet", "duckdb==1.4.*"], check=True)
        old = digest(f"{folder}/bin/python", file)
    if not current or old != current:
        sys.exit(f"The two versions read different things: {sorted(set(old) ^ set(current))}")
    print(f"Both read the same rows and comments in all {len(current)} tables.")


if __name__ == "__main__":
    main(sys.argv[1])
