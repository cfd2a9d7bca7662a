"""Where a server listens, and running it until it is told to stop."""

import ipaddress
import signal
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from fraudhouse.errors import FraudhouseError
from fraudhouse.web.logs import log

_BACKLOG = 2048
#: Longer than the minute for which proxies and load balancers usually keep an idle connection.
_IDLE_SECONDS = 75
_SECONDS_TO_FINISH = 10
_MOST_CONNECTIONS = 4096
MAX_HEADER_BYTES = 64 * 1024


class _BoundedHeaders(HttpToolsProtocol):
    """httptools would keep a request's headers in memory however long they go on."""

    #: None while a body is being read.
    _header_bytes: int | None = 0

    def data_received(self, data: bytes) -> None:
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        super().data_received(data)
        if (self._header_bytes or 0) > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    tls_cert: Path | None = None
    tls_key: Path | None = None
    behind_tls_proxy: bool = False

    @property
    def is_https(self) -> bool:
        """Whether callers come by TLS, so that a cookie can be kept to it."""
        return self.behind_tls_proxy or self.tls_cert is not None

    def check(self) -> None:
        """Refuses what cannot work or is unsafe. Call it before a slow start."""
        self._tls()
        self._address()

    def run(self, app: ASGIApp) -> None:
        """Serves until SIGTERM or Ctrl-C, and then finishes the requests that it has begun."""
        tls = self._tls()
        family, address = self._address()
        try:
            listener = socket.create_server(address, family=family, backlog=_BACKLOG)
        except OSError as error:
            raise FraudhouseError(
                f"Cannot listen on {self.host}, port {self.port}: {error.strerror}. Choose another"
                " with --host or --port."
            ) from None
        config = uvicorn.Config(
            app,
            ssl_context_factory=(lambda *_: tls) if tls else None,
            http=_BoundedHeaders,
            limit_concurrency=_MOST_CONNECTIONS,
            backlog=_BACKLOG,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
            ws="none",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            # An address may hold anything that a caller typed.
            access_log=False,
        )
        host = f"[{self.host}]" if ":" in self.host else self.host
        log.info(f"Listening on http{'s' * bool(tls)}://{host}:{listener.getsockname()[1]}")
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would end us with a failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        signal.signal(signal.SIGINT, server.handle_exit)
        server.run([listener])
        log.info("Stopped.")

    def _address(self) -> tuple[socket.AddressFamily, Any]:
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            raise FraudhouseError(
                f"--host {self.host} is neither an address nor a known name."
            ) from None
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not (ipaddress.ip_address(address[0]).is_loopback or self.is_https):
            raise FraudhouseError(
                f"On {self.host}, tokens and payments would cross the network unencrypted. Give"
                " --tls-cert and --tls-key, or --behind-tls-proxy if a proxy in front of this"
                " server provides TLS."
            )
        return family, address

    def _tls(self) -> ssl.SSLContext | None:
        if self.tls_cert is None:
            if self.tls_key:
                raise FraudhouseError("--tls-key needs its certificate. Give --tls-cert too.")
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            # With a password given, OpenSSL does not prompt for one.
            context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        except ssl.SSLError:
            raise FraudhouseError(
                "--tls-cert and --tls-key must be a certificate and its own private key, both in"
                " PEM format and with no password."
            ) from None
        return context
