"""How a label feed's rows find their transactions."""

import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.init import names
from fraudhouse.init.columns import Column, Columns, require, spelled_in
from fraudhouse.init.draft import Draft
from fraudhouse.init.entities import entity_columns
from fraudhouse.init.names import best, is_named, ranked
from fraudhouse.init.roles import time_columns
from fraudhouse.init.sources import Sampled
from fraudhouse.settings.sources import BUILT_IN_KEYS

Key = dict[str, list[str]]
#: With fewer reports than this, it may be chance that none finds its transaction.
_FEWEST_TO_MATCH = 5


def propose_key(path: str, feed: Columns, sampled: Sampled, draft: Draft, chosen: list[str]) -> Key:
    """A column of the transactions that the key needs becomes their id, or a kept one."""
    key = (
        _chosen_key(path, feed, sampled, draft, chosen)
        or _key_by_values(feed, sampled, draft)
        or _key_by_name(feed, draft)
        or _key_by_details(feed, draft)
    )
    if not key:
        no_id = "" if draft.one("id") else " Name the transactions' id with --id COL, too."
        raise FraudhouseError(
            f"No value of {path} was found among the transactions. If its reports are about"
            " payments that are still to come, name the column that holds their id with"
            f" --label-key COL.{no_id} To match on another column of the transactions, pass"
            " --label-key THEIRS=COL; and if the two are written differently, make one with"
            " --expression."
        )
    for name in key.keys() - {*BUILT_IN_KEYS, *draft.entities}:
        draft.left_out.pop(name, None)
        is_unique = name in draft.columns and draft.columns[name].distinct == len(
            draft.columns[name].text
        )
        if "id" not in draft.roles and is_unique and len(key) == 1 and name not in draft.used():
            draft.add("id", name)
            return {"transaction_id": key[name]}
        if name in draft.expressions and name in draft.roles.get("numeric", []):
            draft.roles["numeric"].remove(name)
        draft.add("keep", name)
    return key


def _chosen_key(path: str, feed: Columns, sampled: Sampled, draft: Draft, chosen: list[str]) -> Key:
    key: Key = {}
    for name, _, joined in (each.rpartition("=") for each in chosen):
        parts = [joined] if spelled_in(feed, joined) else joined.split("+")
        if not all(spelled_in(feed, part) for part in parts):
            continue
        parts = [require(feed, part, "--label-key") for part in parts]
        if name:
            known = [*BUILT_IN_KEYS, *draft.entities, *draft.columns, *draft.expressions]
            name = require(known, name, "--label-key")
        elif found := _key_by_values({parts[0]: feed[parts[0]]}, sampled, draft, is_chosen=True):
            name = next(iter(found))
        elif feed[parts[0]].distinct:
            draft.notes.append(
                f"No {parts[0]!r} of {path} was found among the transactions, so none of its labels"
                " counts until their payments are loaded."
            )
        name = "transaction_id" if name in ("", draft.one("id")) else name
        if name == "transaction_id" and not draft.one("id"):
            raise FraudhouseError(
                f"{path} is to be matched on the transactions' id, but they have none. Name their"
                " column that holds it with --id COL."
            )
        key[name] = parts
    return key


def _key_by_values(feed: Columns, sampled: Sampled, draft: Draft, is_chosen: bool = False) -> Key:
    taken = draft.used() | draft.barred
    references = [
        n for n, column in draft.columns.items() if n not in taken and _could_be_a_key(n, column)
    ]
    named_first = ranked(references, f"{names.IDENTIFIER} .*")
    for target in [*draft.roles.get("id", []), *draft.roles.get("keep", []), *named_first]:
        is_id = target == draft.one("id")
        is_kept_text = (
            target in draft.columns and not is_id and not _repeats_little(draft.columns[target])
        )
        if is_kept_text or not sampled.has(draft, target):
            continue
        values = sampled.whole(draft, [target])[0]
        found = {n: pc.sum(pc.is_in(values, c.filled.unique())).as_py() for n, c in feed.items()}
        matching = sorted(filter(found.get, found), key=lambda name: -found[name])
        # Small numbers match by chance, as a feed's own counter does; then the name must fit too.
        specific = [name for name in matching if not feed[name].is_mostly(r"\d{1,8}")]
        same_name = [name for name in matching if spelled_in([target], name)]
        by_name = ranked(matching, names.FEED_KEY) if is_id else []
        chosen = matching if is_chosen and (is_id or is_named(target, names.IDENTIFIER)) else []
        if fitting := by_name + same_name + specific + chosen:
            return {"transaction_id" if is_id else target: fitting[:1]}
    return {}


def _repeats_little(column: Column) -> bool:
    """An order's reference comes again on each attempt to pay it."""
    return 2 * column.distinct > len(column.text)


def _could_be_a_key(name: str, column: Column) -> bool:
    """A reference may hold spaces where its name says what it is. An address may not."""
    part = r"[^.,@]*" if is_named(name, names.IDENTIFIER) else r"[^\s.,@]*"
    return (
        _repeats_little(column)
        and column.is_mostly(rf"{part}\d{part}|[A-Za-z_-]{{8,}}")
        and not (column.has_dates or column.has_clock_times or column.has_card_numbers)
    )


def _key_by_name(feed: Columns, draft: Draft) -> Key:
    if alert := best(feed, "alert(_id)?"):
        return {"alert_id": [alert]}
    # A few labels may come before their transactions. A feed's bare `id` is its own, though.
    if id_column := draft.one("id"):
        few = [n for n in feed if not is_named(n, "id") and feed[n].distinct < _FEWEST_TO_MATCH]
        if name := spelled_in(few, id_column) or best(few, names.FEED_KEY):
            return {"transaction_id": [name]}
    return {}


def _key_by_details(feed: Columns, draft: Draft) -> Key:
    """A bank's reports often have no id, only the card, the amount and the day."""
    card = entity_columns(Draft(feed), "card")
    amount = best(feed, f"{names.AMOUNT} (disputed?|chargeback)_amount")
    time = time_columns({n: feed[n] for n in ranked(feed, names.PAYMENT_TIME)}, names.PAYMENT_TIME)
    can_match = len(draft.entities.get("card", [])) == len(card) and draft.one("amount")
    if not (card and amount and time and can_match and draft.one("time")):
        return {}
    moment = "occurred_on" if feed[time[0]].has_dates_alone else "occurred_at"
    return {"card": card, "amount": [amount], moment: time}
