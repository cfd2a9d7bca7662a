"""The options that say where a server listens."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def listening_options(default_port: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a command the keyword `listening`, which has been checked."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            help="The address to listen on. Any but loopback needs TLS.",
        )
        @click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=default_port,
            show_default=True,
            help="0 takes any free port.",
        )
        @click.option("--tls-cert", type=_FILE, help="A PEM certificate, with its chain.")
        @click.option("--tls-key", type=_FILE, help="Its private key, if that is in another file.")
        @click.option(
            "--behind-tls-proxy",
            is_flag=True,
            help="Your word that callers come through a proxy that provides TLS.",
        )
        @wraps(command)
        def checked(
            host: str,
            port: int,
            tls_cert: Path | None,
            tls_key: Path | None,
            behind_tls_proxy: bool,
            **others: Any,
        ) -> Any:
            from fraudhouse.web.listening import Listening
            from fraudhouse.web.logs import start_logging

            listening = Listening(host, port, tls_cert, tls_key, behind_tls_proxy)
            listening.check()
            start_logging()
            return command(listening=listening, **others)

        return checked

    return decorate
