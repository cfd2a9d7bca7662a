"""The pages. Opening one changes no verdict and no list, and takes no case."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from fraudhouse.alerts.rules import readable_columns
from fraudhouse.review import lists, payments, rings
from fraudhouse.review.case import read_case
from fraudhouse.review.entity import read_entity
from fraudhouse.review.queue import LAST_WEEK, PAGE_ROWS, STATES, Filter
from fraudhouse.review.search import MOST_HITS
from fraudhouse.review.visit import Reading
from fraudhouse.review.wording import as_sql

router = APIRouter()
Page = Annotated[int, Query(ge=1, le=10**6)]


@router.get("/")
def queue(
    visit: Reading,
    state: str = "open",
    day: str = "",
    rule: str = "",
    merchant: str = "",
    page: Page = 1,
) -> Response:
    chosen = Filter(state if state in STATES else "open", day, rule, merchant)
    if not visit.is_refresh:
        visit.session.filter = chosen
    cases = visit.queue
    with visit.desk.claims() as claims:
        holders, mine = claims.holders, claims.of(visit.session.name)
    return visit.page(
        "queue",
        listing=cases.listing(chosen, mine, page),
        chosen=chosen,
        holders=holders,
        page=page,
        PAGE_ROWS=PAGE_ROWS,
        STATES=STATES,
        LAST_WEEK=LAST_WEEK,
    )


@router.get("/case")
def case(visit: Reading, id: str) -> Response:
    seen = visit.queue.verdict_position
    if (found := read_case(visit.queue, id)) is None:
        raise HTTPException(404, "No payment has that id. Its file may have been unloaded.")
    with visit.desk.claims(to_change=True) as claims:
        if (holder := claims.holders.get(id)) == visit.session.name:
            claims.take(id, visit.session.name)  # Looking at it again keeps it.
    return visit.page("case", case=found, holder=holder, seen=seen)


@router.get("/entity/{kind}")
def entity(visit: Reading, kind: str, id: str, page: Page = 1) -> Response:
    seen = visit.queue.verdict_position
    if (found := read_entity(visit.queue, kind, id, page)) is None:
        raise HTTPException(404, "No payment has that card, device, merchant or other entity.")
    on_lists = lists.lists_for(visit.queue, kind, id)
    return visit.page(
        "entity", entity=found, lists=on_lists, seen=seen, page=page, PAGE_ROWS=PAGE_ROWS
    )


@router.get("/rings")
def every_ring(visit: Reading) -> Response:
    return visit.page("rings", rings=rings.latest_rings(visit.queue.edition))


@router.get("/ring")
def ring(visit: Reading, id: str) -> Response:
    edition = visit.queue.edition
    if (found := rings.read_ring(edition, id)) is None:
        raise HTTPException(
            404,
            "No ring has that id now. Each build finds the rings afresh, and an id changes when"
            " rings merge or grow old. The page of one of its cards shows the ring as it is today.",
        )
    with visit.desk.claims() as claims:
        holders = claims.holders
    return visit.page("ring", ring=found, cases=rings.cases_of(edition, found), holders=holders)


@router.get("/lists")
def every_list(visit: Reading) -> Response:
    return visit.page("lists", lists=lists.every_list(visit.queue))


@router.get("/search")
def search_results(visit: Reading) -> Response:
    return visit.page("search", found=visit.session.found, MOST_HITS=MOST_HITS)


@router.get("/rules")
def rules(visit: Reading) -> Response:
    edition, trial = visit.queue.edition, visit.session.trial
    examples = trial.outcome["examples"] if trial and trial.outcome else []
    found = payments.by_id(visit.queue, examples)
    return visit.page(
        "rules",
        trial=trial,
        examples=payments.with_verdicts(visit.queue, [found[x] for x in examples if x in found]),
        columns=list(map(as_sql, readable_columns(edition.settings))),
        results=edition.rows("from rule_results"),
    )
