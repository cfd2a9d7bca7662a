"""One build's engine, with all that the two stores have gained since that build."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from fraudhouse.labels.served import page_verdict, posted_label
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.requests import RequestReader
from fraudhouse.online.engine import Engine
from fraudhouse.online.hand_over import HandOver
from fraudhouse.online.labels import Label
from fraudhouse.online.payments import stored_schema
from fraudhouse.serve.now import Now
from fraudhouse.serve.replay import late_outcomes, served_payments
from fraudhouse.stores import Decision, Outcome, PostedLabel, ReviewStore, ServeStore, Verdict

_PAYMENTS_AT_ONCE = 1_000
_ANY_BETWEEN = " union all ".join(
    f"select 1 from {kind.table} where position > ?1 and position < ?2" for kind in ServeStore.kinds
)


class Present:
    """The stores are its memory, so a restart, a new build and a second server are one case."""

    def __init__(self, folder: Path, project_dir: Path) -> None:
        self.store, self._reviews = ServeStore(folder), ReviewStore(folder)
        self.build = HandOver.read(folder, project_dir)
        self.reader = RequestReader(self.build.settings, project_dir, self.build.memory)
        self._forgotten = Forgotten(project_dir)
        self.now = Now(self.build.now_second)
        #: Set when the engine holds something that it cannot take back. A new one must follow.
        self.is_spoilt = False

        since, self._position = self.build.served_position, self.store.position()
        labels = self.store.read(PostedLabel, since, self._position)
        self.engine = Engine(
            self.build, self._served(since, self._position), list(self._early(labels))
        )
        self._note_late_reports(since, self._position)
        self._review_position = self.build.review_position
        self._follow_verdicts()

    def catch_up(self) -> int:
        """Takes in what others have written. Returns how many payments that was."""
        taken = self._follow_store(self.store.position())
        self._follow_verdicts()
        return taken

    def record(self, entries: Sequence[Decision | Outcome | PostedLabel]) -> list[Decision]:
        """Commits decisions that the engine has counted, and reports that it has not."""
        self._forgotten.refresh()
        # A payment that a build would leave out as forgotten is answered, but not written.
        stored = [e for e in entries if not self._forgotten.holds(getattr(e, "payment", vars(e)))]
        firsts = {each.transaction_id: each for each in self.store.record(stored)}
        standing = [firsts.get(e.transaction_id, e) for e in entries if isinstance(e, Decision)]
        if written := [entry.position for entry in entries if entry.position]:
            if self.store.query(_ANY_BETWEEN, self._position, written[0]):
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

    def _served(self, since: int, until: int) -> pa.Table:
        payments = served_payments(self.store, since, until, stored_schema(self.build.settings))
        for part in payments["occurred_second"].chunks:
            for second in part.to_pylist():
                self.now.note(second)
        return payments

    def _early(self, labels: list[PostedLabel]) -> Iterator[Label]:
        """An engine keeps an old served payment only if it is told of its label at the start."""
        decisions = self.store.decisions_for([label.transaction_id for label in labels])
        for label in labels:
            if decision := decisions.get(label.transaction_id):
                yield Label(*posted_label(label, decision.payment["occurred_second"]))

    def _follow_store(self, until: int) -> int:
        since = self._position
        if until <= since:
            return 0
        payments = self._served(since, until)
        for part in payments.to_batches(_PAYMENTS_AT_ONCE):
            self.engine.remember(part.to_pylist())
        self._note_late_reports(since, until)
        self._position = until
        return len(payments)

    def _note_late_reports(self, since: int, until: int) -> None:
        for transaction_id, status in late_outcomes(self.store, since, until):
            self.engine.set_status(transaction_id, status)
        self._note_reports(self.store.read(PostedLabel, since, until))

    def _follow_verdicts(self) -> None:
        since, until = self._review_position, self._reviews.position()
        if until <= since:
            return
        for verdict in self._reviews.read(Verdict, since, until):
            if (second := self.engine.second_of(verdict.transaction_id)) is not None:
                self.engine.add_label(Label(*page_verdict(verdict, second, self.now.second)))
        self._review_position = until
