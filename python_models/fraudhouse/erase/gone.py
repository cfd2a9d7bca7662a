"""What an erasure takes away, and the form of each table's rows without it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.erase.mentions import ERASED, Mentions
from fraudhouse.erase.tables import Ties
from fraudhouse.load.purge import change_each
from fraudhouse.settings.sources import DAY


class Values:
    """A set that may grow to millions, and so stays in Arrow."""

    def __init__(self, type: pa.DataType) -> None:
        self.array = pa.array([], type)

    def __len__(self) -> int:
        return len(self.array)

    def add(self, values: pa.Array | Iterable[object]) -> None:
        more = values if isinstance(values, pa.Array) else pa.array(list(values), self.array.type)
        self.array = pa.concat_arrays([self.array, more.drop_null().cast(self.array.type)])

    def has(self, values: pa.Array) -> pa.Array:
        return pc.is_in(values.cast(self.array.type), self.array)


def _numbers() -> Values:
    return Values(pa.int64())


def _texts() -> Values:
    return Values(pa.string())


def pairs(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(first.cast(pa.string()), second.cast(pa.string()), " ")


@dataclass
class Gone:
    """Its fields answer those of `Ties`."""

    rows: Values = field(default_factory=_numbers)
    labels: Values = field(default_factory=_numbers)
    stored: Values = field(default_factory=_texts)
    transactions: Values = field(default_factory=_texts)
    loads: Values = field(default_factory=_numbers)
    entities: Values = field(default_factory=_texts)
    expired_second: int | None = None
    #: The ids of the forgotten entities and of their transactions.
    names: set[str] = field(default_factory=set)

    @cached_property
    def mentions(self) -> Mentions:
        """Ask only once `names` is complete."""
        return Mentions(self.names)

    def clean(self, ties: Ties, batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = batch.filter(pc.invert(reduce(pc.or_, self._tied(ties, batch))))
        names, columns = batch.schema.names, batch.columns
        if ties.refers in names:  # Older rows may lack a column.
            ids = batch[ties.refers]
            columns[names.index(ties.refers)] = pc.if_else(self.transactions.has(ids), ERASED, ids)
        if ties.text in names and self.mentions:
            columns[names.index(ties.text)] = change_each(batch[ties.text], self.mentions.remove)
        return pa.record_batch(columns, schema=batch.schema)

    def _tied(self, ties: Ties, batch: pa.RecordBatch) -> Iterator[pa.Array]:
        for column, gone in (
            (ties.row, self.rows),
            (ties.label, self.labels),
            (ties.transaction, self.transactions),
            (ties.load, self.loads),
        ):
            if column:
                yield gone.has(batch[column])
        for columns, gone in ((ties.stored, self.stored), (ties.entity, self.entities)):
            if columns:
                yield gone.has(pairs(*batch.select(columns).columns))
        if ties.time and self.expired_second is not None:
            times, limit = batch[ties.time], self.expired_second
            if pa.types.is_date(times.type):
                times, limit = times.cast(pa.int32()), limit // DAY
            yield pc.less(times, limit).fill_null(False)
