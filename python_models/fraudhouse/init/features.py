"""Models each column that has no other role, unless there is a reason not to."""

import numpy as np
import pyarrow.compute as pc

from fraudhouse.init import names
from fraudhouse.init.columns import Column, first_rows_of
from fraudhouse.init.draft import Draft, feature_role
from fraudhouse.init.names import is_named

_FEWEST_VALUES = 20
_SHORTEST_CARD = 12
_MAY_BE_EXPIRY = r"(0?[1-9]|1[0-2])\D?(20)?[2-4]\d|(20)?[2-4]\d\D?(0[1-9]|1[0-2])"


def propose_features(draft: Draft) -> list[str]:
    """Returns the columns that it proposed."""
    ids = draft.column_of("id")
    payments = first_rows_of(ids.text) if ids and not ids.is_unique else None
    for name in draft.free():
        column = draft.columns[name]
        if ids and payments is not None and len(column.values) == len(ids.values):
            column = column.take(payments)
        if reason := _reason_to_leave_out(column):
            draft.left_out[name] = reason
    features = [*draft.free(), *_parts_of_entities(draft)]
    for name in features:
        draft.add(feature_role(draft.columns[name]), name)
    return features


def _parts_of_entities(draft: Draft) -> list[str]:
    """The columns of an entity that has several, such as a BIN. Each also says something alone."""
    with_role = {name for columns in draft.roles.values() for name in columns}
    alone = {parts[0] for parts in draft.entities.values() if len(parts) == 1}
    found = []
    for entity, parts in draft.entities.items():
        columns = [draft.columns[name] for name in parts if name in draft.columns]
        # A card is stored as a hash, which parts that are long enough to be its number would undo.
        length = sum(pc.max(pc.utf8_length(column.text)).as_py() or 0 for column in columns)
        if entity != "card" or (length < _SHORTEST_CARD and len(columns) == len(parts)):
            found += [column.name for column in columns if _is_worth_modelling(column)]
        else:
            alone.update(parts)
    return [n for n in dict.fromkeys(found) if n not in {*with_role, *alone, *draft.left_out}]


def _is_worth_modelling(part: Column) -> bool:
    is_private = is_named(part.name, names.CARD_END) or part.is_mostly(_MAY_BE_EXPIRY)
    return not (is_private or _reason_to_leave_out(part))


def _reason_to_leave_out(column: Column) -> str | None:
    name, filled = column.name, len(column.filled)
    is_personal = is_named(name, names.PERSONAL) and not is_named(name, names.NOT_PERSONAL)
    if is_personal or column.has_emails or column.has_card_numbers or column.has_masked_cards:
        return "personal details"
    if names.is_afterwards(name):
        return "known only after the payment"
    if is_named(name, names.ROW_NUMBER) and column.has_whole_numbers and column.is_unique:
        return "a row number"
    if column.distinct == 0 or (column.distinct == 1 and filled == len(column.text)):
        return "the same in every row sampled"
    if column.has_dates or column.has_clock_times or is_named(name, names.TIME_ZONE):
        return "another date or time"
    if filled < _FEWEST_VALUES or column.distinct < _FEWEST_VALUES:
        return None
    if column.has_numbers and np.all(np.diff(column.numbers.drop_null()) >= 0):
        return "only counts up, as a row number or a clock does"
    is_code = feature_role(column) == "categorical" or is_named(name, names.REFERENCE)
    return "hardly ever repeats" if is_code and column.distinct > 0.7 * filled else None
