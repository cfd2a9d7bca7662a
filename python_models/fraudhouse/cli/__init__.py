"""The `fraudhouse` command. Its modules import heavy libraries inside their commands."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from fraudhouse.errors import FraudhouseError
from fraudhouse.quoting import harmless

INTERRUPTED = 130


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # As after `| head`; click exits quietly.
        except (FraudhouseError, OSError) as error:
            lines = str(error).split("\n")
            raise click.ClickException("\n".join(map(harmless, lines))) from None
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            ctx.exit(INTERRUPTED)


def _commands() -> list[click.Command]:
    """Each is in the module of its name."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    found = (getattr(import_module(f"{__name__}.{name}"), name, None) for name in names)
    return [command for command in found if isinstance(command, click.Command)]


@click.group(cls=_PlainErrors, commands=_commands())
@click.version_option(package_name="fraudhouse")
def main() -> None:
    """Card-fraud detection in dbt and DuckDB."""
