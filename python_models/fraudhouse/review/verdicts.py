"""Gives verdicts and hands out cases, so that no two analysts work the same one unawares."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from fraudhouse.errors import FraudhouseError
from fraudhouse.monitor.report.queries import Row
from fraudhouse.review import payments
from fraudhouse.review.claims import Claims
from fraudhouse.review.queue import Filter, Queue
from fraudhouse.stores import Verdict

Judgement = Literal["fraud", "genuine", "unsure"]
MOST_COVERED = 100
#: The states whose cases still wait for someone.
_WAITING = ("open", "mine", "unsure")
#: `verdicts.source` of what a build loaded from this page.
_THIS_PAGE = "review"


class Refused(FraudhouseError):
    """Nothing was changed."""


def give_verdict(
    queue: Queue,
    claims: Claims,
    transaction_ids: Sequence[str],
    verdict: Judgement,
    reviewer: str,
    note: str | None,
    seen: int,
) -> None:
    """On all the payments or on none. `seen` is the store's position when their page was drawn."""
    if not 0 < len(transaction_ids) <= MOST_COVERED:
        raise Refused(f"Tick from 1 to {MOST_COVERED} payments for one verdict.")
    if len(payments.by_id(queue, transaction_ids)) < len(transaction_ids):
        raise Refused("One of those payments is no longer published, so no verdict was saved.")
    for transaction_id, holder in claims.of_others(reviewer).items():
        if transaction_id in transaction_ids:
            raise Refused(
                f"{holder} has taken {transaction_id}, so your verdict was not saved. Leave it to"
                " them, or take it over on its page."
            )
    unseen = [each for each in queue.reviews.verdicts_for(transaction_ids) if each.position > seen]
    for each in reversed(unseen):
        if each.reviewer != reviewer:
            raise Refused(
                f"{each.reviewer} judged {each.transaction_id} as {each.verdict} while this page"
                " was open, so your verdict was not saved. To change theirs, give yours again."
            )
    # A form that is sent twice counts once.
    latest = {each.transaction_id: each for each in unseen}
    given = [
        Verdict(transaction_id=transaction_id, verdict=verdict, reviewer=reviewer, note=note)
        for transaction_id in transaction_ids
    ]
    queue.reviews.record([each for each in given if each != latest.get(each.transaction_id)])
    claims.release(transaction_ids, reviewer)
    queue.catch_up()


def take_next(
    queue: Queue, claims: Claims, name: str, chosen: Filter, passed: Collection[str]
) -> str | None:
    """The first case that waits under the filter, that no colleague has and was not passed."""
    if chosen.state not in _WAITING:
        chosen = replace(chosen, state="open")
    queue.catch_up()
    if found := queue.first(chosen, claims.of(name), {*passed, *claims.of_others(name)}):
        claims.take(found, name)
    return found


def judged_with(queue: Queue, transaction_id: str, among: Sequence[str]) -> set[str]:
    """The others whose latest verdict was given in one go with this payment's latest."""
    latest = {each.transaction_id: each for each in queue.reviews.verdicts_for(among)}
    if not (own := latest.pop(transaction_id, None)):
        return set()
    # A position counts microseconds, and those of one commit follow each other.
    return {
        other
        for other, each in latest.items()
        if abs(each.position - own.position) < MOST_COVERED
        and (each.reviewer, each.verdict) == (own.reviewer, own.verdict)
    }


def versions_of(queue: Queue, transaction_id: str) -> list[Row]:
    """Every verdict on a payment, from this page and from files, the latest first."""
    here = [
        vars(each) | {"reviewed_at": each.recorded_at.replace(tzinfo=None), "source": _THIS_PAGE}
        for each in queue.reviews.verdicts_for([transaction_id])
    ]
    published = queue.edition.rows(
        "from verdicts where transaction_id = ? order by load_id, line", [transaction_id]
    )
    others = [row for row in published if row["source"] != _THIS_PAGE or not here]
    return sorted(others + here, key=lambda row: row["reviewed_at"])[::-1]
