"""One request of a signed-in analyst, and the ways to answer it."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from fraudhouse.load.keys import read_key
from fraudhouse.monitor.report import cases, formats, svg
from fraudhouse.review import wording
from fraudhouse.review.desk import Desk
from fraudhouse.review.queue import Queue
from fraudhouse.review.sessions import Notice, Session

TEMPLATES = formats.environment("fraudhouse.review")
TEMPLATES.filters |= {
    write.__name__: write for write in (wording.age, wording.label, wording.lines, wording.value)
}
TEMPLATES.globals |= {
    "address": wording.address,
    "address_of": wording.address_of,
    "case_address": wording.case_address,
    "name_of": wording.name_of,
    "meter": svg.meter,
    "habit_before": cases.habit_before,
    "ring_picture": lambda ties, card=None: cases.ring(ties, card, wording.address_of),
    "timeline": lambda payments, marked=None: cases.timeline(
        payments, marked, lambda _, transaction_id: wording.case_address(transaction_id)
    ),
}


class NotSignedIn(Exception):
    pass


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    defaults: Mapping[str, Any] = {"session": None, "notice": None, "problem": None}
    page = TEMPLATES.get_template(f"review/{template}.html").render({**defaults, **values})
    return HTMLResponse(page, status)


def cookie_name(request: Request) -> str:
    """A browser shares cookies between ports, and each port may have a project of its own."""
    return f"fraudhouse_{request.scope['server'][1]}"


def session_of(request: Request) -> Session | None:
    return request.app.state.sessions.find(request.cookies.get(cookie_name(request), ""))


@dataclass
class Visit:
    desk: Desk
    session: Session
    #: The page asks by itself whether anything changed. That uses up no notice.
    is_refresh: bool

    @cached_property
    def queue(self) -> Queue:
        return self.desk.queue()

    @property
    def key(self) -> bytes | None:
        return read_key(self.desk.project_dir)

    def page(self, template: str, /, **values: Any) -> HTMLResponse:
        notice = None
        if not self.is_refresh:
            notice, self.session.notice = self.session.notice, None
        shared = {"session": self.session, "notice": notice, "problem": self.desk.problem}
        return render(template, **shared, edition=self.queue.edition, now=self.queue.now, **values)

    def go(self, address: str, notice: Notice | None = None) -> RedirectResponse:
        self.session.notice = notice
        return RedirectResponse(address, 303)


def _reading(request: Request) -> Visit:
    if (session := session_of(request)) is None:
        raise NotSignedIn
    return Visit(request.app.state.desk, session, "x-refresh" in request.headers)


Reading = Annotated[Visit, Depends(_reading)]


def _sending(visit: Reading, form_key: Annotated[str, Form()] = "") -> Visit:
    if not hmac.compare_digest(form_key.encode(), visit.session.form_key.encode()):
        raise HTTPException(
            403,
            "This form is from an earlier sign-in or from another site, so nothing was changed."
            " Go back, reload the page, and try again.",
        )
    return visit


Sending = Annotated[Visit, Depends(_sending)]
