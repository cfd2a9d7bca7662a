"""`fraudhouse demo`."""

import shlex
from pathlib import Path

import click

from fraudhouse.cli.output import print_rows
from fraudhouse.cli.review import PORT

_DATA = "simulated"
#: They are empty until an analyst adds to them on the page.
_LISTS = {
    "lists": {
        "blocked_card": {"entity": "card"},
        "blocked_device": {"entity": "device"},
        "watched_merchant": {"entity": "merchant"},
    },
    "rules": [
        {"name": "blocked", "when": "blocked_card or blocked_device", "action": "decline"},
        {"name": "watched", "when": "watched_merchant"},
    ],
}
_NEXT = """
Next:
  cd {directory}
  fraudhouse report                    # one page for a manager
  fraudhouse token me --role analyst   # prints the token to sign in with
  fraudhouse review                    # the analysts' page, at http://127.0.0.1:{port}"""
_RESULTS = {
    "What was loaded (only approved payments get a label)": """
        select
            status,
            count(*) as transactions,
            count(*) filter (where is_fraud) as fraud,
            count(*) filter (where not is_fraud) as genuine,
            count(*) filter (where is_fraud is null) as unlabelled
        from scored_transactions
        group by status
        order by status
    """,
    "The alerts with the most money at stake": """
        select alert_id, amount, fraud_probability, is_fraud, top_reason
        from alerts
        order by expected_loss desc, alert_id
        limit 10
    """,
    "Backtest: trained on the earlier transactions, tested on the later ones": """
        select metric, method, value, ci_low, ci_high
        from model_metrics
        where protocol = 'backtest'
            and metric in ('average_precision', 'roc_auc', 'precision', 'recall', 'f1')
        qualify run_id = max(run_id) over ()
        order by metric, value desc
    """,
}


@click.command()
@click.argument(
    "directory", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), default="demo"
)
@click.option(
    "--rows",
    type=click.IntRange(min=10_000),
    default=60_000,
    show_default=True,
    help="How many transactions a new demo simulates.",
)
def demo(directory: Path, rows: int) -> None:
    """Simulate transactions, build, and print the results and how to open the analysts' page.

    DIR, by default `demo`, becomes an ordinary project. A second run builds the same one again.
    """
    from fraudhouse.publish.reader import open_published
    from fraudhouse.run.runner import run_build

    _make_project(directory, rows)
    run_build(directory)
    with open_published(directory) as published:
        for title, query in _RESULTS.items():
            published.execute(query)
            click.echo(f"\n{title}\n")
            print_rows([column[0] for column in published.description], published.fetchall())
    click.echo(_NEXT.format(directory=shlex.quote(str(directory)), port=PORT))


def _make_project(directory: Path, rows: int) -> None:
    from fraudhouse.init.scaffold import refuse_existing_project, write_project
    from fraudhouse.progress import say
    from fraudhouse.project_file import given_settings
    from fraudhouse.simulate import file_settings, write_files

    settings = file_settings(_DATA) | _LISTS
    is_project = (directory / "dbt_project.yml").exists()
    if is_project and given_settings(directory).get("transactions") == settings["transactions"]:
        say(f"Using the transactions that are already in {directory}")
        return
    refuse_existing_project(directory)
    say(f"Simulating {rows:,} transactions in {directory}")
    write_files(directory / _DATA, rows)
    write_project(directory, settings)
