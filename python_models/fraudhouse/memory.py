"""How much memory DuckDB may use before it spills to disk, and when Python frees its own."""

import gc
import os
from pathlib import Path
from typing import Any

from fraudhouse.settings import Settings

_LEAST = 1200 * 2**20
_PER_ROW = 240
# Each thread holds a row group of the table that it writes, which cannot be spilled.
_PER_THREAD = 450 * 2**20
_PER_THREAD_AND_COLUMN = 4 * 2**20
# DuckDB reports its limit rounded down to a tenth of a GiB, which must not cost a thread.
_ROUNDING = 128 * 2**20


def limit_memory(connection: Any, settings: Settings, rows: int) -> None:
    """DuckDB's own limit is 80% of the machine, which would leave the Python steps too little."""
    connection.execute(
        "set memory_limit = ?", [settings.memory_limit or _fit(connection, settings, rows)]
    )
    limit, threads = _limit_and_threads(connection)
    affordable = max(1, limit // _per_thread(settings))
    if affordable < threads:
        connection.execute(f"set threads = {affordable}")


def collect_garbage_rarely() -> None:
    """Imports make millions of objects that stay. By default they are searched often."""
    gc.freeze()
    gc.set_threshold(200_000, 20, 50)


def clear_old_spills(connection: Any) -> None:
    """DuckDB leaves what a killed process spilled beside the database until it spills again."""
    [(database,)] = connection.execute(
        "select path from duckdb_databases() where database_name = current_database()"
    ).fetchall()
    for spill in Path(f"{database}.tmp").glob("duckdb_temp_*"):
        if not spill.name.startswith(f"duckdb_temp_{os.getpid()}_"):
            spill.unlink(missing_ok=True)


def _fit(connection: Any, settings: Settings, rows: int) -> str:
    connection.execute("reset memory_limit")
    most, threads = _limit_and_threads(connection)
    for_threads = threads * _per_thread(settings) + _ROUNDING
    return f"{min(most, max(_LEAST, for_threads, rows * _PER_ROW)) // 2**20}MiB"


def _limit_and_threads(connection: Any) -> tuple[int, int]:
    return connection.execute(
        "select parse_formatted_bytes(current_setting('memory_limit')), current_setting('threads')"
    ).fetchall()[0]


def _per_thread(settings: Settings) -> int:
    columns = len(settings.numeric) + len(settings.categorical)
    return _PER_THREAD + columns * _PER_THREAD_AND_COLUMN
