"""A real project of which only the models that load rows and labels are built."""

from datetime import datetime, timedelta

import duckdb

from tests.projects import Project

START = datetime(2024, 1, 1)
STAGING = [
    "fraudhouse.run",
    "fraudhouse.load",
    "fraudhouse.labels",
    "fh_erasures",
    "fh_file_measures",
    "fh_file_checks",
    "fh_held_files",
    "fh_mart_loads",
    "fh_mart_label_events",
    "fh_mart_rejected_rows",
]
ROLES = {
    "id": "id",
    "time": ["time"],
    "amount": "amount",
    "label": "fraud",
    "entities": {"card": ["card"]},
    "numeric": [],
    "categorical": [],
    "label_delay_days": 2,
}


def day(number):
    return START + timedelta(days=number)


class Staged(Project):
    def write(self, name, header, rows):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [[header], *rows]))

    def try_stage(self, *more, **request):
        selection = ("--select", *STAGING, *more, "--indirect-selection", "cautious")
        return self.dbt("build", *selection, request=request)

    def stage(self, *more, **request):
        """Builds, and commits the run as the end of a whole build would."""
        failures = self.try_stage(*more, **request)
        assert not failures, failures
        self.execute(
            "create table if not exists fh_runs (run_id integer, format_version integer);"
            " insert into fh_runs select run_id, 2 from fh_settings"
        )

    def execute(self, sql):
        with duckdb.connect(self.directory / "warehouse" / "work.duckdb") as connection:
            [(schema,)] = connection.sql(
                "select schema_name from duckdb_tables() where table_name = 'fh_settings'"
            ).fetchall()
            return connection.execute(f"use {schema}; {sql}").fetchall()

    def labels(self, transaction_id):
        return self.execute(
            "select source, is_fraud, known_at from fh_mart_label_events"
            f" where transaction_id = '{transaction_id}' order by precedence, known_at"
        )
