"""The routes of `fraudhouse serve`."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import get_args

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fraudhouse.errors import FraudhouseError
from fraudhouse.serve import metrics
from fraudhouse.serve.batches import Batches
from fraudhouse.serve.calls import Call, Kind, Reply, Responder
from fraudhouse.web.app import MAX_BODY_BYTES, create_app
from fraudhouse.web.tokens import Holder, Tokens

_NO_TOKEN = Reply.refusal(
    401,
    "Send the header `Authorization: Bearer TOKEN`, with a token that has not been revoked."
    " `fraudhouse token NAME --role checkout` makes one.",
)
_WRONG_ROLE = Reply.refusal(403, "This needs a token with the role checkout.")
_TOO_LARGE = Reply.refusal(413, f"A body may have at most {MAX_BODY_BYTES:,} bytes.")
_CUT_OFF = Reply.refusal(400, "The connection closed before the end of the body.")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def decision_api(responder: Responder, tokens: Tokens, max_waiting: int) -> FastAPI:
    batches = Batches(responder, max_waiting)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        batches.start()
        yield
        await batches.stop()

    def problem() -> str | None:
        try:
            tokens.names("checkout")
        except (FraudhouseError, OSError):
            return "The file of tokens cannot be read. `fraudhouse token` says why."
        return responder.problem()

    def holder(request: Request) -> Holder | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return tokens.holder_of(token) if scheme.lower() == "bearer" else None

    async def reply_to(request: Request, kind: Kind) -> Reply:
        if not (caller := holder(request)):
            return _NO_TOKEN
        if caller.role != "checkout":
            return _WRONG_ROLE
        try:
            body = await request.body()
        except HTTPException:
            return _TOO_LARGE
        except ClientDisconnect:
            return _CUT_OFF
        return await batches.answer(Call(kind, body, caller.name))

    def route(kind: Kind, path: str) -> Callable[[Request], Awaitable[Response]]:
        seconds = metrics.SECONDS.labels(path)

        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            reply = await reply_to(request, kind)
            metrics.REQUESTS.labels(path, reply.status).inc()
            if reply.status < 300:
                seconds.observe(time.perf_counter() - started)
            return _response(reply)

        return endpoint

    async def scrape(request: Request) -> Response:
        if not holder(request):
            return _response(_NO_TOKEN)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    app = create_app("fraudhouse", problem=problem, lifespan=lifespan, redirect_slashes=False)
    # Plain routes: FastAPI would parse a body that must reach the reader as it was written.
    for kind in get_args(Kind):
        app.add_route(f"/v1/{kind}", route(kind, f"/v1/{kind}"), ["POST"])
    app.add_route("/metrics", scrape)
    app.add_route("/openapi.json", lambda _: JSONResponse(responder.describe()))
    app.router.routes.extend(_docs_page().routes)
    return app


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, _HEADERS.get(reply.status), "application/json")


def _docs_page() -> FastAPI:
    """Swagger UI at /docs, from files on this machine. Our own /openapi.json comes before its."""
    return FastAPIOffline(
        title="fraudhouse", redoc_url=None, swagger_ui_parameters={"validatorUrl": None}
    )
