"""`fraudhouse forget`."""

from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option
from fraudhouse.errors import FraudhouseError
from fraudhouse.quoting import harmless


@click.command()
@click.argument("entity")
@click.option(
    "--from",
    "source",
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="A file with one value on each line, as your transactions have it. - is standard input.",
)
@click.option("--dry-run", is_flag=True, help="Only count what would be erased.")
@project_dir_option
def forget(entity: str, source: Path, dry_run: bool, project_dir: Path) -> None:
    """Erase cards, customers or other entities for good.

    ENTITY is a name from the setting `entities`, such as card. Their transactions go, with all that
    was made from them, and stay out when they come again. Payments that they make afterwards are
    scored like a newcomer's. This runs a build, and has no undo.
    """
    from fraudhouse.erase.forgetting import Forgetting
    from fraudhouse.publish.reader import open_published
    from fraudhouse.run.runner import run_build

    given = click.get_binary_stream("stdin").read() if str(source) == "-" else source
    forgetting = Forgetting(project_dir, entity, given)
    with open_published(project_dir) as published:
        counts, unknown = forgetting.count(published)
        forgetting.refuse_to_erase_all(published)
    if not dry_run:
        forgetting.note()
        try:
            run_build(project_dir)
        except FraudhouseError as error:
            raise FraudhouseError(
                f"{error}\nThe erasure is noted, but not finished. The next good build finishes it."
            ) from None

    total = len(forgetting.values)
    click.echo(f"{'Would erase' if dry_run else 'Erased'}, for {total:,} given as {entity}:")
    for title, count in counts.items():
        click.echo(f"  {title:<24}{count:>10,}")
    if unknown:
        click.echo(
            f"No stored transaction matches {unknown:,} of them. Check that they are written as in"
            " your files. Their payments up to now stay out all the same."
        )
    click.echo("They leave every list. A later payment is stored and scored like a newcomer's.")
    click.echo("Out of reach:")
    for place in forgetting.out_of_reach():
        click.echo(f"  {harmless(place)}")
