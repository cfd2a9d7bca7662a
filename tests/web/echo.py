"""The smallest server that uses the shared parts."""

import asyncio

import click
from fastapi import Request

from fraudhouse.cli.listening import listening_options
from fraudhouse.cli.options import project_dir_option
from fraudhouse.web.app import create_app
from fraudhouse.web.logs import log


@click.command()
@listening_options(default_port=0)
@project_dir_option
def echo(listening, project_dir):
    app = create_app("echo", problem=lambda: "Closed." * (project_dir / "closed").exists())

    @app.post("/length")
    async def length(request: Request, wait: float = 0):
        log.info("Begun.")
        await asyncio.sleep(wait)
        return len(await request.body())

    @app.post("/fail")
    async def fail(request: Request):
        text = (await request.body()).decode()
        log.warning("Got %s", text.partition(" cvv")[0])
        return int(text)

    listening.run(app)


def run(arguments):
    echo(arguments)
