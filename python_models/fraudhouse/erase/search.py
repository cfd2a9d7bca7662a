"""Reads history, and finds all that is withdrawn, expired or forgotten in it."""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.erase.gone import Gone, Values
from fraudhouse.erase.servers import ServerStores
from fraudhouse.load.forgotten import ID, REPORT_GRACE_SECONDS, Forgotten
from fraudhouse.load.stores import Store

_TRANSACTIONS, _REPORTS = "fh_transactions", "fh_label_reports"


class Search:
    def __init__(self, store: Store) -> None:
        self.store, self.gone = store, Gone()

    def withdrawn(self, withdrawn: pa.Table, load_ids: list[int]) -> None:
        """`withdrawn` are the rows of `fh_withdrawn`."""
        gone = self.gone
        for part, numbers in (("row", gone.rows), ("label", gone.labels)):
            numbers.add(withdrawn.filter(pc.field("part") == part)["row_id"])
        gone.loads.add(load_ids)
        sql = f"select {ID}, load_id from {self._transactions} where row_id in (from gone)"
        gone.stored.add(*self.store.query(sql, gone=gone.rows.table).columns)

    def expired(self, second: int) -> None:
        self.gone.expired_second = second
        references = [name for name in self._report_keys if name.startswith("keep_")]
        alone = self._take(self._batches(_TRANSACTIONS, f"occurred_second < {second}"), references)
        for reports in self._batches(_REPORTS):
            seconds = pc.coalesce(reports["reported_second"], reports["occurred_second"])
            is_old = pc.less(seconds, second - REPORT_GRACE_SECONDS).fill_null(False)
            self.gone.rows.add(reports["row_id"].filter(pc.or_(is_old, _names(reports, alone))))

    def forgotten(self, register: Forgotten, servers: ServerStores) -> None:
        """It adds to `register` what must stay out with those entities."""
        gone = self.gone

        def theirs() -> Iterator[pa.RecordBatch]:
            for rows in self._batches(_TRANSACTIONS):
                is_found, seconds = pa.repeat(False, len(rows)), rows["occurred_second"]
                for column in set(register.entity_columns) & set(rows.schema.names):
                    is_own = register.found_in(column, rows[column], seconds)
                    gone.names.update(rows[column].filter(is_own).to_pylist())
                    is_found = pc.or_(is_found, is_own)
                register.reach(seconds.filter(is_found))
                yield rows.filter(is_found)

        served = servers.payments_of(register)
        register.reach(pa.array(served.values(), pa.int64()))
        alone = self._take(theirs(), self._report_keys, served)
        gone.names.update(alone[ID].to_pylist())
        for name, values in alone.items():
            if name == ID or name.startswith("keep_"):
                register.add(name, values.to_pylist(), of_reports=name != ID)
        for reports in self._batches(_REPORTS):
            is_gone = pc.or_(register.rows_in(reports, are_reports=True), _names(reports, alone))
            register.add("row_key", reports["row_key"].filter(is_gone).to_pylist(), of_reports=True)
            gone.rows.add(reports["row_id"].filter(is_gone))
        for rejected in self._batches("fh_rejected_rows"):
            gone.transactions.add(rejected[ID].filter(register.found_in(ID, rejected[ID])))
        for entries in self._batches("fh_list_changes"):
            for column in register.entity_columns:
                own = entries.filter(pc.field("entity") == column.removesuffix("_id"))
                own = own.filter(register.unlisted(column, own["value"], own["starts_second"]))
                gone.entities.add(own["entity"], own["value"])

    @property
    def _transactions(self) -> str:
        return self.store.relation(_TRANSACTIONS)

    @cached_property
    def _report_keys(self) -> set[str]:
        """The ids and kept columns that stored reports are matched on."""
        keys = (key for rows in self._batches(_REPORTS) for key in rows["key_columns"].unique())
        names = {name for key in keys for name in key.as_py().split(",")}
        return {name for name in names if name.endswith("_id") or name.startswith("keep_")}

    def _take(
        self, taken: Iterable[pa.RecordBatch], columns: Iterable[str], more_ids: Iterable[str] = ()
    ) -> dict[str, pa.Array]:
        """Takes transactions, and returns the ids, and the values of `columns`, that only they had.

        A report is known as theirs by those.
        """
        gone, found = self.gone, {name: Values(pa.string()) for name in {ID, *columns}}
        found[ID].add(list(more_ids))
        for rows in taken:
            gone.rows.add(rows["row_id"])
            gone.stored.add(rows[ID], rows["load_id"])
            for name in found.keys() & set(rows.schema.names):
                found[name].add(rows[name])
        alone = {name: self._only_of_the_gone(name, values) for name, values in found.items()}
        gone.transactions.add(alone[ID])
        return alone

    def _only_of_the_gone(self, column: str, values: Values) -> pa.Array:
        stored = self.store.columns(_TRANSACTIONS) if _TRANSACTIONS in self.store.history else []
        if not values or column not in stored:
            return values.table[0].unique()
        sql = (
            f"from found except select {column} from {self._transactions}"
            f" where {column} in (from found) and row_id not in (from gone)"
        )
        alone = self.store.query(sql, found=values.table, gone=self.gone.rows.table)
        return alone[0].combine_chunks()

    def _batches(self, table: str, where: str = "true") -> Iterator[pa.RecordBatch]:
        if table in self.store.history:
            yield from self.store.batches(table, where)


def _names(reports: pa.RecordBatch, values: dict[str, pa.Array]) -> pa.Array:
    """Whether each report has any of the values, which are given by their column."""
    columns = values.keys() & set(reports.schema.names)
    return reduce(pc.or_, (pc.is_in(reports[name], values[name]) for name in columns))
