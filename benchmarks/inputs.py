"""Builds a data set as far as the inputs of training, and opens those as a `Window`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from pyarrow import parquet

from fraudhouse.learning.keys.step import planned_keys
from fraudhouse.learning.window import Window
from fraudhouse.simulate import LABEL_DELAY_DAYS, simulate
from fraudhouse.warehouse import Warehouse

SHUFFLED_ROWS = 300_000
SIMULATED = {"rows": 200_000, "fraud_rate": 0.015}
MODELS = {"run": "settings", "window_rows": "window", "run_keys": "keys"} | {
    name: name for name in ("clock", "training_rows", "features", "nodes", "node_edges")
}


@dataclass(frozen=True)
class Case:
    #: A file in DATA. None is the simulator.
    file: str | None
    label: str
    protocol: str = "backtest"
    #: A query on `source` that makes the file to use.
    query: str | None = None
    flags: tuple[str, ...] = ()


ULB = Case("creditcard.csv", "Class")
SETS = {
    "handbook": Case("handbook.parquet", "TX_FRAUD", "handbook"),
    "ieee_cis": Case("train_transaction.csv", "isFraud"),
    "sparkov": Case("sparkov.parquet", "is_fraud"),
    "ulb": ULB,
    "simulator": Case(None, "is_fraud", flags=("--label-delay-days", str(LABEL_DELAY_DAYS))),
}
CASES = {
    **SETS,
    # Names that no preset knows, and only the card as a hint.
    "ieee_cis_renamed": Case(
        "train_transaction.csv",
        "is_fraud",
        query="""
            select TransactionID as id, TransactionDT as seconds, TransactionAmt as amount,
                isFraud as is_fraud, columns(* exclude (TransactionID, TransactionDT,
                TransactionAmt, isFraud)) as 'x_\\0'
            from source left join read_csv('{data}/train_identity.csv', sample_size = -1)
            using (TransactionID) order by id
        """,
        flags=(
            "--time",
            "seconds",
            "--time-unit",
            "seconds",
            "--entity",
            "card=x_card1+x_addr1",
            "--label-delay-days",
            "7",
        ),
    ),
    "ulb_holdout": replace(ULB, protocol="holdout"),
    "small_ulb": replace(
        ULB,
        protocol="holdout",
        query="from source qualify row_number() over (partition by Class order by hash(Time, V1))"
        " <= if(Class = 1, 60, 19940)",
    ),
    **{
        f"{name}_shuffled": replace(
            case,
            protocol="backtest",
            query=f"""
                with head as (from source limit {SHUFFLED_ROWS})
                select head.* replace (drawn as {case.label}) from head positional join (
                    select {case.label} as drawn from head order by hash(row_number() over ())
                )
            """,
        )
        for name, case in SETS.items()
    },
}


def open_window(case: Case, data: Path, folder: Path) -> Window:
    """A folder that holds the case already is not built again."""
    database = folder / "project" / "warehouse" / "work.duckdb"
    if not database.exists():
        _build(case, data, folder)
    connection = duckdb.connect(database, read_only=True)
    inputs = {name: connection.table(f"fh_{model}") for name, model in MODELS.items()}
    warehouse = Warehouse(connection, **inputs)
    keys = planned_keys(warehouse, "evaluation" if warehouse.request else "training")
    return Window(warehouse, case.protocol != "holdout", keys=keys)


def _build(case: Case, data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    file = data / case.file if case.file else folder / "simulated.parquet"
    if not case.file:
        parquet.write_table(simulate(**SIMULATED).transactions, file)
    if case.query:
        read = duckdb.read_parquet if file.suffix == ".parquet" else duckdb.read_csv
        source = read(str(file), **({"sample_size": -1} if file.suffix == ".csv" else {}))
        file = folder / "derived.parquet"
        source.query("source", case.query.format(data=data)).to_parquet(str(file))
    programs = Path(sys.executable).parent
    flags = ["--transactions", file, "--label", case.label, *case.flags]
    init = [programs / "fraudhouse", "init", folder / "project", *flags]
    subprocess.run(init, check=True, stdout=subprocess.DEVNULL)
    request = {"FRAUDHOUSE_REQUEST": json.dumps({"evaluate": {"protocol": case.protocol}})}
    dbt = [programs / "dbt", "run", "--quiet", "--select", *(f"+fh_{m}" for m in MODELS.values())]
    subprocess.run(dbt, check=True, cwd=folder / "project", env=os.environ | request)
