"""What an erasure takes away, and how each table changes by that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.erase.mentions import ERASED, Mentions
from fraudhouse.erase.tables import NONE, TIES, Ties
from fraudhouse.load.purge import change_each
from fraudhouse.load.stores import Edit, Store


class Values:
    """A set that may grow to millions, and so stays in Arrow. A value may have several parts."""

    def __init__(self, *types: pa.DataType) -> None:
        self.table = pa.schema({f"part_{n}": each for n, each in enumerate(types)}).empty_table()

    def __len__(self) -> int:
        return len(self.table)

    def add(self, *parts: pa.Array | pa.ChunkedArray | Iterable[object]) -> None:
        more = pa.table(dict(zip(self.table.column_names, parts, strict=True)))
        self.table = pa.concat_tables([self.table, more.cast(self.table.schema).drop_null()])


@dataclass
class Gone:
    """Its fields answer those of `Ties`."""

    rows: Values = field(default_factory=lambda: Values(pa.int64()))
    labels: Values = field(default_factory=lambda: Values(pa.int64()))
    stored: Values = field(default_factory=lambda: Values(pa.string(), pa.int32()))
    transactions: Values = field(default_factory=lambda: Values(pa.string()))
    loads: Values = field(default_factory=lambda: Values(pa.int32()))
    entities: Values = field(default_factory=lambda: Values(pa.string(), pa.string()))
    expired_second: int | None = None
    #: The ids of the forgotten entities and of their transactions.
    names: set[str] = field(default_factory=set)

    @cached_property
    def mentions(self) -> Mentions:
        """Ask only once `names` is complete."""
        return Mentions(self.names)

    def remove_from(self, store: Store, last_runs: dict[str, int]) -> None:
        """Rows of later runs go too. A killed run left them, and their bytes must not stay."""
        edits = {}
        for table, last_run in last_runs.items():
            if (ties := TIES[table]) != NONE:
                removed = [f"run_id > {last_run}", *self._conditions(ties)]
                edits[table] = Edit(removed, dict(self._replacements(store, table)))
        sets = {f"gone_{k}": v.table for k, v in vars(self).items() if isinstance(v, Values)}
        store.edit(edits, **sets)

    def _conditions(self, ties: Ties) -> Iterator[str]:
        for columns, name in (
            (ties.row, "rows"),
            (ties.label, "labels"),
            (ties.transaction, "transactions"),
            (ties.load, "loads"),
            (ties.stored and ", ".join(ties.stored), "stored"),
            (ties.entity and ", ".join(ties.entity), "entities"),
        ):
            if columns and getattr(self, name):
                yield f"({columns}) in (from gone_{name})"
        if (second := self.expired_second) is not None:
            if ties.second:
                yield f"{ties.second} < {second}"
            if ties.day:
                yield f"{ties.day} < make_timestamp({second * 10**6})"

    def _replacements(self, store: Store, table: str) -> Iterator[tuple[str, pa.Table]]:
        ties, columns = TIES[table], store.columns(table)  # An older table may lack a column.
        if ties.refers and ties.refers in columns and self.transactions:
            old = self.transactions.table[0]
            yield ties.refers, pa.table({"old": old, "new": pa.repeat(ERASED, len(old))})
        if ties.text and ties.text in columns and self.mentions:
            texts = store.query(f"select distinct {ties.text} from {store.relation(table)}")[0]
            old = texts.combine_chunks().drop_null()
            changes = pa.table({"old": old, "new": change_each(old, self.mentions.remove)})
            yield ties.text, changes.filter(pc.field("old") != pc.field("new"))
