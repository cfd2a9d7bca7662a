"""Gathers raw chunks into large batches, and converts those to rows that are safe to store."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.load.conversion import Conversion
from fraudhouse.load.engine import query, query_column
from fraudhouse.load.fields import MODELLED, REMARKS
from fraudhouse.load.layouts import Layout

BATCH_ROWS = 120_000
BATCH_BYTES = 96 * 2**20


def gather(chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Converting costs the same for one row as for thousands, so small files share a batch."""
    waiting: list[pa.Table] = []
    rows = size = 0
    for chunk in chunks:
        if not len(chunk):
            continue
        if waiting and (
            rows >= BATCH_ROWS or size >= BATCH_BYTES or chunk.schema != waiting[0].schema
        ):
            yield _take_all(waiting)
            rows = size = 0
        waiting.append(chunk)
        rows += len(chunk)
        size += chunk.get_total_buffer_size()
    if waiting:
        yield _take_all(waiting)


def read_ahead(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Reads the next batch on another core while this one is converted."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _take_all(waiting: list[pa.Table]) -> pa.Table:
    batch = pa.concat_tables(waiting)
    waiting.clear()
    return batch


def safe_columns(conversion: Conversion) -> dict[str, pa.Array]:
    """The fields of a batch, with each row's fault, and its key if it has no id."""
    layout = conversion.layout
    columns = conversion.fields()
    if layout.identity:
        columns["row_key"] = pc.if_else(
            conversion.faults.is_null(), _row_keys(layout, columns), None
        )
    columns = conversion.without_secrets(columns)
    return columns | {"fault": conversion.faults, "problem": conversion.problems}


def row_hashes(layout: Layout, columns: dict[str, pa.Array]) -> pa.Array:
    """Equal for two rows of transactions that a model could not tell apart."""
    modelled = sorted(layout.of_kinds(*MODELLED))
    batch = pa.table({field.name: columns[field.name] for field in modelled})
    sql = "select cast(hash(*columns(*)) >> 1 as bigint) from batch"
    return query(sql, batch)[0].combine_chunks()


def in_schema(columns: dict[str, pa.Array], schema: pa.Schema) -> pa.RecordBatch:
    """The columns in their stored types. One whose role is not given is null."""
    rows = len(columns["row_id"])
    filled = [columns.get(field.name) or pa.nulls(rows, field.type) for field in schema]
    return pa.record_batch(filled, schema.names).cast(schema)


def _row_keys(layout: Layout, columns: dict[str, pa.Array]) -> pa.Array:
    """A digest of each row's values that stays the same in every release."""
    rows = len(next(iter(columns.values())))
    numbers = [columns[field.name] for field in layout.identity if field.kind == "number"]
    others = [field.name for field in layout.identity if field.kind != "number"]
    # Hundreds of numbers are much quicker to digest as bytes than as text.
    packed = np.zeros((rows, len(numbers) + 1), "<f4")
    for place, values in enumerate(numbers):
        packed[:, place] = values.fill_null(np.inf).to_numpy()
    as_bytes = pa.Array.from_buffers(
        pa.binary(packed.strides[0]), rows, [None, pa.py_buffer(packed)]
    ).cast(pa.binary())
    batch = pa.table({"numbers": as_bytes, **{f"c{n}": columns[x] for n, x in enumerate(others)}})
    # An empty remark adds nothing, so a verdict has one key with and without those columns.
    texts = "".join(
        f", c{n}" if name in REMARKS else f", coalesce(cast(c{n} as varchar), '')"
        for n, name in enumerate(others)
    )
    if "is_unknown" in columns and layout.is_feed:
        unknown = pc.if_else(columns["is_unknown"], columns["outcome_text"], None)
        batch, texts = batch.append_column("unknown", unknown), f"{texts}, unknown"
    sql = f"select left(md5(concat_ws(chr(31), $source, md5(numbers){texts})), 24) from batch"
    return query_column(sql, batch, source=layout.source)
