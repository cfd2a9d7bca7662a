"""`fraudhouse init`."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from fraudhouse.init.choices import NONE, Choices
from fraudhouse.init.presets import PRESETS
from fraudhouse.quoting import harmless

_TIME_UNITS = ["seconds", "milliseconds", "hours", "days", "order", "excel"]


def _as_mapping(_: click.Context, option: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    # A label's value may hold an equals sign, and so may the SQL of an expression.
    split = str.rpartition if option.metavar == "VALUE=MEANING" else str.partition
    mapping = {left.strip(): right for left, _, right in (split(pair, "=") for pair in pairs)}
    names = [] if option.name == "status_values" else mapping  # A blank status has a meaning too.
    is_whole = all("=" in pair for pair in pairs) and all([*names, *mapping.values()])
    if len(mapping) < len(pairs) or not is_whole:
        raise click.BadParameter(f"write each as {option.metavar}, and each name once.")
    return mapping


def _repeated(flag: str, name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    callback = _as_mapping if metavar.startswith(("NAME=", "VALUE=")) else None
    help = f"{help} Can be repeated."
    return click.option(flag, name, metavar=metavar, multiple=True, callback=callback, help=help)


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--transactions",
    metavar="PATH",
    required=True,
    help="A file, a folder or a glob, here or at s3://; or a database at postgresql://.",
)
@click.option(
    "--preset",
    type=click.Choice([*sorted(PRESETS), NONE]),
    help="A known layout. By default it is recognised from the header.",
)
@click.option("--table", metavar="NAME", help="A sheet, a table, or for Postgres a query.")
@click.option("--rising", metavar="COL", help="The column that rises with a table's new rows.")
@click.option("--join", metavar="PATH", help="Files with more columns, joined on the id.")
@click.option("--id", metavar="COL", help="The column that identifies a transaction.")
@click.option("--time", metavar="COL[+COL...]", help="The column or columns with its time.")
@click.option("--time-unit", type=click.Choice(_TIME_UNITS), help="What a numeric time counts.")
@click.option("--time-format", metavar="FORMAT", help="day_first, month_first or as %Y%m%d.")
@click.option("--timezone", metavar="ZONE", help="Of times with no offset, as Europe/Berlin.")
@click.option("--amount", metavar="COL", help="The column with its amount.")
@click.option("--amount-in-cents", is_flag=True, help="An amount of 1250 means 12.50.")
@click.option("--decimal-mark", type=click.Choice([".", ","]), help="The mark before the cents.")
@click.option("--currency", metavar="COL", help="The column with its currency.")
@click.option("--status", metavar="COL", help="The column that says how the attempt ended.")
@_repeated(
    "--status-value",
    "status_values",
    "VALUE=MEANING",
    "Read a status as approved, declined, refund or ignore; * stands for all unknown ones.",
)
@click.option("--where", metavar="SQL", help="Load only the rows that meet this condition.")
@click.option("--label", metavar="COL", help="The column that says fraud or genuine.")
@_repeated("--entity", "entities", "NAME=COL[+COL...]", "A card, merchant, device or the like.")
@_repeated("--feature", "features", "COL", "Model this column, whatever is proposed.")
@_repeated("--category", "categories", "COL", "Model this column as a category.")
@_repeated("--expression", "expressions", "NAME=SQL", "A new column: a number, or in any role.")
@_repeated("--exclude", "exclude", "COL", "Leave this column out.")
@_repeated("--keep", "keep", "COL", "Publish this column, but do not model it.")
@click.option("--incumbent", metavar="COL", help="The score you have today, to compare with.")
@_repeated("--labels", "labels", "PATH", "A feed of chargebacks, fraud reports or verdicts.")
@_repeated("--label-table", "label_tables", "NAME", "As --table, for all feeds or each in turn.")
@_repeated("--label-rising", "label_risings", "COL", "As --rising, for a feed that has it.")
@_repeated("--label-key", "label_keys", "[KEY=]COL", "A feed's column that finds the transaction.")
@_repeated("--label-time", "label_times", "COL", "A column with the labels' report times.")
@_repeated("--label-outcome", "label_outcomes", "COL", "A feed's column with the outcome.")
@_repeated(
    "--label-value",
    "label_values",
    "VALUE=MEANING",
    "Read a value as fraud, genuine or ignore; * stands for all that init does not know.",
)
@click.option(
    "--label-delay-days",
    type=click.FloatRange(min=0),
    metavar="N",
    help="Days until a label can be trusted. By default, from the report times, or 30.",
)
def init(directory: Path, **flags: Any) -> None:
    """Make a project in DIR for your data, and print the roles that it proposes.

    Flags overrule a preset or a proposal, and `none` in place of a column leaves that role empty.
    All of it is written to DIR/dbt_project.yml, where you can change it.
    An existing project is never overwritten.
    """
    from fraudhouse.init.proposal import propose
    from fraudhouse.init.scaffold import refuse_existing_project, write_project
    from fraudhouse.init.summary import summary

    refuse_existing_project(directory)
    proposal = propose(Choices(**flags), directory)
    write_project(directory, proposal.settings)
    for line in summary(proposal):
        click.echo(harmless(line))
    click.echo(f"\nWrote {directory / 'dbt_project.yml'}. Check the settings there, then run:")
    click.echo(f"  cd {shlex.quote(str(directory))} && fraudhouse build")
