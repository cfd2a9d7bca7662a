"""The servers' stores as sources. Their rows are typed and free of secrets already."""

import json
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from fraudhouse.load.batches import in_schema, row_hashes
from fraudhouse.load.layouts import Layout
from fraudhouse.load.ledger import LINES_PER_LOAD, Ledger, Load
from fraudhouse.stores import (
    Decision,
    Outcome,
    PostedLabel,
    ReviewStore,
    ServeStore,
    StoreError,
    Verdict,
)
from fraudhouse.stores.journal import Entry, Journal

#: The sources' names in the tables: payments with their outcomes, posted labels, and verdicts.
SERVED, POSTED, REVIEW = "served", "posted", "review"
#: Stands as the fault of a line that is no payment, but the outcome of one that is stored.
OUTCOME = "outcome"
#: A posted label ranks as a fraud report does.
PRECEDENCE = {"verdicts": 200, "fraud_reports": 300, "chargebacks": 400}
_BATCH_ROWS = 20_000
_ANSWER = [
    *("decision", "is_shadow", "caller", "run_id", "model_version", "fraud_probability"),
    *("risk", "is_over_threshold", "anomaly_score", "graph_score"),
]
_LOST = {
    SERVED: "The payments, outcomes and labels that it took since the previous build",
    REVIEW: "Its list entries, and the verdicts that it took since the previous build,",
}

E = TypeVar("E", bound=Entry)
Line = dict[str, Any]


def attempted_status(decision: Decision, outcome: Outcome | None = None) -> str:
    """What later payments see of a served one. The last word of its caller stands."""
    answered = "declined" if decision.answered == "decline" else "approved"
    return outcome.status if outcome else decision.payment.get("status") or answered


class Served:
    """What the stores have gained since the last committed build, up to one moment."""

    def __init__(self, folder: Path, ledger: Ledger, loads: dict[int, Load]) -> None:
        """Each load is entered in `loads`."""
        self.ledger, self.loads = ledger, loads
        self.serve, self.review = ServeStore(folder), ReviewStore(folder)
        self._spans: dict[str, tuple[int, int]] = {}
        self._payments_load: Load | None = None

    def begin(self) -> None:
        """Comes before the files are read, so that what a file says of a payment is later."""
        # In this order, a verdict never comes before the payment that it is about.
        for source, store in ((REVIEW, self.review), (SERVED, self.serve)):
            self._find_span(source, store)
        self._payments_load = self._enter_span(SERVED, self.serve)

    def transactions(
        self, layout: Layout, schema: pa.Schema, secrets: Collection[str]
    ) -> Iterator[pa.RecordBatch]:
        """The server may have read them under the settings, or with the `secrets`, of before."""
        secret = [
            field.name
            for field in layout.of_kinds("entity", "number", "score", "category", "kept")
            if any(column in secrets for column in field.columns)
        ]
        repointed = [
            field.name
            for field in layout.of_kinds("number", "category")
            if self.ledger.changed_columns.get(field.name) == "repointed"
        ]
        has_secrets = False
        for columns in self._batches(self._payments_load, self._payments, schema):
            for name in (*secret, *repointed):
                values = columns[name]
                has_secrets |= name in secret and values.null_count < len(values)
                columns[name] = pa.nulls(len(values), values.type)
            yield in_schema(columns | {"row_hash": row_hashes(layout, columns)}, schema)
        if has_secrets:
            self.serve.erase(secret)

    def reports(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for source, store, read, kind in (
            (POSTED, self.serve, self._labels, "fraud_reports"),
            (REVIEW, self.review, self._verdicts, "verdicts"),
        ):
            if load := self._enter_span(source, store):
                load.key_columns, load.precedence = "transaction_id", PRECEDENCE[kind]
            for columns in self._batches(load, read, schema):
                yield in_schema(columns, schema)

    def _find_span(self, source: str, store: Journal) -> None:
        since = self.ledger.store_position(source)
        try:
            until = store.position()
            if since and not store.holds(since):
                self._note_loss(source, store, since)
            elif isinstance(store, ServeStore) and store.released() != since:
                store.release(since)
            if source == SERVED and until > since and self.serve.read(PostedLabel, since, until, 1):
                self._spans[POSTED] = since, until
        except StoreError as error:
            self._enter(source, store, "unreadable").held_reason = str(error)
            return
        if until > since:
            self._spans[source] = since, until

    def _note_loss(self, source: str, store: Journal, since: int) -> None:
        if self.ledger.has_seen(f"{source} lost {since}"):
            return
        loss = (
            f"{store.path.name} was deleted, or restored from an older copy. {_LOST[source]} may be"
            " lost. All that builds had loaded is kept."
        )
        if isinstance(store, ServeStore) and store.released() > since:
            loss = (
                f"This warehouse is older than all that {store.path.name} still holds, so some"
                " served payments and posted labels are in neither. Send them as files, or restore"
                " a later backup."
            )
        self._enter(source, store, f"lost {since}").loss = loss

    def _enter(self, source: str, store: Journal, content: str) -> Load:
        load = self.ledger.enter_store(source, store.path.name, content)
        self.loads[load.load_id] = load
        return load

    def _enter_span(self, source: str, store: Journal) -> Load | None:
        if source not in self._spans:
            return None
        since, until = self._spans[source]
        load = self._enter(source, store, f"{since} to {until}")
        load.store_position = until
        return load

    def _batches(
        self, load: Load | None, read: Callable[[int, int], Iterator[list[Line]]], schema: pa.Schema
    ) -> Iterator[dict[str, pa.Array]]:
        """A store that fails halfway fails the build, which then loses nothing."""
        if load is None:
            return
        given = schema.set(schema.get_field_index("amount"), pa.field("amount", pa.float64()))
        row_id = load.load_id * LINES_PER_LOAD + 1
        for lines in filter(None, read(*self._spans[load.source])):
            # A payment that was served under earlier settings may lack a column, or have one more.
            rows = pa.RecordBatch.from_pylist(lines, given)
            yield dict(zip(rows.schema.names, rows.columns, strict=True)) | {
                "load_id": pa.repeat(load.load_id, len(rows)),
                "row_id": pa.array(range(row_id, row_id + len(rows))),
            }
            row_id += len(rows)

    def _payments(self, since: int, until: int) -> Iterator[list[Line]]:
        for decisions in _pages(self.serve, Decision, since, until):
            ids = [decision.transaction_id for decision in decisions]
            outcomes = self.serve.outcomes_for(ids, until)
            yield [_payment(each, outcomes.get(each.transaction_id)) for each in decisions]
        for page in _pages(self.serve, Outcome, since, until):
            taken = self.serve.decided_among([each.transaction_id for each in page], since, until)
            yield [
                {"transaction_id": each.transaction_id, "status": each.status, "fault": OUTCOME}
                for each in page
                if each.transaction_id not in taken
            ]

    def _labels(self, since: int, until: int) -> Iterator[list[Line]]:
        for labels in _pages(self.serve, PostedLabel, since, until):
            yield [
                _report(POSTED, each, is_fraud=each.is_fraud, reported_second=each.reported_second)
                for each in labels
            ]

    def _verdicts(self, since: int, until: int) -> Iterator[list[Line]]:
        for verdicts in _pages(self.review, Verdict, since, until):
            yield [
                _report(
                    *(REVIEW, each),
                    is_fraud=each.is_fraud,
                    outcome_text=each.verdict,
                    reviewer=each.reviewer,
                    note=each.note or None,
                    reported_second=each.recorded_second,
                )
                for each in verdicts
            ]


def _pages(store: Journal, kind: type[E], since: int, until: int) -> Iterator[list[E]]:
    """Each is a short read of its own, as a long one would let the writer's log grow."""
    while page := store.read(kind, since, until, _BATCH_ROWS):
        yield page
        since = page[-1].position


def _payment(decision: Decision, outcome: Outcome | None) -> Line:
    status = attempted_status(decision, outcome)
    is_news = outcome and status != attempted_status(decision)
    answer = {name: getattr(decision, name) for name in _ANSWER}
    entry = _entry(
        decision,
        status_arrival=outcome.position if outcome and is_news else None,
        rules=json.dumps(decision.rules, ensure_ascii=False),
        reasons=json.dumps(decision.reasons, ensure_ascii=False),
        **answer,
    )
    return decision.payment | {"status": status, "entry": entry}


def _report(source: str, entry: PostedLabel | Verdict, **values: Any) -> Line:
    return values | {
        "transaction_id": entry.transaction_id,
        "row_key": f"{source} {entry.position}",
        "is_unknown": False,
        "entry": _entry(entry),
    }


def _entry(entry: Entry, **more: Any) -> str:
    """One column of JSON, which costs the lines of files nothing. SQL reads a list of one."""
    return json.dumps({"of": [{"arrival": entry.position, **more}]})
