"""`fraudhouse restore`."""

from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option
from fraudhouse.errors import FraudhouseError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Give up the history that the project has now.")
@project_dir_option
def restore(file: Path, replace: bool, project_dir: Path) -> None:
    """Bring back a backup, and publish from it.

    FILE is checked before anything changes. A build then loads what has come since, and erases what
    was forgotten since. A server's store that still exists is newer than its copy, and stays.
    """
    from fraudhouse.backup import restore as put_back
    from fraudhouse.run.runner import run_build

    engine = put_back(project_dir, file, replace)
    try:
        run_build(project_dir, {"replace_published": True}, engine)
    except FraudhouseError as error:
        raise FraudhouseError(
            f"{error}\nThe backup is in place, but not published. Mend that, and run"
            f" `fraudhouse build --replace-published --target {engine}`."
        ) from None
    click.echo(f"Restored {file}.")
