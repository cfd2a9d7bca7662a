"""`fraudhouse unload`."""

from pathlib import Path

import click

from fraudhouse.cli.options import find_load, project_dir_option
from fraudhouse.quoting import harmless

# A model learned from a load if it was trained later, on a period with rows or labels of it.
_TRAINED_ON = """
with touched as (
    select distinct occurred_at from scored_transactions
    where load_id = $1
        or transaction_id in (select transaction_id from label_events where load_id = $1)
)
select model_version, is_champion from model_versions
where run_id >= (select run_id from loads where load_id = $1) and exists (
    select 1 from touched
    where occurred_at is null or occurred_at between trained_from and trained_through
)
order by model_version
"""


@click.command()
@click.argument("load")
@click.option(
    "--allow-reload",
    is_flag=True,
    help="Read the same file again, as after correcting a setting. Else it must change first.",
)
@click.option("--retrain", is_flag=True, help="Also train a challenger without its rows.")
@project_dir_option
def unload(load: str, allow_reload: bool, retrain: bool, project_dir: Path) -> None:
    """Withdraw a file that was loaded by mistake.

    LOAD is a load_id or a file's name, from the table `loads`. Its rows and labels are removed for
    good, and its alerts free their places in the queue. This runs two builds.
    """
    from fraudhouse.publish.reader import open_published
    from fraudhouse.run.runner import run_build

    with open_published(project_dir) as published:
        load_id, path = find_load(published, load)
        models = published.execute(_TRAINED_ON, [load_id]).fetchall()

    run_build(project_dir, {"unload": [load_id], "allow_reload": allow_reload, "retrain": retrain})

    click.echo(f"Withdrew load {load_id} ({harmless(path)}).")
    with open_published(project_dir) as published:
        count = "select count(*) from scored_transactions where load_id = ?"
        [(spared,)] = published.execute(count, [load_id]).fetchall()
    if spared:
        click.echo(f"{spared:,} of its transactions stay, because another load holds them too.")
    names = [f"version {version}{' (in service)' * in_service}" for version, in_service in models]
    click.echo(f"Models that trained on it: {', '.join(names) or 'none'}.")
    if any(in_service for _, in_service in models) and not retrain:
        click.echo("`fraudhouse build --retrain` trains a challenger without it.")
