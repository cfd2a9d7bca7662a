"""`fraudhouse backup`."""

from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
@project_dir_option
def backup(file: Path, project_dir: Path) -> None:
    """Write all that cannot be made again to one tar file.

    FILE gets the history, the servers' stores, the settings and the key, so guard it as you guard a
    password. The servers can keep running. A build that is running is waited for.
    """
    from fraudhouse.backup import back_up

    *parts, last = back_up(project_dir, file)
    megabytes = file.stat().st_size / 1e6
    click.echo(f"Wrote and checked {file} ({megabytes:,.1f} MB): {', '.join(parts)} and {last}.")
