"""`fraudhouse serve`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fraudhouse.cli.listening import listening_options
from fraudhouse.cli.options import project_dir_option

if TYPE_CHECKING:
    from fraudhouse.web.listening import Listening


@click.command()
@listening_options(default_port=8080)
@click.option("--shadow", is_flag=True, help="Record each decision, and answer approve to all.")
@click.option(
    "--max-waiting",
    type=click.IntRange(min=1),
    default=256,
    show_default=True,
    help="While so many requests wait, more are refused with 503.",
)
@project_dir_option
def serve(listening: "Listening", shadow: bool, max_waiting: int, project_dir: Path) -> None:
    """Decide on payments at checkout, over HTTP, with the model of the last good build.

    Callers need a token from `fraudhouse token NAME --role checkout`. The page /docs describes
    the requests, and GET /healthz answers 200 when the server is ready.
    """
    # A few rows are scored sooner by one thread. The libraries read this when they are imported.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # A huge page is given back only whole, which kept 200 MB after each change of engine.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    from fraudhouse.serve.start import run

    run(project_dir, listening, shadow, max_waiting)
