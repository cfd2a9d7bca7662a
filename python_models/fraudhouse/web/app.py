"""The application that each server adds its routes to."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

MAX_BODY_BYTES = 64 * 1024


def create_app(
    title: str,
    *,
    problem: Callable[[], str | None] = lambda: None,
    max_body_bytes: int = MAX_BODY_BYTES,
    **fastapi_options: Any,
) -> FastAPI:
    """An app with `/healthz` and a limit on bodies. `problem` says why it is not ready, if so."""
    # FastAPI's own pages load their scripts from the internet.
    app = FastAPI(title=title, docs_url=None, redoc_url=None, openapi_url=None, **fastapi_options)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body_bytes)

    @app.api_route("/healthz", methods=["GET", "HEAD"], include_in_schema=False)
    async def healthz() -> JSONResponse:
        if found := problem():
            return JSONResponse({"status": "unavailable", "detail": found}, 503)
        return JSONResponse({"status": "ok"})

    @app.exception_handler(RequestValidationError)
    async def name_the_field(_: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer repeats the values, which may be secrets."""
        first = error.errors()[0]
        return JSONResponse({"detail": first["msg"], "field": str(first["loc"][-1])}, 422)

    return app
