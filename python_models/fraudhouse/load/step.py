"""Reads what is new, and hands it to dbt: first the files, and then their rows.

All is read before dbt writes, so that a refusal is a plain error. The rows, which hold no
secret any more, wait in a file of the warehouse's folder until their own model takes them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.continuity import reading_digest
from fraudhouse.load.files import find_files
from fraudhouse.load.forgotten import Doorkeeper, Forgotten
from fraudhouse.load.keys import create_key_file
from fraudhouse.load.ledger import Ledger
from fraudhouse.load.loading import Loading
from fraudhouse.load.privacy import keep_database_private, make_private, purge_if_due
from fraudhouse.memory import limit_memory
from fraudhouse.progress import say
from fraudhouse.warehouse import Warehouse


def read_new_files(warehouse: Warehouse) -> pa.Table:
    settings = warehouse.settings
    keep_database_private(warehouse)
    stored = warehouse.rows("select * from stored_loads")
    changed = warehouse.rows(
        "select * from changed_columns where change not in ('first', 'dropped')"
    )
    changes = {row["column_name"]: row["change"] for row in changed}
    ledger = Ledger(stored, warehouse.request, changes, reading_digest(settings))
    if ledger.is_new:
        _simulate_if_asked(warehouse)
    model = warehouse.connection.table("users_model") if settings.transactions.model else None
    loading = Loading(settings, warehouse.project_dir, ledger, model, warehouse.folder)
    warehouse.folder.mkdir(parents=True, exist_ok=True)
    scope = {} if ledger.is_new else warehouse.rows("select * from purge_scope")[0]
    door = Doorkeeper(Forgotten(warehouse.project_dir), scope.get("expired_second"))
    for kind, schema, batches in (
        ("transactions", loading.transaction_schema, loading.transactions()),
        ("reports", loading.report_schema, loading.reports()),
    ):
        make_private(_waiting_rows(warehouse, kind))
        with pa.ipc.new_stream(_waiting_rows(warehouse, kind), schema) as writer:
            for batch in batches:
                writer.write_batch(door.admit(batch, are_reports=kind == "reports"))
    if door.kept_out:
        say(f"Rows left out as forgotten or expired: {door.kept_out:,}.")
    if warehouse.target == "duckdb":
        rows = max(ledger.stored_rows, loading.rows_read.total())
        limit_memory(warehouse.connection, settings, rows)
    purge_if_due(warehouse, loading)
    return loading.loads()


def new_transactions(warehouse: Warehouse) -> pa.RecordBatchReader:
    return _take_rows(warehouse, "transactions")


def new_reports(warehouse: Warehouse) -> pa.RecordBatchReader:
    return _take_rows(warehouse, "reports")


def _waiting_rows(warehouse: Warehouse, kind: str) -> Path:
    return warehouse.folder / f".new_{kind}.arrow"


def _take_rows(warehouse: Warehouse, kind: str) -> pa.RecordBatchReader:
    path = _waiting_rows(warehouse, kind)
    if not path.exists():
        raise FraudhouseError("No files have been read in this run. Build without --select.")
    keep_database_private(warehouse)
    finished = warehouse.query("select load_id from new_loads where held_reason is null")[0]
    finished = finished.combine_chunks()
    file = pa.OSFile(str(path))
    stream = pa.ipc.open_stream(file)

    def batches() -> Iterator[pa.RecordBatch]:
        with file, _text_uncompressed(warehouse):
            for batch in stream:
                counts = pc.is_in(batch["load_id"], finished)
                yield batch.filter(counts) if counts.false_count else batch
        path.unlink()

    return pa.RecordBatchReader.from_batches(stream.schema, batches())


@contextmanager
def _text_uncompressed(warehouse: Warehouse) -> Iterator[None]:
    """The next run replaces the table, and compressing its text takes as long as reading it."""
    if warehouse.target != "duckdb":
        yield
        return
    warehouse.connection.execute("set disabled_compression_methods = 'dict_fsst'")
    try:
        yield
    finally:
        warehouse.connection.execute("reset disabled_compression_methods")


def _simulate_if_asked(warehouse: Warehouse) -> None:
    source = warehouse.settings.transactions
    if source.simulate_rows and source.path:
        create_key_file(warehouse.project_dir)
        if not find_files(source, warehouse.project_dir).files:
            from fraudhouse.simulate import write_files

            folder = (warehouse.project_dir / source.path).parent
            write_files(folder, source.simulate_rows, warehouse.settings.seed)
