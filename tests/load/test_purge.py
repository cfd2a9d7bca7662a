"""Real builds store no secret, and take out those that an earlier release or run stored."""

import json
import random
import tarfile

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from fraudhouse.init.scaffold import write_project
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.layouts import transaction_layout
from fraudhouse.load.purge import Purge
from fraudhouse.load.stores import ParquetStore
from fraudhouse.run.spark.storage import Storage
from fraudhouse.settings import parse_settings
from tests.load.planted import Card, grouped, leaks, payment, write_rows
from tests.load.staged import ROLES, Staged
from tests.projects import Project
from tests.run.test_formats import FORMATS, KEY

DRAW = random.Random(0)
CARDS = [Card.drawn(DRAW) for _ in range(25)]


def store_as_format_1_did(directory):
    """Plants what that release kept of secret columns, and of cards that it did not find."""
    planted = pa.Table.from_pylist(
        [
            {"n": n, "code": int(card.code), "block": card.block, "expiry": card.expiry}
            | {"note": f"{grouped(card.number, '.')} {card.tracks[3]}", "number": card.number}
            for n, card in enumerate(CARDS)
        ]
    )
    with duckdb.connect(directory / "warehouse/work.duckdb") as database:
        database.register("planted", planted)
        database.execute(
            """
            create or replace table fh_transactions as
            select stored.*, cast(code as float) as num_cvv, block as cat_pin_block,
                expiry as cat_valid_thru, if(row_id % 9 = 0, note, 'ok') as keep_note,
                if(n < 5, number, 'token ' || n) as account_id
            from fh_transactions as stored join planted on row_id % 25 = n order by row_id;
            create table fh_typed as from fh_transactions;
            create table dropped as from planted, range(2000); checkpoint; drop table dropped;
            update fh_findings set feature = 'seen__category__count__valid_thru',
                words = '3 payments with valid_thru "' || expiry || '"'
            from planted where record = 'reason' and place = 2 and row_id % 25 = n;
            update fh_alerts set subject = number from planted where row_id % 25 = n and n < 5;
            insert into fh_rejected_rows by name select 1 as load_id, 1 as run_id, 9000 + n as line,
                'transactions' as source, 'data/a.csv' as path, 'broken' as outcome,
                'amount is ''' || expiry || ''', which is not a number' as reason from planted
            """
        )
        for n in range(60):
            rules = ", ".join(f"'{card.number}'" for card in CARDS)
            database.execute(f"create view fh_old_{n} as select '' in ({rules}) as is_matched")
    for name in ("logs/dbt.log", "logs/dbt.log.1", "target/run/fraudhouse/models/old.sql"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(CARDS[0].tracks[0])


def test_an_upgrade_purges_format_1_and_keeps_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDHOUSE_KEY", KEY)
    with tarfile.open(FORMATS / "1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    settings = json.loads((tmp_path / "settings.json").read_text())
    settings["numeric"] += ["cvv"]
    settings["categorical"] += ["pin_block", "valid_thru"]
    settings |= {"keep": ["note"], "rules": [{"name": "a", "when": f"card_id = {CARDS[9].number}"}]}
    project = Project(tmp_path, settings)
    write_project(tmp_path, settings)
    store_as_format_1_did(tmp_path)
    arriving = parquet.read_table(tmp_path / "data/next.parquet")
    cards = [CARDS[n % 25] for n in range(len(arriving))]
    for name, part in {"cvv": "code", "pin_block": "block", "valid_thru": "expiry"}.items():
        arriving = arriving.append_column(name, [[getattr(card, part) for card in cards]])
    project.add("next", arriving.append_column("note", [["ok"] * len(cards)]))
    assert {"warehouse/work.duckdb", "logs/dbt.log"} <= leaks(tmp_path, CARDS).keys()
    kept = (
        "select transaction_id, fraud_probability, amount, card_id, cat_channel, num_distance_km"
        " from fh_scores join fh_transactions using (transaction_id)"
        " where fh_scores.run_id = 1 order by all"
    )
    before = project.work(kept)

    project.build()

    assert leaks(tmp_path, CARDS) == {}
    assert project.work(kept).equals(before)
    stored = project.work("from fh_transactions where run_id = 1")
    assert project.work("select num_cvv, cat_valid_thru from fh_transactions").isna().all(axis=None)
    assert (stored["keep_note"] == "ok").sum() == (stored["row_id"] % 9 > 0).sum()
    assert stored["account_id"].nunique() == 25
    models = project.work("select model_version, model is null from fh_models where is_promoted")
    assert sorted(models.values.tolist()) == [[1, True], [2, False]]
    scored_anew = project.published("from scored_transactions where model_version = 2")
    assert sorted(scored_anew["transaction_id"]) == sorted(arriving["transaction_id"].to_pylist())
    assert (tmp_path / "warehouse/work.duckdb").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "warehouse/fraud.duckdb").stat().st_mode & 0o044


def test_a_secret_that_shows_later_takes_its_stored_values_along(tmp_path):
    project = Staged.create(tmp_path, **ROLES | {"keep": ["cvv_check"], "label": None})

    def arrive(name, first, cards):
        rows = [payment(first + n, c) | {"cvv_check": c.code} for n, c in enumerate(cards)]
        write_rows(tmp_path / "data" / name, rows)

    (tmp_path / "data/bare.csv").write_text(
        f"t,2024-01-01,5,cvv {CARDS[0].code},{CARDS[0].expiry}\n"
    )
    assert "holds values" in project.try_stage()["fh_new_loads"]
    assert leaks(tmp_path, CARDS) == {}
    assert (tmp_path / "warehouse/.new_transactions.arrow").stat().st_mode & 0o777 == 0o600
    (tmp_path / "data/bare.csv").unlink()

    # So few codes could be the answers of a check.
    stored = "select count(*), count(keep_cvv_check) from fh_transactions"
    arrive("a.csv", 0, CARDS[:12] * 2)
    project.stage()
    assert project.execute(stored) == [(24, 24)]
    arrive("b.csv", 24, CARDS)
    project.stage()
    assert project.execute(stored) == [(49, 0)]
    assert leaks(tmp_path, CARDS) == {}


def test_parquet_history_is_rewritten_and_its_old_copies_removed(tmp_path):
    storage = Storage(tmp_path, is_private=True)
    times = pc.cast(pa.array(range(25)), pa.timestamp("us"))
    ids = [f"{card.number}={card.stripe}" if n < 2 else f"t{n}" for n, card in enumerate(CARDS)]
    tables = {
        "fh_transactions": {"transaction_id": ids, "occurred_at": times}
        | {"row_id": range(25), "row_hash": [0] * 25, "cat_expiry": [c.expiry for c in CARDS]},
        "fh_scores": {"transaction_id": ids},
        "fh_findings": {"linked_id": ids},
        "fh_runs": {"format_version": [2]},
    }
    files = {name: storage.history / name / "part.parquet" for name in tables}
    for name, path in files.items():
        path.parent.mkdir(parents=True)
        rows = pa.table(tables[name])
        rows = rows.append_column("run_id", pa.repeat(1, len(rows)))
        parquet.write_table(rows, path, use_deprecated_int96_timestamps=True)
    for edition in ("run_1", "run_2"):
        (storage.published / edition).mkdir(parents=True)
    (storage.published / "run_1/data").write_text(ids[0])
    (storage.published / "current").symlink_to("run_1")
    layout = transaction_layout(parse_settings({"id": "id", "categorical": ["expiry"]}), [])
    refreshed = []

    store = ParquetStore(storage.history, refreshed.append)
    store.overwrite(Purge(store, layout, CardGuard(b"a key"), {}).cleaners())
    storage.note_purge()
    storage.clear_last_run()
    assert (storage.published / "run_1").exists()
    (storage.published / "current").unlink()
    (storage.published / "current").symlink_to("run_2")
    storage.clear_retired()

    assert leaks(tmp_path, CARDS) == {}
    assert set(refreshed) == set(tables)
    transactions, scores = (parquet.ParquetFile(files[name]) for name in list(tables)[:2])
    assert transactions.read()["transaction_id"] == scores.read()["transaction_id"]
    assert transactions.read()["transaction_id"].to_pylist()[2:] == ids[2:]
    assert transactions.schema.column(1).physical_type == "INT96"
    assert not files["fh_findings"].exists()
    assert storage.history.stat().st_mode & 0o777 == 0o700
