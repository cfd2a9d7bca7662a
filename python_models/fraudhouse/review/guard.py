"""Keeps other sites out: they can neither read the page under another name, nor send its forms."""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FOREIGN_HOST = (
    "This server does not answer to that host name. If the name is yours, start"
    " `fraudhouse review` with --name and that name."
)
_FORGED = "This form was sent from another site, so nothing was changed."


class Guard:
    """`names` are the host names that it answers to, besides loopback's and its own address."""

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self.app, self.names = app, {*_LOOPBACK, *(host_in(name) for name in names)} - {None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers, answer = Headers(scope=scope), self.app
        if host_in(headers.get("host", "")) not in {*self.names, scope["server"][0]}:
            answer = PlainTextResponse(_FOREIGN_HOST, 421)
        elif scope["method"] not in ("GET", "HEAD") and _is_from_elsewhere(headers):
            answer = PlainTextResponse(_FORGED, 403)
        await answer(scope, receive, send_guarded)


def host_in(address: str) -> str | None:
    """Without its port."""
    found = _HOST.fullmatch(address.lower())
    return found and (found[1] or found[2])


def _is_from_elsewhere(headers: Headers) -> bool:
    """Another port of the same host is elsewhere too. What is no browser sends neither header."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]
