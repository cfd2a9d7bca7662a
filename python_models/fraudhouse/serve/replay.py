"""Reads served payments in bulk. As objects, a million would keep a restart waiting."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from fraudhouse.stores import ServeStore

_ROWS_AT_ONCE = 20_000
# The status is that of `attempted_status`, where null stands for approved.
_PAYMENTS = """
    select
        position,
        cast(payment as blob),
        (
            select status from outcomes
            where outcomes.transaction_id = decisions.transaction_id and outcomes.position <= ?2
            order by outcomes.position desc
        ),
        case when decision = 'decline' and not is_shadow then 'declined' end
    from decisions where position > ?1 and position <= ?2 order by position limit ?3
"""
_LATE_OUTCOMES = """
    select transaction_id, status from outcomes
    where position > ?1 and position <= ?2
        and not exists (
            select 1 from decisions
            where decisions.transaction_id = outcomes.transaction_id and decisions.position > ?1
        )
    order by position
"""


def served_payments(store: ServeStore, since: int, until: int, schema: pa.Schema) -> pa.Table:
    """In the order of their arrival, each with the status that later payments see."""
    options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    parts = [schema.empty_table()]
    while rows := store.query(_PAYMENTS, since, until, _ROWS_AT_ONCE):
        positions, texts, outcomes, answers = zip(*rows, strict=True)
        since = positions[-1]
        part = json.read_json(pa.BufferReader(b"\n".join(texts)), parse_options=options)
        status = pc.coalesce(
            pa.array(outcomes, pa.string()), part["status"], pa.array(answers, pa.string())
        )
        parts.append(part.set_column(schema.get_field_index("status"), "status", status))
    return pa.concat_tables(parts)


def late_outcomes(store: ServeStore, since: int, until: int) -> list[tuple[str, str]]:
    """The ids and statuses of the outcomes whose payments were served before `since`."""
    return store.query(_LATE_OUTCOMES, since, until)
