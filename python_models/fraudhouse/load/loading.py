"""Reads all that is new: the transactions, and then the reports of every label feed."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.arrivals import Arrivals
from fraudhouse.load.batches import gather, in_schema, read_ahead, row_hashes, safe_columns
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.chunks import LINE, Columns
from fraudhouse.load.continuity import continue_from
from fraudhouse.load.conversion import BROKEN, Conversion, RefusedValue
from fraudhouse.load.fields import OUTCOME, REMARKS, STORED_AMOUNT, key_fields, possible_fields
from fraudhouse.load.files import find_files
from fraudhouse.load.joining import JoinedColumns
from fraudhouse.load.keys import read_key
from fraudhouse.load.layouts import TRANSACTIONS, Layout, feed_layout, transaction_layout
from fraudhouse.load.ledger import LINES_PER_LOAD, Ledger, Load
from fraudhouse.load.places import File, Listing
from fraudhouse.load.served import PRECEDENCE, Served
from fraudhouse.load.withheld import Withheld
from fraudhouse.progress import say
from fraudhouse.settings import Settings
from fraudhouse.settings.addresses import is_postgres
from fraudhouse.settings.sources import Files, LabelFeed, Origin

MOST_BROKEN_SHARE = 0.01
#: With this many broken rows, and more broken than sound, the rest of a file is not read.
_HOPELESS_ROWS = 10_000
_BOOKKEEPING = {"load_id": pa.int32(), "row_id": pa.int64(), "is_unknown": pa.bool_()}
_BOOKKEEPING |= dict.fromkeys(("fault", "problem", "row_key", "outcome_text", "entry"), pa.string())
_LOADS = pa.schema(
    dict.fromkeys(("load_id", "copy_of", "precedence"), pa.int32())
    | dict.fromkeys(("source", "path", "stamp", "content_hash", "key_columns"), pa.string())
    | dict.fromkeys(("model_days", "memory", "held_reason", "held_under"), pa.string())
    | dict.fromkeys(("absent_columns", "currency_sign", "loss"), pa.string())
    | dict.fromkeys(("table_span", "table_window"), pa.string())
    | {"store_position": pa.int64()}
    | dict.fromkeys(("is_accepted", "is_reread", "is_really_utf8"), pa.bool_())
)


class Loading:
    """One run's reading. `model` is the user's dbt model, where that is the source.

    `folder` has the servers' stores. Without it, only files are read.
    """

    def __init__(
        self,
        settings: Settings,
        project_dir: Path,
        ledger: Ledger,
        model: duckdb.DuckDBPyRelation | None = None,
        folder: Path | None = None,
    ) -> None:
        self.settings, self.project_dir = settings, project_dir
        self.ledger, self.model = ledger, model
        stored = {field.name: field.type for field in possible_fields(settings)}
        stored["amount"] = STORED_AMOUNT
        self.transaction_schema = pa.schema(_BOOKKEEPING | stored | {"row_hash": pa.int64()})
        reported = {k: v for k, v in stored.items() if not k.startswith(("num_", "cat_"))}
        self.report_schema = pa.schema(
            _BOOKKEEPING | reported | dict.fromkeys(REMARKS, pa.string())
        )
        references = ledger.memory.references if ledger.memory else {}
        self.guard = CardGuard(read_key(project_dir), references)
        self.memory, identity = continue_from(ledger.memory, settings, self.guard)
        self.layout = transaction_layout(settings, identity)
        self.arrivals = Arrivals(ledger, project_dir)
        self.served = Served(folder, ledger, self.arrivals.loads) if folder else None
        self.rows_read: Counter[int] = Counter()
        self._broken: Counter[int] = Counter()
        self._first_fault: dict[int, str] = {}
        self._protected: set[str] = set()
        self._joined: JoinedColumns | None = None
        self._withheld = {
            source: Withheld(self.memory.secrets.get(source, {}))
            for source in (TRANSACTIONS, *(feed.title for feed in settings.labels))
        }

    @property
    def secrets(self) -> dict[str, str]:
        """The transactions' columns that hold secrets, with what they hold."""
        return self._withheld[TRANSACTIONS].secrets

    @property
    def has_found_secrets(self) -> bool:
        """Whether a column is known to be a secret only since this run."""
        return any(
            withheld.secrets.keys() - self.memory.secrets.get(source, {})
            for source, withheld in self._withheld.items()
        )

    def transactions(self) -> Iterator[pa.RecordBatch]:
        if self.served:
            self.served.begin()
        yield from self._convert(self.layout, self._transaction_chunks())
        self._require_transactions()
        if self.served:
            yield from self.served.transactions(self.layout, self.transaction_schema, self.secrets)

    def reports(self) -> Iterator[pa.RecordBatch]:
        for feed in self.settings.labels:
            layout = feed_layout(feed, self.settings)
            yield from self._convert(layout, self._report_chunks(feed, layout))
        if self.served:
            yield from self.served.reports(self.report_schema)

    def loads(self) -> pa.Table:
        """The files that were read to their end. The rows of any other do not count."""
        for reason in self.arrivals.waiting:
            say(f"Not loaded yet: {reason}")
        if self._protected:
            columns = ", ".join(sorted(self._protected))
            say(f"Card numbers or other secrets in {columns} were masked or hashed.")
        # An old file that no longer fits the settings is as good as gone: its rows are stored.
        loads = [x for x in self.arrivals.loads.values() if not (x.is_reread and x.held_reason)]
        if loads:
            self.memory.references = {k: sorted(v) for k, v in self.guard.references.items() if v}
            self.memory.secrets = {name: each.secrets for name, each in self._withheld.items()}
            self.memory.cleared = sorted(
                {*self.memory.cleared, *self._withheld[TRANSACTIONS].cleared}
            )
            if self.guard.has_hashed:
                self.memory.key_check = self.guard.fingerprint()
            loads[-1].memory = self.memory.to_json()
        return pa.Table.from_pylist(list(map(vars, loads)), _LOADS)

    def _find(self, files: Files, *others: File) -> Listing:
        if is_postgres(files.path):
            return Listing([])
        own = [
            self.project_dir / name for name in (self.settings.warehouse, "target", "dbt_packages")
        ]
        place = os.path.normpath(self.project_dir / (files.path or ""))
        outside = [str(x) for x in own if not Path(place).is_relative_to(os.path.normpath(x))]
        return find_files(files, self.project_dir, [*outside, *(file.address for file in others)])

    def _transaction_chunks(self) -> Iterator[tuple[Load, pa.Table]]:
        source, layout = self.settings.transactions, self.layout
        wanted = list(layout.columns().names or ())
        if self.model is not None:
            chunks = self.arrivals.from_model(
                f"model {source.model}", self.model, layout, self._columns(), self.guard.key
            )
        else:
            chunks = self._arriving_transactions(wanted)
        unseen = set(wanted) - set(self._joined.names if self._joined else ())
        has_chunks = False
        for load, chunk in chunks:
            has_chunks = True
            unseen -= set(chunk.column_names)
            yield load, chunk
        if has_chunks and unseen and TRANSACTIONS not in self.ledger.sources:
            raise FraudhouseError(
                f"No file has the label column {min(unseen)!r}. Correct `label`, or remove it"
                " to rank without labels."
            )

    def _arriving_transactions(self, wanted: list[str]) -> Iterator[tuple[Load, pa.Table]]:
        source, columns = self.settings.transactions, cache(self._columns)
        joined = self._find(source.join).files if source.join else []
        found = []
        if source.path and not is_postgres(source.path):
            # An export that carries its own disputes is a feed as well.
            feeds = [feed for feed in self.settings.labels if feed.path != source.path]
            reports = [file for feed in feeds for file in self._find(feed).files]
            found = self._find(source, *joined, *reports).files
        if source.join and (is_postgres(source.path) or self.arrivals.has_new(TRANSACTIONS, found)):
            self._joined = JoinedColumns(joined, source.join, str(self.settings.id), wanted)
        return self._arriving(
            TRANSACTIONS,
            source,
            found,
            lambda load: columns(load.is_reread, load.is_accepted) if load else columns(),
        )

    def _arriving(
        self,
        name: str,
        origin: Origin,
        found: list[File],
        columns: Callable[[Load | None], Columns],
    ) -> Iterator[tuple[Load, pa.Table]]:
        if is_postgres(origin.path):
            return self.arrivals.from_table(name, origin, columns, self.guard.key or b"")
        return self.arrivals.from_files(name, found, origin, columns)

    def _columns(self, is_reread: bool = False, is_accepted: bool = False) -> Columns:
        """An old file may lack the columns of a changed role, and an accepted one any detail."""
        details = ("entity", "number", "category", "kept") if is_accepted else ()
        optional = [field.name for field in self.layout.of_kinds(*OUTCOME, *details)]
        if is_reread or is_accepted:
            optional += self.ledger.changed_columns
        columns = self.layout.columns(optional)
        columns.optional = {*columns.optional, *(self._joined.names if self._joined else ())}
        return columns

    def _report_chunks(self, feed: LabelFeed, layout: Layout) -> Iterator[tuple[Load, pa.Table]]:
        paths, is_folder = self._find(feed)
        is_missing = not (paths or is_folder or glob.has_magic(feed.path) or is_postgres(feed.path))
        if is_missing and feed.lists_every_fraud and feed.title not in self.ledger.sources:
            raise FraudhouseError(
                f"Nothing is at {feed.path}, the `path` of the label feed {feed.title}."
                " Correct it, or make that folder."
            )
        columns = layout.columns(optional=REMARKS)
        key_columns = ",".join(sorted(key_fields(feed, self.settings)))
        for load, chunk in self._arriving(feed.title, feed, paths, lambda _: columns):
            load.key_columns, load.precedence = key_columns, PRECEDENCE[feed.kind]
            yield load, chunk

    def _convert(
        self, layout: Layout, chunks: Iterator[tuple[Load, pa.Table]]
    ) -> Iterator[pa.RecordBatch]:
        for batch in read_ahead(gather(_with_row_ids(load, chunk) for load, chunk in chunks)):
            if self._joined and not layout.is_feed:
                batch = self._joined.add_to(batch)
            yield from self._convert_batch(layout, batch)
        for load in list(self.arrivals.loads.values()):
            broken, rows = self._broken[load.load_id], self.rows_read[load.load_id]
            # One broken row is let through in any file that has others: it may be its totals.
            if broken > max(1, MOST_BROKEN_SHARE * rows) or 0 < broken == rows:
                self._refuse_as_broken(load)
        for line in self._withheld[layout.source].notices(layout):
            say(line)

    def _convert_batch(self, layout: Layout, batch: pa.Table) -> Iterator[pa.RecordBatch]:
        row_ids = batch[LINE].combine_chunks()
        load_ids = pc.divide(row_ids, LINES_PER_LOAD).cast(pa.int32())
        numbers = load_ids.unique().to_pylist()
        loads = list(filter(None, map(self.arrivals.loads.get, numbers)))
        try:
            conversion = Conversion(batch, layout, self.guard, self._withheld[layout.source])
            columns = safe_columns(conversion) | {"row_id": row_ids, "load_id": load_ids}
        except FraudhouseError as error:
            if len(numbers) > 1:  # Each file is tried alone, to find the one that is at fault.
                for number in numbers:
                    yield from self._convert_batch(layout, batch.filter(pc.equal(load_ids, number)))
            elif loads:
                place = loads[0].path
                if isinstance(error, RefusedValue):
                    place += f", line {row_ids[error.row].as_py() % LINES_PER_LOAD}"
                self.arrivals.refuse(loads[0], FraudhouseError(f"Cannot load {place}: {error}"))
            return
        self._protected |= conversion.protected
        for load in loads:
            load.currency_sign = conversion.currency_sign or load.currency_sign
            load.absent_columns = ",".join(["", *(field.name for field in conversion.absent), ""])
        if not layout.is_feed:
            columns["row_hash"] = row_hashes(layout, columns)
            self.memory.currency_sign = self.memory.currency_sign or conversion.currency_sign
        elif not layout.of_kinds("label"):
            columns["is_fraud"] = pa.repeat(True, len(batch))
        self._count(columns)
        yield in_schema(columns, self.report_schema if layout.is_feed else self.transaction_schema)

    def _count(self, columns: dict[str, pa.Array]) -> None:
        self.rows_read.update(_counts(columns["load_id"]))
        is_broken = pc.equal(columns["fault"], BROKEN)
        loads, row_ids, problems = (
            columns[n].filter(is_broken) for n in ("load_id", "row_id", "problem")
        )
        for load_id, count in _counts(loads).items():
            first = pc.index(loads, load_id).as_py()
            line = row_ids[first].as_py() % LINES_PER_LOAD
            self._first_fault.setdefault(load_id, f"On line {line}, {problems[first]}")
            self._broken[load_id] += count
            is_hopeless = self._broken[load_id] > max(_HOPELESS_ROWS, self.rows_read[load_id] / 2)
            if is_hopeless and load_id in self.arrivals.loads:
                self._refuse_as_broken(self.arrivals.loads[load_id])

    def _refuse_as_broken(self, load: Load) -> None:
        broken, rows = self._broken[load.load_id], self.rows_read[load.load_id]
        if not load.is_accepted:
            error = FraudhouseError(
                f"Cannot load {load.path}: {broken:,} of the {rows:,} rows read are broken, and the"
                f" limit is {MOST_BROKEN_SHARE:.0%}. {self._first_fault[load.load_id]}."
                " Correct the file or the settings."
            )
            self.arrivals.refuse(load, error)

    def _require_transactions(self) -> None:
        if TRANSACTIONS in self.ledger.sources or any(map(self.rows_read.get, self.arrivals.loads)):
            return
        source = self.settings.transactions
        if self.arrivals.waiting:
            raise FraudhouseError(self.arrivals.waiting[0])
        has_files = any(load.source == TRANSACTIONS for load in self.arrivals.loads.values())
        if self.ledger.is_withdrawing or not (self.ledger.is_new or has_files):
            raise FraudhouseError(
                "No transaction would be left. Put the corrected file in place first, or pass"
                " --allow-reload to read the same one with corrected settings."
            )
        if is_postgres(source.path):
            raise FraudhouseError(
                f"{source.table or 'The query'} at {source.path} has no rows. Correct"
                " `transactions`, or build once it has some."
            )
        if has_files:
            raise FraudhouseError(
                f"{source.path or source.model} is empty: it has a header, but no transactions."
            )
        raise FraudhouseError(
            f"No file is at {source.path}. Put one there, or correct `transactions.path`."
            if source.path
            else "Set `transactions.path` or `transactions.model` under `vars: fraudhouse:`."
        )


def _with_row_ids(load: Load, chunk: pa.Table) -> pa.Table:
    row_ids = pc.add(chunk[LINE], pa.scalar(load.load_id * LINES_PER_LOAD, pa.int64()))
    return chunk.set_column(chunk.schema.get_field_index(LINE), LINE, row_ids)


def _counts(load_ids: pa.Array) -> dict[int, int]:
    values, counts = pc.value_counts(load_ids).flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))
