"""What an engine starts from: the build's recent history, and what was served since."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.online.hand_over import HandOver, history_start
from fraudhouse.online.labels import Label
from fraudhouse.online.payments import Payment

#: A column of `Past.payments`. Only for these has a build worked out what silence says.
IS_LOADED = "is_loaded"
#: Only the middle one of so many payments moves "now", so a few wild times cannot.
WITNESSES = 10_000


class Past(NamedTuple):
    #: In `stored_schema` with `IS_LOADED`, by time and id, and each id once.
    payments: pa.Table
    #: In `LABELS_SCHEMA`.
    labels: pa.Table
    #: The labels that came after the build, in their order.
    posted: Sequence[Label]
    #: For each hour that a feed vouches for, the second from which it does.
    coverage: Mapping[int, int]


def past_of(
    hand_over: HandOver, served: pa.Table | Sequence[Payment], posted: Sequence[Label]
) -> Past:
    """`served` is in the order of arrival. What can no longer matter to a payment is left out."""
    settings, loaded = hand_over.settings, hand_over.payments()
    served = _new_in(_in_schema(served, loaded.schema), loaded)
    is_loaded = pa.array(np.arange(len(loaded) + len(served)) < len(loaded))
    payments = pa.concat_tables([loaded, served]).append_column(IS_LOADED, is_loaded)
    labels = hand_over.labels()
    if not settings.time:
        payments = payments.slice(0, 0)
    elif len(served) >= WITNESSES:
        now = int(np.median(served["occurred_second"].to_numpy()[-WITNESSES:]))
        start = history_start(now, settings)
        counting = labels.filter((pc.field("known_second") >= start) | pc.field("is_verdict"))
        ids = [each.transaction_id for each in posted if each.known_second >= start]
        payments = payments.filter(
            (pc.field("occurred_second") >= start - settings.label_delay_seconds)
            | pc.field("transaction_id").isin(counting["transaction_id"].combine_chunks())
            | pc.field("transaction_id").isin(pa.array(ids, pa.string()))
        )
    order = [("occurred_second", "ascending"), ("transaction_id", "ascending")]
    return Past(payments.combine_chunks().sort_by(order), labels, posted, dict(hand_over.coverage))


def _in_schema(served: pa.Table | Sequence[Payment], schema: pa.Schema) -> pa.Table:
    """A payment that was served before a role was given lacks its column."""
    if not isinstance(served, pa.Table):
        return pa.Table.from_pylist(list(served), schema)
    given = set(served.column_names)
    columns = [served[name] if name in given else pa.nulls(len(served)) for name in schema.names]
    return pa.table(columns, schema.names).cast(schema)


def _new_in(served: pa.Table, loaded: pa.Table) -> pa.Table:
    ids = served["transaction_id"].combine_chunks()
    is_new = pc.index_in(ids, ids).to_numpy() == np.arange(len(ids))
    is_new[pc.index_in(loaded["transaction_id"], ids).drop_null().to_numpy()] = False
    return served.filter(is_new)
