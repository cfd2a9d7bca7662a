"""Which columns of a list's file hold its values and dates, and whether it has a header."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import Columns, plain_name
from fraudhouse.settings.alerts import ValueList

DATE = re.compile(
    r"^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})(?![.\d])",
    re.IGNORECASE,
)
MOST_TITLE_ROWS = 10
#: The words of a column's name that tell what it is, the surest first.
_STARTS = (
    {"start", "starts", "from", "since", "begin", "begins", "effective"},
    {"added", "created", "listed", "blocked"},
    {"date"},
)
_ENDS = ({"end", "ends", "until", "till", "to", "through"}, {"expires", "removed"})
#: On a list of cards these may be the card's own expiry, which is never stored.
_EXPIRY = {"expiry", "expiration"}
_AROUND_A_TIME = {"at", "on", "date", "day", "time", "utc", "valid", "active", "blocked", "listed"}
_AROUND_A_VALUE = {"id", "ids", "number", "no", "name", "list", "blocked", "blocklist", "bad"}


class Places(NamedTuple):
    values: list[int]
    starts: int | None = None
    ends: int | None = None
    width: int = 0
    has_header: bool = False
    is_named_as_in_transactions: bool = False

    @property
    def wanted(self) -> list[int]:
        return [at for at in (*self.values, self.starts, self.ends) if at is not None]


class ListHeader:
    def __init__(self, name: str, source: ValueList, entity_columns: Sequence[str]) -> None:
        self.name, self.source, self.entity_columns = name, source, entity_columns

    def title_rows(self, rows: list[list[str]]) -> int:
        """How many rows stand above the header. Each has fewer cells filled than it has."""
        widest = 0
        for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
            width = sum(bool(cell.strip()) for cell in row)
            if width > widest and self.is_header(row):
                return at
            widest = max(widest, width)
        return 0

    def is_header(self, row: list[str]) -> bool:
        """Whether it has several names that no entry could be taken for."""
        if sum(bool(cell.strip()) for cell in row) < 2 or any(map(DATE.search, row)):
            return False
        try:
            return self.places([row]).has_header
        except FraudhouseError:
            return False

    def places(self, rows: list[list[str]], has_header: bool = False) -> Places:
        """From the first rows. A lone first cell that may be an entry is taken for one."""
        first, source = rows[0], self.source
        is_card = source.entity == "card"
        ends = self._time(first, source.ends_at, (*_ENDS, set() if is_card else _EXPIRY), None)
        starts = self._time(first, source.starts_at, _STARTS, ends)
        others = [at for at, cell in enumerate(first) if cell.strip() and at not in (starts, ends)]
        values = self._values(first, others)
        is_dated = (starts, ends) != (None, None) and bool(others)
        if not (has_header or values or is_dated):
            return self._without_header(rows)
        if not values and len(others) != 1:
            raise self._unclear()
        values = values or others
        if not source.column and None in (starts, ends):
            _refuse_other_dates(rows, {*values, starts, ends})
        named = [plain_name(first[at]) for at in values]
        is_raw = named == list(map(plain_name, self.entity_columns)) != ["card_id"]
        return Places(values, starts, ends, len(first), True, is_raw)

    def _without_header(self, rows: list[list[str]]) -> Places:
        """The values, then the start, then the end."""
        used = sorted({at for row in rows for at, cell in enumerate(row) if cell.strip()})
        parts = len(self.entity_columns)
        if len(used) < parts or _holds_dates(rows, used[parts - 1]):
            parts = 1
        values, after = used[:parts], used[parts - 1] + 1
        if any(at > after + 1 or not _holds_dates(rows, at) for at in used[parts:]):
            raise self._unclear()
        return Places(values, after, after + 1, after + 2)

    def _values(self, header: list[str], others: list[int]) -> list[int]:
        if named := self.source.column:
            if len(named) not in (1, len(self.entity_columns)):
                raise FraudhouseError(
                    f"`column` must name one column for each of {', '.join(self.entity_columns)}."
                )
            return list(Columns(named).positions(header).values())
        own = Columns(self.entity_columns, optional=self.entity_columns).positions(header)
        if len(own) == len(self.entity_columns):
            return list(own.values())
        entity = _words(self.source.entity)
        entity |= {f"{word}s" for word in entity} | ({"pan"} if "card" in entity else set())
        around = _AROUND_A_VALUE | _words(self.name)
        telling = (entity, {"value", "values", "entry"}, around if len(others) == 1 else set())
        found = _named(header, others, telling, around)
        if len(found) > 1:
            raise self._unclear()
        return found

    @staticmethod
    def _time(
        header: list[str], named: str | None, telling: Sequence[set[str]], taken: int | None
    ) -> int | None:
        if named:
            return Columns([named]).positions(header)[named]
        free = [at for at in range(len(header)) if at != taken]
        # `blocked` alone says nothing of a time, and `blocked on` does.
        free = [at for at in free if _words(header[at]) not in ({"blocked"}, {"listed"})]
        found = _named(header, free, telling, _AROUND_A_TIME)
        return found[0] if len(found) == 1 else None

    def _unclear(self) -> FraudhouseError:
        return FraudhouseError(
            f"it has several columns, and nothing tells which holds the {self.source.entity}. Start"
            f" it with a header such as `{self.source.entity},start,end,note`, or name the column"
            " in the list's `column`. Put double quotes around a value that holds a comma."
        )


def _refuse_other_dates(rows: list[list[str]], read: set[int | None]) -> None:
    """Without its dates, an entry that has ended would hold for ever."""
    for at, name in enumerate(map(str.strip, rows[0])):
        if at in read or not _holds_dates(rows[1:], at):
            continue
        if not name:
            raise FraudhouseError(
                f"its column {at + 1} holds dates and has no name. If they start or end the"
                " entries, write `start` or `end` above them. Otherwise remove them."
            )
        raise FraudhouseError(
            f"its column {name!r} holds dates. If they start or end the entries, name it in the"
            " list's `starts_at` or `ends_at`. To leave it out, name the column with the values in"
            " `column`."
        )


def _named(
    header: list[str], among: list[int], telling: Sequence[set[str]], around: set[str]
) -> list[int]:
    """The columns whose names have a telling word, and otherwise only words from `around`."""
    words = {at: _words(header[at]) for at in among}
    for tier in telling:
        if found := [at for at in among if words[at] & tier and words[at] <= tier | around]:
            return found
    return []


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _holds_dates(rows: list[list[str]], at: int) -> bool:
    return any(DATE.search(cell) for row in rows for cell in row[at : at + 1])
