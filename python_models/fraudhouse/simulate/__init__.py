"""Seeded card payments with planted fraud, for the demo, the tests and the benchmarks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from fraudhouse.simulate.tables import Exporter, fraud_reports, times
from fraudhouse.simulate.timeline import Timeline
from fraudhouse.simulate.world import DAY

DAYS = 120
FRAUD_RATE = 0.015
LABEL_DELAY_DAYS = 14


@dataclass(frozen=True)
class Simulation:
    transactions: pa.Table
    """In time order, with the label `is_fraud`."""
    reports: pa.Table
    """transaction_id and reported_at of every fraud; the last ones fall after the period."""
    truth: pa.Table
    """For each transaction: is_fraud, kind, and the ring or compromised_merchant behind it."""
    rings: pa.Table
    """Each ring, card_number and device that were used together."""
    compromised_merchants: pa.Table
    """merchant, breached_from, breached_until."""


def simulate(
    rows: int, seed: int = 0, days: int = DAYS, fraud_rate: float = FRAUD_RATE
) -> Simulation:
    """Exactly `rows` payments, in memory. `write_files` streams the same ones to disk."""
    timeline = Timeline(rows, seed, days, fraud_rate)
    exporter = Exporter(timeline.world)
    payments, report_seconds = map(np.concatenate, zip(*timeline.chunks(), strict=True))
    transactions = exporter.transactions(payments, rows_before=0)
    truth = exporter.truth(payments, transactions)
    members = transactions.select(["card_number", "device"]).add_column(0, "ring", truth["ring"])
    return Simulation(
        transactions=transactions,
        reports=fraud_reports(transactions, report_seconds).sort_by("reported_at"),
        truth=truth,
        rings=members.drop_null().group_by(members.column_names, use_threads=False).aggregate([]),
        compromised_merchants=exporter.compromised_merchants(timeline.breaches),
    )


def write_files(
    folder: Path, rows: int, seed: int = 0, days: int = DAYS, fraud_rate: float = FRAUD_RATE
) -> None:
    """Writes what a team holds on the last day: unlabelled payments, and the reports so far."""
    timeline = Timeline(rows, seed, days, fraud_rate)
    exporter = Exporter(timeline.world)
    for name in ("transactions", "chargebacks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    end = times(np.array([days * DAY]))[0]
    written = 0
    for part, (payments, report_seconds) in enumerate(timeline.chunks()):
        transactions = exporter.transactions(payments, rows_before=written)
        written += len(payments)
        unlabelled = transactions.drop_columns("is_fraud")
        parquet.write_table(unlabelled, folder / "transactions" / f"part-{part:04}.parquet")
        reports = fraud_reports(transactions, report_seconds)
        arrived = reports.filter(pc.field("reported_at") < end).sort_by("reported_at")
        csv.write_csv(arrived, folder / "chargebacks" / f"part-{part:04}.csv")


def roles() -> dict[str, Any]:
    """The settings that map the simulator's columns, whatever holds them."""
    return {
        "id": "transaction_id",
        "time": ["occurred_at"],
        "amount": "amount",
        "entities": {"card": ["card_number"], "merchant": ["merchant"], "device": ["device"]},
        "numeric": ["distance_km"],
        "categorical": ["category", "channel"],
        "label_delay_days": LABEL_DELAY_DAYS,
    }


def file_settings(folder: str | Path) -> dict[str, Any]:
    """The settings of a project on what `write_files` wrote to `folder`."""
    feed = {"path": f"{folder}/chargebacks", "reported_at": ["reported_at"]}
    return {"transactions": {"path": f"{folder}/transactions"}, **roles(), "labels": [feed]}
