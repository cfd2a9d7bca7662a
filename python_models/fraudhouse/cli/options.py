"""Options that several commands share."""

from pathlib import Path

import click

project_dir_option = click.option(
    "--project-dir",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The project's folder. By default, the current one.",
)
