"""`fraudhouse review`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fraudhouse.cli.listening import listening_options
from fraudhouse.cli.options import project_dir_option

if TYPE_CHECKING:
    from fraudhouse.web.listening import Listening

PORT = 8081


@click.command()
@project_dir_option
@listening_options(default_port=PORT)
@click.option(
    "--name",
    "names",
    metavar="HOST",
    multiple=True,
    help="A host name by which analysts reach the page. It refuses others. Can be repeated.",
)
def review(project_dir: Path, listening: "Listening", names: tuple[str, ...]) -> None:
    """Serve the analysts' page: the queue, cases, verdicts, lists and rules on trial.

    Each analyst signs in with a token from `fraudhouse token NAME --role analyst`. The page follows
    every build, and the next build reads its verdicts as labels.
    """
    from fraudhouse.review.app import review_app
    from fraudhouse.review.sessions import ROLE
    from fraudhouse.web.logs import log
    from fraudhouse.web.tokens import Tokens

    if not Tokens(project_dir).names(ROLE):
        log.warning("Nobody can sign in yet. Run `fraudhouse token NAME --role analyst`.")
    listening.run(review_app(project_dir, [listening.host, *names], listening.is_https))
