"""One build's engine, with all that the two stores have gained since that build."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from fraudhouse.labels.served import page_verdict, posted_label
from fraudhouse.load.requests import RequestReader
from fraudhouse.load.served import attempted_status
from fraudhouse.online.engine import Engine
from fraudhouse.online.hand_over import HandOver
from fraudhouse.online.labels import Label
from fraudhouse.online.payments import stored_schema
from fraudhouse.serve.now import Now
from fraudhouse.stores import Decision, Outcome, PostedLabel, ReviewStore, ServeStore, Verdict

_ENTRIES_AT_ONCE = 5_000


class Present:
    """The stores are its memory, so a restart, a new build and a second server are one case."""

    def __init__(self, folder: Path, project_dir: Path) -> None:
        self.store, self._reviews = ServeStore(folder), ReviewStore(folder)
        self.build = HandOver.read(folder, project_dir)
        self.reader = RequestReader(self.build.settings, project_dir, self.build.memory)
        self.now = Now(self.build.now_second)
        #: Set when the engine holds something that it cannot take back. A new one must follow.
        self.is_spoilt = False

        since, self._position = self.build.served_position, self.store.position()
        labels = self.store.read(PostedLabel, since, self._position)
        self.engine = Engine(self.build, self._served(since), list(self._early(labels)))
        self._note_reports([*self.store.read(Outcome, since, self._position), *labels])
        self._review_position = self.build.review_position
        self._follow_verdicts()

    def catch_up(self) -> int:
        """Takes in what others have written. Returns how many payments that was."""
        taken = self._follow_store(self.store.position())
        self._follow_verdicts()
        return taken

    def record(self, entries: Sequence[Decision | Outcome | PostedLabel]) -> list[Decision]:
        """Commits decisions that the engine has counted, and reports that it has not."""
        standing = self.store.record(entries)
        if written := [entry.position for entry in entries if entry.position]:
            self._follow_store(written[0] - 1)
            self._position = written[-1]
        for first, own in zip(
            standing, (e for e in entries if isinstance(e, Decision)), strict=True
        ):
            self.now.note(first.payment["occurred_second"])
            # Another server was quicker, and may have seen the payment otherwise.
            self.is_spoilt |= (first.payment, first.answered) != (own.payment, own.answered)
        self._note_reports([entry for entry in entries if not isinstance(entry, Decision)])
        return standing

    def _note_reports(self, reports: Sequence[Outcome | PostedLabel]) -> None:
        for report in reports:
            if isinstance(report, Outcome):
                self.engine.set_status(report.transaction_id, report.status)
            elif (second := self.engine.second_of(report.transaction_id)) is not None:
                self.engine.add_label(Label(*posted_label(report, second)))

    def _served(self, since: int) -> pa.Table:
        schema = stored_schema(self.build.settings)
        parts = [schema.empty_table()]
        for payments in self._payments(since, self._position):
            parts.append(pa.Table.from_pylist(payments, schema))
        return pa.concat_tables(parts)

    def _payments(self, since: int, until: int) -> Iterator[list[dict]]:
        while decisions := self.store.read(Decision, since, until, _ENTRIES_AT_ONCE):
            since = decisions[-1].position
            for decision in decisions:
                self.now.note(decision.payment["occurred_second"])
            yield [each.payment | {"status": attempted_status(each)} for each in decisions]

    def _early(self, labels: list[PostedLabel]) -> Iterator[Label]:
        """An engine keeps an old served payment only if it is told of its label at the start."""
        decisions = self.store.decisions_for([label.transaction_id for label in labels])
        for label in labels:
            if decision := decisions.get(label.transaction_id):
                yield Label(*posted_label(label, decision.payment["occurred_second"]))

    def _follow_store(self, until: int) -> int:
        since, taken = self._position, 0
        if until <= since:
            return taken
        for payments in self._payments(since, until):
            self.engine.remember(payments)
            taken += len(payments)
        self._note_reports(
            [*self.store.read(Outcome, since, until), *self.store.read(PostedLabel, since, until)]
        )
        self._position = until
        return taken

    def _follow_verdicts(self) -> None:
        since, until = self._review_position, self._reviews.position()
        if until <= since:
            return
        for verdict in self._reviews.read(Verdict, since, until):
            if (second := self.engine.second_of(verdict.transaction_id)) is not None:
                self.engine.add_label(Label(*page_verdict(verdict, second, self.now.second)))
        self._review_position = until
