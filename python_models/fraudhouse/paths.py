"""Where the published file and the files that ship with the package are."""

from pathlib import Path

PUBLISHED_FILE = "fraud.duckdb"

_PACKAGE = Path(__file__).resolve().parent


def shipped(folder: str) -> Path:
    """`dbt_project` or `sql`: in the checkout when run from one, else inside the wheel."""
    in_checkout = _PACKAGE.parent.name == "python_models"
    return (_PACKAGE.parents[1] if in_checkout else _PACKAGE / "shipped") / folder
