"""What is known of each recent payment, and since when, as `fh_feature_labels` tells it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fraudhouse.graph.rows import NEVER
from fraudhouse.online.timeline import differs

HOUR = 3600
#: The precedence of "genuine, as nobody has reported it".
_SILENCE = 0


class Label(NamedTuple):
    """A row of `fh_active_label_events`. It may become known after the latest payment."""

    transaction_id: str
    #: None takes back every verdict so far.
    is_fraud: bool | None
    known_second: int
    precedence: int
    is_verdict: bool = False


class Report(NamedTuple):
    """A label, with its payment's number in place of the id."""

    payment: int
    is_fraud: bool
    known_second: int
    precedence: int
    is_verdict: bool


LABELS_SCHEMA = pa.schema(
    zip(Label._fields, [pa.string(), pa.bool_(), pa.int64(), pa.int32(), pa.bool_()], strict=True)
)
REPORT = np.dtype(list(zip(Report._fields, ["i4", "?", "i8", "i4", "?"], strict=True)))
#: A row of `fh_label_changes`, without the payment's own columns.
CHANGE = np.dtype(
    [
        ("payment", "i4"),
        ("known_second", "i8"),
        ("is_fraud", "?"),
        ("fraud_step", "i1"),
        ("label_step", "i1"),
    ]
)
CHANGE_TYPES = {"is_fraud": pa.bool_(), "fraud_step": pa.int32(), "label_step": pa.int32()}


class Reports:
    """The labels of each payment. Of two with one rank and second, the later to come stands."""

    def __init__(self, first: np.ndarray, coverage: Mapping[int, int]) -> None:
        """`coverage` has, for each hour that a feed vouches for, the second from which it does."""
        self._first = first[np.argsort(first["payment"], kind="stable")]
        self._payments = np.ascontiguousarray(self._first["payment"])
        #: All the labels of each payment that has had news.
        self._changed: dict[int, list[Report]] = {}
        self._coverage = coverage

    def add(self, payment: int, label: Label) -> None:
        if label.is_fraud is None:
            self._changed[payment] = [each for each in self._listed(payment) if not each.is_verdict]
        else:
            new = Report(payment, label.is_fraud, *label[2:])
            others = [each for each in self._listed(payment) if each[2:] != new[2:]]
            self._changed[payment] = [*others, new]

    def note_status(self, payment: int, second: int, status: str) -> bool:
        """Silence vouches only for an approved payment. Returns whether it has any label."""
        known_second = self._coverage.get(second // HOUR) if status == "approved" else None
        before = self._listed(payment)
        reports = [each for each in before if each.precedence != _SILENCE]
        if known_second is not None:
            reports.append(Report(payment, False, known_second, _SILENCE, False))
        if reports != before:
            self._changed[payment] = reports
        return bool(reports)

    def vouch_for(self, seconds: np.ndarray) -> np.ndarray:
        return np.isin(seconds // HOUR, list(self._coverage))

    def of(self, payment: int) -> np.ndarray:
        return np.array(self._listed(payment), REPORT)

    def of_all(self) -> np.ndarray:
        changed = [report for reports in self._changed.values() for report in reports]
        unchanged = self._first[~np.isin(self._payments, list(self._changed))]
        return np.concatenate([unchanged, np.array(changed, REPORT)])

    def _listed(self, payment: int) -> list[Report]:
        if payment in self._changed:
            return self._changed[payment]
        start, end = (bisect_left(self._payments.data, each) for each in (payment, payment + 1))
        return list(map(Report._make, self._first[start:end].tolist()))


def as_reports(labels: pa.Table, payments: pa.Array) -> np.ndarray:
    """`payments` has the number of each label's payment, or null where that is not at hand."""
    numbered = labels.append_column("payment", payments).drop_null()
    reports = np.empty(len(numbered), REPORT)
    for name in Report._fields:
        reports[name] = numbered[name].to_numpy()
    return reports


def seen_by_features(reports: np.ndarray) -> np.ndarray:
    """All but verdicts of fraud, for the reason that `fh_feature_labels` gives."""
    return reports[~(reports["is_verdict"] & reports["is_fraud"])]


def changes_in(reports: np.ndarray) -> np.ndarray:
    """By payment and then time."""
    ranked = reports[_by_standing(reports)]
    by_time = np.lexsort((ranked["known_second"], ranked["payment"]))
    payment, second = ranked["payment"][by_time], ranked["known_second"][by_time]
    is_fraud = ranked["is_fraud"][np.maximum.accumulate(by_time)]
    is_last = differs(payment[::-1])[::-1] | differs(second[::-1])[::-1]
    payment, second, is_fraud = payment[is_last], second[is_last], is_fraud[is_last]
    is_first = differs(payment)
    changes = np.empty(len(payment), CHANGE)
    changes["payment"], changes["known_second"], changes["is_fraud"] = payment, second, is_fraud
    changes["fraud_step"] = np.where(is_first | is_fraud, is_fraud, -1)
    changes["label_step"] = is_first
    return changes[is_first | differs(is_fraud)]


def note_label_seconds(
    label_seconds: np.ndarray, payments: Sequence[int], changes: np.ndarray
) -> None:
    """Writes the payments' rows of `Graph.label_seconds`."""
    label_seconds[payments] = NEVER
    kinds = [~changes["is_fraud"], changes["is_fraud"], changes["fraud_step"] < 0]
    for column, chosen in enumerate(changes[kind] for kind in kinds):
        earliest = chosen[differs(chosen["payment"])]
        label_seconds[earliest["payment"], column] = earliest["known_second"]


def confirmations(reports: np.ndarray) -> dict[int, int]:
    """The payments of `fh_confirmed_frauds`, each with the second of its latest verdict."""
    judged = reports[np.isin(reports["payment"], reports["payment"][reports["is_verdict"]])]
    ranked = judged[_by_standing(judged)]
    stands_as_fraud = dict(ranked[["payment", "is_fraud"]].tolist())
    verdicts = {each["payment"].item(): each for each in ranked[ranked["is_verdict"]]}
    return {
        payment: verdict["known_second"].item()
        for payment, verdict in verdicts.items()
        if verdict["is_fraud"] and stands_as_fraud[payment]
    }


def _by_standing(reports: np.ndarray) -> np.ndarray:
    """The order of the macro `standing`, payment by payment."""
    names = ("is_fraud", "known_second", "precedence", "payment")
    return np.lexsort([reports[name] for name in names])
