"""Puts the page together."""

import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from fraudhouse.errors import FraudhouseError
from fraudhouse.review import actions, pages, signing_in
from fraudhouse.review.desk import Desk, NotReady
from fraudhouse.review.guard import Guard
from fraudhouse.review.sessions import Sessions
from fraudhouse.review.verdicts import Refused
from fraudhouse.review.visit import TEMPLATES, NotSignedIn, render, session_of
from fraudhouse.review.wording import address
from fraudhouse.web.app import create_app
from fraudhouse.web.tokens import Tokens

_STATIC = {
    "base.css": ("base.css", "text/css"),
    "review.css": ("review/review.css", "text/css"),
    "review.js": ("review/review.js", "text/javascript"),
    "icon.svg": ("review/icon.svg", "image/svg+xml"),
}


def review_app(project_dir: Path, names: Sequence[str] = (), is_https: bool = False) -> ASGIApp:
    """`names` are the host names by which analysts reach it, besides loopback's."""
    desk = Desk(project_dir)
    # Or the first analyst to open each page would wait for it to be compiled.
    for name in TEMPLATES.list_templates(filter_func=lambda name: name.startswith("review/")):
        TEMPLATES.get_template(name)

    @asynccontextmanager
    async def following_builds(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        follower = threading.Thread(target=desk.follow_builds, args=[stop])
        follower.start()
        try:
            yield
        finally:
            stop.set()
            follower.join()

    app = create_app("fraudhouse review", problem=desk.unavailable, lifespan=following_builds)
    app.state.desk, app.state.is_https = desk, is_https
    app.state.sessions = Sessions(Tokens(project_dir))
    for part in (signing_in, pages, actions):
        app.include_router(part.router)
    app.add_api_route("/static/{name}", _static)
    app.add_exception_handler(NotSignedIn, _ask_to_sign_in)
    for kind in (HTTPException, RequestValidationError, FraudhouseError, Exception):
        app.add_exception_handler(kind, _error_page)
    return Guard(app, names)


async def _static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    template, media_type = _STATIC[name]
    text = TEMPLATES.get_template(template).render()
    return Response(text, headers={"Cache-Control": "max-age=600"}, media_type=media_type)


def _ask_to_sign_in(request: Request, _: Exception) -> Response:
    if request.method != "GET":
        refusal = "You were signed out, so nothing was changed. Sign in, and do it again."
        return signing_in.sign_in_page(request, "/", refusal)
    then = "?".join(filter(None, [request.url.path, request.url.query]))
    return RedirectResponse(address("/sign-in", then=then if then != "/" else None), 303)


def _error_page(request: Request, error: Exception) -> Response:
    """It repeats nothing that was sent."""
    match error:
        case NotReady():
            status, title, text = 503, "No queue yet", str(error)
        case Refused():
            status, title, text = 409, "Nothing was changed", str(error)
        case FraudhouseError():
            status, title, text = 503, "This needs a person", str(error)
        case RequestValidationError():
            first = error.errors()[0]
            status, title = 422, "That cannot be read"
            text = f"`{first['loc'][1]}`: {first['msg']}. Nothing was changed."
        case HTTPException():
            status, title = error.status_code, HTTPStatus(error.status_code).phrase
            text = "There is no such page." if error.detail == "Not Found" else error.detail
        case _:
            status, title = 500, "Something went wrong"
            text = "The server's log says where. Verdicts that were confirmed are safe."
    # A damaged file of tokens must not keep its own message from being shown.
    try:
        session = session_of(request)
    except FraudhouseError:
        session = None
    is_waiting = isinstance(error, NotReady)
    title = title.capitalize()
    return render("error", status, session=session, title=title, text=text, is_waiting=is_waiting)
