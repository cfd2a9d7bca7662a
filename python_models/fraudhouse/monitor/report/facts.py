"""Reads a page's figures, which the SQL files beside this one define as temporary views."""

from importlib.resources import files

from duckdb import DuckDBPyConnection

from fraudhouse.monitor.report.queries import Row, rows


class Facts:
    def __init__(self, published: DuckDBPyConnection, page: str) -> None:
        self.published = published
        for name in ("common", page):
            published.execute((files(__package__) / f"{name}.sql").read_text("utf-8"))

    def rows(self, view: str) -> list[Row]:
        return rows(self.published, f"from {view}")

    def row(self, view: str) -> Row | None:
        return next(iter(self.rows(view)), None)
