"""Signing in with a token, and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from fraudhouse.review.sessions import ROLE
from fraudhouse.review.visit import Sending, cookie_name, render

router = APIRouter()
#: A link to one of our pages, such as a colleague sends. Nothing else is followed.
_OWN_PAGE = re.compile(r"/(?:[a-z]+(?:/\w+)?)?(?:\?[\w%+.~=&-]*)?", re.ASCII)


def sign_in_page(request: Request, then: str, refusal: str | None = None) -> Response:
    has_tokens = bool(request.app.state.sessions.tokens.names(ROLE))
    status = 401 if refusal else 200
    return render("sign_in", status, then=then, refusal=refusal, has_tokens=has_tokens)


@router.get("/sign-in")
def form(request: Request, then: str = "/") -> Response:
    return sign_in_page(request, then)


@router.post("/sign-in")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    if (session := request.app.state.sessions.start(token)) is None:
        refusal = "That is no analyst's token of this project. It may have been revoked."
        return sign_in_page(request, then, refusal)
    response = RedirectResponse(then if _OWN_PAGE.fullmatch(then) else "/", 303)
    # With `strict`, a link in a chat or a mail would ask a signed-in analyst to sign in.
    response.set_cookie(
        cookie_name(request),
        session.id,
        httponly=True,
        samesite="lax",
        secure=request.app.state.is_https,
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, visit: Sending) -> Response:
    with visit.desk.claims(to_change=True) as claims:
        claims.release(list(claims.holders), visit.session.name)
    request.app.state.sessions.end(visit.session.id)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name(request))
    return response
