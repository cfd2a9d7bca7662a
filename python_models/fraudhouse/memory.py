"""How much memory DuckDB may use before it spills to disk."""

import os
from pathlib import Path
from typing import Any

from fraudhouse.settings import Settings

_LEAST = 1200 * 2**20
_PER_ROW = 300
# Each thread holds a row group of the table that it writes, which cannot be spilled.
_PER_THREAD = 250 * 2**20
_PER_THREAD_AND_COLUMN = 4 * 2**20


def limit_memory(connection: Any, settings: Settings) -> None:
    """DuckDB's own limit is 80% of the machine, which would leave the Python steps too little."""
    connection.execute(
        "set memory_limit = ?", [settings.memory_limit or _fit(connection, settings)]
    )


def clear_old_spills(connection: Any) -> None:
    """DuckDB leaves what a killed process spilled beside the database until it spills again."""
    [(database,)] = connection.execute(
        "select path from duckdb_databases() where database_name = current_database()"
    ).fetchall()
    for spill in Path(f"{database}.tmp").glob("duckdb_temp_*"):
        if not spill.name.startswith(f"duckdb_temp_{os.getpid()}_"):
            spill.unlink(missing_ok=True)


def _fit(connection: Any, settings: Settings) -> str:
    connection.execute("reset memory_limit")
    most, threads, rows = connection.execute(
        """
        select
            parse_formatted_bytes(current_setting('memory_limit')),
            current_setting('threads'),
            coalesce(max(estimated_size), 0)
        from duckdb_tables()
        where table_name in ('fh_incoming', 'fh_transactions')
        """
    ).fetchone()
    columns = len(settings.numeric) + len(settings.categorical)
    for_threads = threads * (_PER_THREAD + columns * _PER_THREAD_AND_COLUMN)
    return f"{min(most, max(_LEAST, for_threads, rows * _PER_ROW)) // 2**20}MiB"
