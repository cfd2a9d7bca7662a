"""`fraudhouse report`."""

from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option


@click.command()
@click.option(
    "--model",
    is_flag=True,
    help="Write warehouse/model.html instead: the model's document, for a model-risk reviewer.",
)
@project_dir_option
def report(model: bool, project_dir: Path) -> None:
    """Write warehouse/report.html, one page that works offline.

    It shows what needs action, how much fraud is caught, what other budgets would catch and cost,
    the latest queue and the rings.
    """
    from fraudhouse.monitor.report.page import render_model_document, render_report
    from fraudhouse.monitor.status import read_status
    from fraudhouse.project_file import warehouse_folder
    from fraudhouse.publish.reader import open_published

    folder = warehouse_folder(project_dir)
    with open_published(project_dir) as published:
        status = read_status(folder)
        if model:
            path, page = folder / "model.html", render_model_document(published, status)
        else:
            budget = _daily_budget(project_dir)
            path, page = folder / "report.html", render_report(published, status, budget)
    draft = path.with_name(f".{path.name}")
    draft.write_text(page, encoding="utf-8")
    draft.replace(path)
    click.echo(f"Wrote {path}")


def _daily_budget(project_dir: Path) -> int | None:
    """Checks no other setting: when a bad one stops the builds, the report must say so."""
    from pydantic import ValidationError

    from fraudhouse.project_file import given_settings
    from fraudhouse.settings.learning import LearningSettings

    given = {k: v for k, v in given_settings(project_dir).items() if k == "daily_alert_budget"}
    try:
        return LearningSettings(**given).daily_alert_budget
    except ValidationError:
        return None
