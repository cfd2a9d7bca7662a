"""What `fraudhouse serve` decided, and the outcomes and labels that were posted to it."""

import sqlite3
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fraudhouse.stores.journal import END, Entry, Journal, to_json

Action = Literal["approve", "review", "decline"]
#: For how long an entry stays after it was written, although a build has loaded it.
KEPT_DAYS = 7


@dataclass(kw_only=True)
class Decision(Entry):
    table = "decisions"
    transaction_id: str
    #: The typed row, by the names of the stored columns, as `RequestReader` gives it.
    payment: dict[str, Any]
    #: What the model and the rules decided. In shadow mode the answer was `approve` all the same.
    decision: Action
    is_shadow: bool = False
    #: The build whose history and model gave the answer.
    run_id: int | None = None
    model_version: int | None = None
    fraud_probability: float | None = None
    risk: float | None = None
    is_over_threshold: bool = False
    anomaly_score: float | None = None
    graph_score: float | None = None
    #: The names of the rules that matched.
    rules: list[str] = field(default_factory=list)
    #: As they were answered, the weightiest first.
    reasons: list[Any] = field(default_factory=list)
    #: The name of the caller's token.
    caller: str | None = None

    @property
    def answered(self) -> Action:
        return "approve" if self.is_shadow else self.decision


@dataclass(kw_only=True)
class Outcome(Entry):
    table = "outcomes"
    transaction_id: str
    status: Literal["approved", "declined"]
    caller: str | None = None


@dataclass(kw_only=True)
class PostedLabel(Entry):
    table = "labels"
    transaction_id: str
    is_fraud: bool
    #: When it became known, on the transactions' clock.
    reported_second: int
    caller: str | None = None


class ServeStore(Journal):
    file_name = "serve.sqlite"
    kinds = (Decision, Outcome, PostedLabel)
    more_schema = (
        "unique index if not exists by_id on decisions (transaction_id)",
        "index if not exists outcomes_by_id on outcomes (transaction_id)",
        "index if not exists for_review on decisions (position) where decision = 'review'",
        "table if not exists loaded (position integer primary key)",
    )

    def record(self, entries: Sequence[Decision | Outcome | PostedLabel]) -> list[Decision]:
        """Writes a batch in one commit, and returns the decision that stands for each one given.

        That is the very object if its id is new, and else the first decision for that id.
        """
        decisions = [entry for entry in entries if isinstance(entry, Decision)]
        with self._writing() as connection:
            first = self.decisions_for([decision.transaction_id for decision in decisions])
            new: list[Entry] = []
            for entry in entries:
                if isinstance(entry, Decision):
                    if entry.transaction_id in first:
                        continue
                    first[entry.transaction_id] = entry
                new.append(entry)
            self._insert(connection, new)
            self._drop_old(connection, 2 * len(new))
        return [first[decision.transaction_id] for decision in decisions]

    def decisions_for(self, transaction_ids: Sequence[str]) -> dict[str, Decision]:
        return {each.transaction_id: each for each in self._about(Decision, transaction_ids)}

    def outcomes_for(self, transaction_ids: Sequence[str], until: int = END) -> dict[str, Outcome]:
        """The latest of each."""
        outcomes = self._about(Outcome, transaction_ids)
        return {each.transaction_id: each for each in outcomes if each.position <= until}

    def decided_among(self, transaction_ids: Sequence[str], since: int, until: int) -> set[str]:
        found = self.query(
            "select transaction_id from decisions indexed by by_id where position > ?"
            " and position <= ? and transaction_id in (select value from json_each(?))",
            *(since, until, to_json(list(transaction_ids))),
        )
        return {transaction_id for (transaction_id,) in found}

    def for_review(self, since: int = 0, until: int = END, limit: int = -1) -> list[Decision]:
        """The `review` decisions, oldest first, at a cost that the others do not add to."""
        where = "decision = 'review' and position > ? and position <= ? order by position limit ?"
        return self._select(Decision, where, since, until, limit)

    def decisions_with(self, column: str, value: str, since: int = 0) -> list[Decision]:
        """Those whose payment has this value in a stored column. It reads all after `since`."""
        where = "position > ? and json_extract(payment, ?) = ? order by position"
        return self._select(Decision, where, since, f"$.{column}", value)

    def release(self, position: int) -> None:
        """A build says that the warehouse has committed everything up to `position`."""
        with self._writing() as connection:
            connection.execute("delete from loaded")
            connection.execute("insert into loaded values (?)", [position])

    def released(self) -> int:
        """Entries before this position may have been dropped."""
        return max((each for (each,) in self.query("select position from loaded")), default=0)

    def erase(self, columns: Collection[str]) -> None:
        """For stored columns that turn out to hold secrets, which a reason may quote too."""
        if not self.position():
            return
        paths = [f"$.{column}" for column in columns]
        with self._writing() as connection:
            without = f"json_remove(payment{', ?' * len(paths)})"
            connection.execute(f"update decisions set payment = {without}, reasons = '[]'", paths)
        self.query("pragma wal_checkpoint(truncate)")

    def _drop_old(self, connection: sqlite3.Connection, most: int) -> None:
        """Each write clears a little more than it adds, so that none has to wait for long."""
        before = min(self.released(), time.time_ns() // 1000 - KEPT_DAYS * 86_400 * 10**6)
        for table in (kind.table for kind in self.kinds) if before > 0 else ():
            oldest = f"select position from {table} where position < ? order by position limit ?"
            connection.execute(f"delete from {table} where position in ({oldest})", [before, most])
