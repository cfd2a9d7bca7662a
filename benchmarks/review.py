"""How long the analysts' pages take to open over a large history.

    fraudhouse demo
    python benchmarks/review.py demo --folder /tmp/large

It multiplies the demo's published rows, each copy with cards, devices and ids of its own, and
adds a long record of verdicts and of decisions at checkout. Then it asks a real server.
"""

import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import click
import duckdb
import httpx
import psutil
from measuring import print_header, print_row

from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.review.wording import address, address_of
from fraudhouse.stores import Decision, ReviewStore, ServeStore, Verdict
from fraudhouse.web.tokens import Tokens

MULTIPLIED = (
    *("scored_transactions", "alerts", "alert_reasons", "alert_links", "unqueued_flags"),
    *("rings", "ring_members", "cards_at_risk"),
)
IDS = ("transaction_id", "linked_transaction_id", "alert_id", "covered_by", "ring_id")
IDS += ("device_id", "identifier")
VERDICTS, DECISIONS = 20_000, 50_000
#: The published `rule_inputs` has at most 200,000 rows, however long the history is.
RULE_INPUTS = 200_000


def multiply(demo: Path, folder: Path, rows: int):
    (folder / "warehouse").mkdir(parents=True)
    for name in ("dbt_project.yml", ".fraudhouse.key"):
        shutil.copy(demo / name, folder)
    with duckdb.connect() as sql:
        sql.execute(
            f"attach {quoted_text(demo / 'warehouse/fraud.duckdb')} as demo (read_only);"
            f"attach {quoted_text(folder / 'warehouse/fraud.duckdb')} as large"
            " (storage_version 'v1.0.0'); use demo"
        )
        [(own,)] = sql.execute("select count(*) from scored_transactions").fetchall()
        copies = dict.fromkeys(MULTIPLIED, -(-rows // own))
        copies["rule_inputs"] = -(-min(rows, RULE_INPUTS) // own)
        for (table,) in sql.execute("show tables").fetchall():
            columns = ", ".join(
                f"{_of_a_copy(name)} as {quoted_name(name)}" for name in sql.table(table).columns
            )
            # The copies of a row follow it, so that a card's payments lie far apart.
            source = f"(select *, unnest(range({copies.get(table, 1)})) as copy from {table})"
            sql.execute(f"create table large.{table} as select {columns} from {source}")
        payments = sql.sql(
            "select transaction_id, card_id, card_last4, merchant_id, amount::double as amount,"
            " epoch(occurred_at)::bigint as occurred_second from large.alerts"
        ).to_arrow_table()
    _fill_stores(folder / "warehouse", payments.to_pylist())


def _of_a_copy(column: str) -> str:
    if column == "card_id":
        return "sha256(card_id || copy)"
    return f"{column} || '-' || copy" if column in IDS else quoted_name(column)


def _fill_stores(warehouse: Path, payments: list[dict]):
    judged = (each["transaction_id"] for each in payments[:VERDICTS])
    ReviewStore(warehouse).record(
        [Verdict(transaction_id=each, verdict="fraud", reviewer="analyst") for each in judged]
    )
    ServeStore(warehouse).record(
        [
            Decision(
                transaction_id=f"served-{number}",
                payment=payment,
                decision="approve" if number % 100 else "review",
                fraud_probability=0.5,
            )
            for number, payment in enumerate(random.choices(payments, k=DECISIONS))
        ]
    )


def pages(folder: Path, count: int) -> dict[str, list[str]]:
    """Each case, card and device is opened once, so none is in a cache of its own."""
    with duckdb.connect(folder / "warehouse/fraud.duckdb", read_only=True) as published:
        [(payments, alerts)] = published.execute(
            "select count(*), (select count(*) from alerts) from scored_transactions"
        ).fetchall()
        chosen = published.execute(
            "select transaction_id, card_id, device_id, merchant_id from alerts"
            f" where device_id is not null order by hash(alert_id) limit {3 * count}"
        ).fetchall()
    print(f"{payments:,} transactions, {alerts:,} alerts")
    return {
        "The queue": ["/"] * count,
        "The queue, all states": ["/?state=all"] * count,
        "The queue of a merchant": [address("/", merchant=row[3]) for row in chosen[:count]],
        "A case": [address_of("transaction", row[0]) for row in chosen[:count]],
        "A card": [address_of("card", row[1]) for row in chosen[count : 2 * count]],
        "A device": [address_of("device", row[2]) for row in chosen[2 * count :]],
        "A merchant": [address_of("merchant", row[3]) for row in chosen[:3]],
    }


@click.command()
@click.argument("demo", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--folder", required=True, type=Path, help="Made if it is missing, and kept.")
@click.option("--rows", default=15_000_000, show_default=True)
@click.option("--count", default=20, show_default=True, help="Requests for each kind of page.")
def main(demo: Path, folder: Path, rows: int, count: int):
    random.seed(0)
    if not folder.exists():
        multiply(demo, folder, rows)
    wanted, tokens, name = pages(folder, count), Tokens(folder), f"benchmark {time.time_ns()}"
    token, started = tokens.create(name, "analyst"), time.perf_counter()
    command = [sys.executable, "-m", "fraudhouse", "review", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(filter(None, (re.search(r"http\S+", line) for line in server.stderr)))[0]
            print(f"Ready after {time.perf_counter() - started:.1f} s")
            process = psutil.Process(server.pid)
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.post("/sign-in", data={"token": token})
                print_header("Page", "Median, ms", "Slowest, ms", "The server's CPU, ms")
                for title, addresses in wanted.items():
                    before = sum(process.cpu_times()[:2])
                    answers = [client.get(each).raise_for_status() for each in addresses]
                    took = [answer.elapsed.total_seconds() for answer in answers]
                    cpu = (sum(process.cpu_times()[:2]) - before) / len(took)
                    figures = (statistics.median(took), max(took), cpu)
                    print_row(title, *(f"{1000 * seconds:,.0f}" for seconds in figures))
            print(f"\nThe server holds {process.memory_info().rss / 2**30:.1f} GiB.")
        finally:
            server.terminate()
            tokens.revoke(name)


if __name__ == "__main__":
    main()
