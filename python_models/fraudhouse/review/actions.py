"""What the forms do. Each ends by sending the browser to a page, so a reload repeats nothing."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Response

from fraudhouse.errors import FraudhouseError
from fraudhouse.monitor.report.formats import counted
from fraudhouse.review.card_numbers import without_secrets
from fraudhouse.review.entity import is_known
from fraudhouse.review.search import search
from fraudhouse.review.sessions import Notice
from fraudhouse.review.trial import Action, try_rule
from fraudhouse.review.verdicts import Judgement, Refused, give_verdict, take_next
from fraudhouse.review.visit import Sending, Visit
from fraudhouse.review.wording import address, address_of, case_address
from fraudhouse.stores import ListEntry

router = APIRouter()
Text = Annotated[str, Form(max_length=2000)]
#: A browser counts a line's end once, and sends it as two characters.
Note = Annotated[str, Form(max_length=4000)]


@router.post("/next")
def next_case(visit: Sending, skipped: Text = "") -> Response:
    if skipped:
        visit.session.passed.add(skipped)
    else:
        visit.session.passed.clear()
    with visit.desk.claims(to_change=True) as claims:
        claims.release([skipped], visit.session.name)
    return _to_next_case(visit)


@router.post("/take")
def take(visit: Sending, case: Text, taken_from: Text = "") -> Response:
    """A colleague's case is taken only by someone who was shown whose it is."""
    name, notice = visit.session.name, None
    if case not in visit.queue.cases([case]):
        return visit.go("/", Notice("That payment is no case, so it cannot be taken.", True))
    with visit.desk.claims(to_change=True) as claims:
        if (holder := claims.holders.get(case, name)) in (name, taken_from):
            claims.take(case, name)
        else:
            notice = Notice(f"{holder} took this case just before you.", is_refusal=True)
    return visit.go(case_address(case), notice)


@router.post("/release")
def release(visit: Sending, case: Text) -> Response:
    with visit.desk.claims(to_change=True) as claims:
        claims.release([case], visit.session.name)
    return visit.go(case_address(case))


@router.post("/verdict")
def verdict(
    visit: Sending,
    verdict: Annotated[Judgement, Form()],
    seen: Annotated[int, Form()],
    covers: Annotated[list[str], Form(default_factory=list)],
    note: Note = "",
    case: Text = "",
    kind: Text = "",
    value: Text = "",
) -> Response:
    """From a case's page, or from that of an entity with a `kind` and a `value`."""
    queue, session = visit.queue, visit.session
    here = case_address(case) if case else address_of(kind, value)
    note = without_secrets(note, queue.edition, visit.key)
    covered = list(dict.fromkeys(filter(None, [case, *covers])))
    before = queue.cases([case]).get(case)
    try:
        with visit.desk.claims(to_change=True) as claims:
            give_verdict(queue, claims, covered, verdict, session.name, note or None, seen)
    except FraudhouseError as error:
        return visit.go(here, Notice(str(error), True, note=note, ticked=tuple(covers)))
    what = covered[0] if len(covered) == 1 else counted(len(covered), "payment")
    saved = f"Saved: {verdict}, for {what}."
    is_in_turn = before and (
        before["state"] == "open" or before["state"] == session.filter.state == "unsure"
    )
    if not is_in_turn:
        return visit.go(here, Notice(saved))
    session.passed.update(covered)
    return _to_next_case(visit, Notice(saved, back=here))


@router.post("/lists")
def change_list(
    visit: Sending,
    name: Text,
    value: Text,
    is_listed: Annotated[bool, Form()],
    note: Note = "",
    is_on_entity_page: Annotated[bool, Form()] = False,
) -> Response:
    queue = visit.queue
    if (chosen := queue.edition.settings.lists.get(name)) is None:
        raise Refused("The settings no longer have that list, so nothing was changed.")
    listed = {(entry.list_name, entry.value) for entry in queue.reviews.listed()}
    if is_listed != ((name, value) in listed):
        if is_listed and not is_known(queue, chosen.entity, value):
            raise Refused(f"No payment has that {chosen.entity}, so nothing was changed.")
        entry = ListEntry(
            list_name=name,
            entity=chosen.entity,
            value=value,
            reviewer=visit.session.name,
            note=without_secrets(note, queue.edition, visit.key) or None,
            is_listed=is_listed,
        )
        queue.reviews.record([entry])
    notice = Notice(f"{'Added to' if is_listed else 'Taken off'} the list {name}.")
    return visit.go(address_of(chosen.entity, value) if is_on_entity_page else "/lists", notice)


@router.post("/search")
def find(visit: Sending, text: Text = "") -> Response:
    found = search(visit.queue, text, visit.key)
    if found.is_exact and len(found.hits) == 1:
        return visit.go(address_of(found.hits[0]["kind"], found.hits[0]["id"]))
    visit.session.found = found
    return visit.go("/search")


@router.post("/rules")
def trial(visit: Sending, action: Annotated[Action, Form()], condition: Note = "") -> Response:
    visit.session.trial = try_rule(visit.desk.project_dir, condition.replace("\r\n", "\n"), action)
    return visit.go("/rules")


def _to_next_case(visit: Visit, notice: Notice | None = None) -> Response:
    session, queue = visit.session, visit.queue
    with visit.desk.claims(to_change=True) as claims:
        found = take_next(queue, claims, session.name, session.filter, session.passed)
    if found:
        return visit.go(case_address(found), notice)
    none_left = "No other case here is free for you."
    notice = replace(notice, text=f"{notice.text} {none_left}") if notice else Notice(none_left)
    return visit.go(address("/", **vars(session.filter)), notice)
