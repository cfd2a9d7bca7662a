"""Reads files the way a build does, without dbt."""

import os
import time

import pyarrow as pa

from fraudhouse.init.survey import settle_decimal_mark, settle_time, survey
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.load.ledger import LINES_PER_LOAD, Ledger
from fraudhouse.load.loading import Loading
from fraudhouse.settings import parse_settings

KEY = "a key for tests"
ROLES = {"id": "id", "time": ["time"], "amount": "amount"}


def age(path):
    """Makes a file look as if it had been finished an hour ago."""
    os.utime(path, (time.time() - 3600,) * 2)
    return path


def read(path, source=None, **settings):
    """The transaction records of the files at `path`, each with its `line`."""
    (path.parent / KEY_FILE).write_text(KEY)
    settings = parse_settings({"transactions": {"path": str(path), **(source or {})}, **settings})
    loading = Loading(settings, path.parent, Ledger([]))
    rows = pa.Table.from_batches(loading.transactions(), loading.transaction_schema)
    loading.loads()
    amounts = rows["amount"].cast(pa.string()).cast(pa.float64())
    rows = rows.drop_columns("amount").append_column("amount", amounts).to_pylist()
    return sorted(
        (
            row | {"line": row["row_id"] % LINES_PER_LOAD}
            for row in rows
            if row["load_id"] in loading.arrivals.loads
        ),
        key=lambda row: row["row_id"],
    )


def read_surveyed(path, **settings):
    """As `read`, in the form that the survey works out."""
    source = survey(str(path)).source
    mark = settle_decimal_mark(source, [settings["amount"]])
    source = source.model_copy(update={"decimal_mark": mark})
    form = settle_time(source, settings["time"]).model_dump(exclude_defaults=True)
    return read(path, source.model_dump(exclude_defaults=True), **form | settings)


def read_column(folder, values, field, source=None, **settings):
    """What the column `v`, beside an amount, becomes in `field`; or the row's fault."""
    path = folder / "column.csv"
    quoted = ('"' + value.replace('"', '""') + '"' for value in values)
    path.write_text("v,one\n" + "".join(f"{value},1\n" for value in quoted))
    rows = read(path, source, **{"numeric": ["one"]} | settings)
    return [row["problem"] or row[field] for row in rows]


class Refreshes:
    """One reading after another, each with the loads that those before it would have committed."""

    def __init__(self, folder, **settings):
        (folder / KEY_FILE).write_text(KEY)
        self.folder, self.settings, self.stored = folder, ROLES | settings, []

    def rows(self, request=None, changed=None):
        ledger = Ledger(self.stored, request, changed)
        loading = Loading(parse_settings(self.settings), self.folder, ledger)
        rows = pa.Table.from_batches(loading.transactions(), loading.transaction_schema)
        self.reports = pa.Table.from_batches(loading.reports(), loading.report_schema).to_pylist()
        loads = loading.loads().to_pylist()
        for load in loads:
            count = 0 if load["held_reason"] else loading.rows_read[load["load_id"]]
            load |= {"rows_read": count, "rows_new": count, "rows_conflicting": 0}
            load |= {"may_reload": None, "is_withdrawn_now": False}
            self.stored.append(load | {"last_window": load["table_window"]})
        sound = [load["load_id"] for load in loads if not load["held_reason"]]
        return [row for row in rows.to_pylist() if row["load_id"] in sound]

    def ids(self, request=None, changed=None):
        return [int(row["transaction_id"]) for row in self.rows(request, changed)]
