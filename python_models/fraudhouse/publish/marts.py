"""The published tables: each is the model `fh_mart_<name>`, described in the YAML beside it."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from fraudhouse.alerts.rules import readable_columns
from fraudhouse.features.catalogue import features_of
from fraudhouse.settings.sources import slug
from fraudhouse.warehouse import Warehouse

PREFIX = "fh_mart_"


@dataclass(frozen=True)
class Column:
    stored_name: str
    name: str
    comment: str | None


@dataclass(frozen=True)
class Mart:
    name: str
    comment: str
    column_comments: dict[str, str]
    #: The column by whose day its rows are published. Without one, they are all written each time.
    day: str | None = None

    def columns(self, warehouse: Warehouse) -> list[Column]:
        """How the model's columns are published. Some exist only because of the settings."""
        settings = warehouse.settings
        stored_names = warehouse.columns_of(self.name)
        comments = {
            f"{entity}_id": f"Identifies the {entity}. Null where the transaction has none."
            for entity in settings.entities
        } | self.column_comments
        if self.name == "rule_inputs":
            comments |= {name: x.description for name, x in readable_columns(settings).items()}
        kept = {f"keep_{slug(column)}": column for column in settings.keep}
        features = {
            f"feature_{f.own_name}": f for f in features_of(settings).values() if f.own_name
        }
        taken = {name.lower() for name in stored_names}
        columns = []
        for stored in stored_names:
            name, comment = stored, comments.get(stored)
            if own_name := kept.get(stored):
                name = stored if own_name.lower() in taken else own_name
                comment = f"Your column `{own_name}`, as text. No model uses it."
            if feature := features.get(stored):
                name = stored.removeprefix("feature_")
                comment = f"Your feature. {feature.slots['definition']}."
            columns.append(Column(stored, name, comment))
        return columns


def read_marts(dbt_project: Path, has_time: bool = True) -> list[Mart]:
    return [
        Mart(
            model["name"].removeprefix(PREFIX),
            model["description"].strip(),
            {column["name"]: column["description"].strip() for column in model["columns"]},
            model["config"]["meta"].get("day") if has_time else None,
        )
        for path in sorted((dbt_project / "models" / "marts").glob(f"{PREFIX}*.yml"))
        for model in yaml.load(path.read_bytes(), yaml.CSafeLoader)["models"]
    ]
