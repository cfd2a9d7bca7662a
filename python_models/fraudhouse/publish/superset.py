"""Writes the dashboard of superset.yml in the format that Superset imports."""

import uuid
import zipfile
from pathlib import Path
from typing import Any

import yaml
from duckdb import DuckDBPyConnection

Config = dict[str, Any]


def dashboard_rows() -> list[list[Config]]:
    return yaml.safe_load(Path(__file__).with_suffix(".yml").read_bytes())


def write_bundle(published: DuckDBPyConnection, file_path: str, bundle: Path) -> None:
    rows, ids = dashboard_rows(), _Ids(file_path)
    charts = [chart for row in rows for chart in row]
    files = {
        "metadata": {"type": "Dashboard"},
        "databases/fraudhouse": _database(file_path, ids),
        "dashboards/fraud": _dashboard(rows, ids),
        **{f"charts/{number}": _chart(chart, ids) for number, chart in enumerate(charts)},
        **{
            f"datasets/fraudhouse/{table}": _dataset(published, table, ids)
            for table in sorted({chart["table"] for chart in charts})
        },
    }
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, config in files.items():
            text = yaml.safe_dump(config | {"version": "1.0.0"})
            archive.writestr(f"fraudhouse/{name}.yaml", text)


class _Ids:
    """The same for one file, so a second import replaces the first, and different for another."""

    def __init__(self, file_path: str) -> None:
        self.root = uuid.uuid5(uuid.NAMESPACE_URL, file_path)

    def __call__(self, name: str) -> str:
        return str(uuid.uuid5(self.root, name))


def _database(file_path: str, ids: _Ids) -> Config:
    return {
        "database_name": f"fraudhouse {ids('database')[:6]}",
        "uuid": ids("database"),
        "sqlalchemy_uri": f"duckdb:///{file_path}?access_mode=read_only",
        # DuckDB can read any file of the server's, which a dashboard has no need of.
        "extra": {"engine_params": {"connect_args": {"config": {"enable_external_access": False}}}},
        "expose_in_sqllab": False,
        "allow_csv_upload": False,
    }


def _dataset(published: DuckDBPyConnection, table: str, ids: _Ids) -> Config:
    columns = published.execute(
        "select column_name, data_type, comment from duckdb_columns() where table_name = ?", [table]
    ).fetchall()
    return {
        "table_name": table,
        "schema": "main",
        "uuid": ids(table),
        "database_uuid": ids("database"),
        "metrics": [],
        "columns": [
            {
                "column_name": name,
                "type": type,
                "description": comment,
                "is_dttm": type in ("DATE", "TIMESTAMP"),
                "groupby": True,
                "filterable": True,
            }
            for name, type, comment in columns
        ],
    }


def _chart(chart: Config, ids: _Ids) -> Config:
    params = chart["params"] | {"adhoc_filters": []}
    if "metric" in params:
        params["metric"] = _metric(**params["metric"])
    if "metrics" in params:
        params["metrics"] = [_metric(**metric) for metric in params["metrics"]]
    if "where" in chart:
        params["adhoc_filters"] = [_expression(chart["where"]) | {"clause": "WHERE"}]
    return {
        "slice_name": chart["name"],
        "uuid": ids(chart["name"]),
        "dataset_uuid": ids(chart["table"]),
        "viz_type": params["viz_type"],
        "params": params,
    }


def _metric(label: str, sql: str) -> Config:
    return _expression(sql) | {"label": label, "hasCustomLabel": True}


def _expression(sql: str) -> Config:
    return {"expressionType": "SQL", "sqlExpression": sql}


def _dashboard(rows: list[list[Config]], ids: _Ids) -> Config:
    position: Config = {"DASHBOARD_VERSION_KEY": "v2"}

    def place(kind: str, name: object, children: list[str], **meta: Any) -> str:
        key = f"{kind}{name}"
        position[key] = {"id": key, "type": kind, "children": children, "meta": meta}
        return key

    def place_chart(chart: Config) -> str:
        number, (width, height) = len(position), chart["size"]
        meta = {"chartId": number, "uuid": ids(chart["name"]), "sliceName": chart["name"]}
        return place("CHART", f"-{number}", [], width=width, height=height, **meta)

    row_keys = [
        place("ROW", f"-{number}", list(map(place_chart, row)), background="BACKGROUND_TRANSPARENT")
        for number, row in enumerate(rows)
    ]
    place("ROOT", "_ID", [place("GRID", "_ID", row_keys)])
    return {
        "dashboard_title": "Fraud",
        "uuid": ids("dashboard"),
        "published": True,
        "position": position,
        "metadata": {},
    }
