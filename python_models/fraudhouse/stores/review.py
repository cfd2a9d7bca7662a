"""What analysts decided on the page of `fraudhouse review`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fraudhouse.stores.journal import Entry, Journal


@dataclass(kw_only=True)
class Verdict(Entry):
    """A transaction's latest verdict stands, and `unsure` takes an earlier one back."""

    table = "verdicts"
    transaction_id: str
    verdict: Literal["fraud", "genuine", "unsure"]
    reviewer: str
    #: Free of secrets, as `fraudhouse.load.cards.redact` makes it.
    note: str | None = None

    @property
    def is_fraud(self) -> bool | None:
        return {"fraud": True, "genuine": False}.get(self.verdict)


@dataclass(kw_only=True)
class ListEntry(Entry):
    table = "list_entries"
    list_name: str
    #: Such as `card` or `device`.
    entity: str
    #: As it is stored and published, so a card's hash.
    value: str
    reviewer: str
    #: Free of secrets, as a verdict's.
    note: str | None = None
    #: False takes the value off the list again.
    is_listed: bool = True


class ReviewStore(Journal):
    file_name = "review.sqlite"
    kinds = (Verdict, ListEntry)
    more_schema = ("index if not exists by_id on verdicts (transaction_id)",)

    def record(self, entries: Sequence[Verdict | ListEntry]) -> None:
        """Writes them in one commit."""
        self._add(entries)

    def verdicts_for(self, transaction_ids: Sequence[str]) -> list[Verdict]:
        """Every version, oldest first."""
        return self._about(Verdict, transaction_ids)

    def listed(self) -> list[ListEntry]:
        """The entries that stand, oldest first."""
        latest = "select max(position) from list_entries group by list_name, entity, value"
        return self._select(ListEntry, f"is_listed and position in ({latest}) order by position")
