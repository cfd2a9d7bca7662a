"""`fraudhouse token`."""

from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option


@click.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["checkout", "analyst"]),
    help="checkout may call `fraudhouse serve`, and analyst may use `fraudhouse review`.",
)
@click.option("--revoke", is_flag=True, help="End the token, at once and in running servers too.")
@project_dir_option
def token(name: str, role: str | None, revoke: bool, project_dir: Path) -> None:
    """Print a new token for a program or a person, or end one.

    NAME says whose it is, and is recorded with what they do. Only the token's hash is stored, so
    it cannot be shown again.
    """
    from fraudhouse.web.tokens import Tokens

    if revoke:
        Tokens(project_dir).revoke(name)
        click.echo(f"The token of {name} no longer works.", err=True)
    elif role:
        click.echo(Tokens(project_dir).create(name, role))
    else:
        raise click.UsageError("Give --role checkout or --role analyst, or else --revoke.")
