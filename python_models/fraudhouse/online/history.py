"""The recent past in memory. It gives a payment the features and the graph that a build would."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.features.phrases import Feature
from fraudhouse.online.features import Features
from fraudhouse.online.labels import (
    Label,
    Reports,
    as_reports,
    changes_in,
    confirmations,
    note_label_seconds,
    seen_by_features,
)
from fraudhouse.online.neighbours import Neighbours
from fraudhouse.online.past import IS_LOADED, Past
from fraudhouse.online.payments import Payment, Payments
from fraudhouse.settings import Settings
from fraudhouse.settings.sources import DAY


class History:
    """It has no "now": every question is asked as of a payment's own second."""

    def __init__(
        self,
        read_past: Callable[[], Past],
        settings: Settings,
        features: Sequence[Feature],
        basis: Mapping[str, Any],
    ) -> None:
        release_memory()
        past = read_past()
        self._settings, stored = settings, past.payments
        self.payments = payments = Payments(stored, settings, [each.term for each in features])
        seconds = payments.first["occurred_second"].to_numpy()
        numbers = pc.index_in(past.labels["transaction_id"], stored["transaction_id"])
        self._reports = Reports(as_reports(past.labels, numbers), past.coverage)
        is_unseen = ~stored[IS_LOADED].to_numpy()
        for unseen in np.flatnonzero(is_unseen & self._reports.vouch_for(seconds)).tolist():
            self._note_status(unseen)
        for label in past.posted:
            if (number := payments.number_of(label.transaction_id)) is not None:
                self._reports.add(number, label)

        # What was read is far larger than what is kept of it, and the engine before still runs.
        del past, stored, numbers
        release_memory()

        reports = self._reports.of_all()
        is_attempt = pc.not_equal(payments.first["status"], "refund").to_numpy()
        reports = reports[is_attempt[reports["payment"]]]
        changes = changes_in(seen_by_features(reports) if settings.uses_labels else reports[:0])
        self.features = Features(features, payments, changes)
        release_memory()
        self.neighbours = Neighbours(payments, basis, settings)
        note_label_seconds(self.neighbours.label_seconds, [], changes)
        release_memory()
        #: By card, the second of the verdict on each of its confirmed frauds.
        self._confirmed: dict[int, dict[int, int]] = defaultdict(dict)
        self._confirm(confirmations(reports))

    def add(self, given: Sequence[Payment]) -> list[int]:
        """The number of each payment. One whose id is known is not added again."""
        payments, numbers, start = self.payments, [], len(self.payments)
        for payment, row in zip(given, payments.rows_of(given), strict=True):
            number = payments.number_of(payment["transaction_id"])
            numbers.append(
                payments.add(payment["transaction_id"], row) if number is None else number
            )
        if new := range(start, len(payments)):
            rows = list(map(payments.row, new))
            self.features.add(new, rows)
            self.neighbours.add(new, rows)
            for number in new:
                if self._note_status(number):
                    self._relabel(number)
        return numbers

    def set_status(self, number: int, status: str) -> None:
        payments = self.payments
        if status != payments.value("status", number):
            self.features.remove(number, payments.row(number))
            self.features.add([number], [payments.with_status(number, status)])
            self._note_status(number)
            self._relabel(number)

    def add_label(self, number: int, label: Label) -> None:
        self._reports.add(number, label)
        self._relabel(number)

    def standings(self, number: int) -> list[tuple[bool, int]]:
        """Whether a payment stood as fraud, and from which second, with verdicts counted in."""
        return changes_in(self._reports.of(number))[["is_fraud", "known_second"]].tolist()

    def confirmed_fraud_before(self, number: int) -> str | None:
        """The card's confirmed fraud that makes a payment alert, as in `fh_new_scores`."""
        payments, length = self.payments, self._settings.verdict_alert_days * DAY
        if not (length and (confirmed := self._confirmed.get(self._card_of(number)))):
            return None
        second = payments.value("occurred_second", number)
        found = [
            (-payments.value("occurred_second", fraud), payments.id_of(fraud))
            for fraud, known_second in confirmed.items()
            if payments.value("occurred_second", fraud) < second <= known_second + length
        ]
        return min(found)[1] if found else None

    def _note_status(self, number: int) -> bool:
        second = self.payments.value("occurred_second", number)
        status = self.payments.value("status", number)
        return self._reports.note_status(number, second, status)

    def _relabel(self, number: int) -> None:
        row, reports = self.payments.row(number), self._reports.of(number)
        if self.payments.value("status", number) == "refund":
            reports = reports[:0]
        if self._settings.uses_labels:
            self.features.relabel(number, row, changes := changes_in(seen_by_features(reports)))
            note_label_seconds(self.neighbours.label_seconds, [number], changes)
        self._confirmed.get(self._card_of(number), {}).pop(number, None)
        if reports["is_verdict"].any():
            self._confirm(confirmations(reports))

    def _confirm(self, known_seconds: Mapping[int, int]) -> None:
        for number, second in known_seconds.items():
            if (card := self._card_of(number)) is not None:
                self._confirmed[card][number] = second

    def _card_of(self, number: int) -> Any:
        has_cards = "card" in self._settings.entities
        return self.payments.value("card_key", number) if has_cards else None


def release_memory() -> None:
    """Hands what is free back to the system: from Arrow's own heap, and from numpy's."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
