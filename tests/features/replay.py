"""Runs the compiled feature and graph models on small histories, without starting dbt again."""

import graphlib
import json

import duckdb
import numpy as np
import pandas as pd

from fraudhouse.settings import parse_settings
from fraudhouse.simulate import simulate
from tests.projects import Project

DAY = 86_400
LOOKBACK_DAYS, DELAY_DAYS = 8, 2
STATUSES = ["approved", "declined", "refund"]
SETTINGS = {
    "entities": {"card": ["card_number"], "merchant": ["merchant"]},
    "categorical": ["category"],
    "currency": "currency",
    "status": "status",
    "numeric": ["distance_km", "north"],
    "keep": ["Land", "east"],
    "latitude": "north",
    "longitude": "east",
    "country": "land",
    "lookback_days": LOOKBACK_DAYS,
    "label_delay_days": DELAY_DAYS,
}
COLUMNS = [
    *("transaction_id", "occurred_at", "card_number", "merchant", "amount", "category"),
    *("distance_km", "is_fraud"),
]


class Replay:
    def __init__(self, directory, graph, features):
        transactions = simulate(3000, days=30).transactions
        transactions = transactions.select(COLUMNS).append_column("status", [["approved"] * 3000])
        for name, value in {"north": 1.5, "east": "2", "Land": "x"}.items():
            transactions = transactions.append_column(name, [[value] * 3000])
        project = Project.create(directory, **SETTINGS, graph=graph, features=features)
        self.features, self.settings = features, parse_settings(project.settings)
        project.add("all", transactions.append_column("currency", [["EUR"] * 3000]))
        selection = ["--select", "+fh_features", "+fh_edges", "--indirect-selection", "cautious"]
        project.build(*selection, "--write-json")
        self.basis = json.loads(project.work("select basis from fh_basis_fit").basis[0])
        nodes = json.loads((directory / "target" / "manifest.json").read_text())["nodes"]
        order = graphlib.TopologicalSorter(
            {name: node["depends_on"].get("nodes", []) for name, node in nodes.items()}
        )
        self.label_changes = nodes["model.fraudhouse.fh_label_changes"]["compiled_code"]
        self.models = {
            node["name"]: node["compiled_code"]
            for node in (nodes[name] for name in order.static_order())
            if node["path"].startswith(("features", "graph"))
            and node["name"] != "fh_stale_features"
            and node.get("language") == "sql"
            and node["config"]["materialized"] in ("fh_table", "fh_view")
        }

    def run(self, transactions, labels, new_from=0):
        """Features, edges and nodes by id, from a run whose new rows start at `new_from`."""
        self.connection = connection = duckdb.connect()
        connection.execute("attach ':memory:' as work; use work")
        connection.register("given_transactions", transactions)
        connection.register("given_labels", labels)
        labels_from = new_from - LOOKBACK_DAYS * DAY
        connection.execute(f"""
            create table fh_active_transactions as
            select * exclude (final_amount, final_status) replace (
                    final_amount::decimal(18, 4) as amount, final_status as status,
                    card_id::text as card_id, keep_land::text as keep_land
                ),
                amount::decimal(18, 4) as attempted_amount, status as attempted_status,
                (occurred_second >= {new_from})::int as run_id,
                1 as load_id, null::double as incumbent
            from given_transactions;
            create table fh_active_label_events as
            select *, false as is_verdict from given_labels
            inner join (select transaction_id, occurred_second from given_transactions)
                using (transaction_id);
            create table fh_stale_features (is_stale boolean);
            create table fh_plan as
            select 1 as run_id, null::bigint as training_from_second,
                {new_from} as targets_from_second, {labels_from} as labels_from_second,
                {labels_from - DELAY_DAYS * DAY} as window_from_second,
                true as follows_two_edges, 0 as late_from_second, {2**40} as window_to_second
        """)
        for name, sql in self.models.items():
            connection.execute(f"create table {name} as {sql}")
        features, nodes = (
            connection.sql(
                f"select transaction_id, {table}.* exclude (node) from {table}"
                " join fh_window using (node) order by transaction_id"
            )
            .df()
            .set_index("transaction_id")
            for table in ("fh_features", "fh_nodes")
        )
        edges = connection.sql("select source_id, target_id, relation from fh_edges").fetchall()
        assert len(edges) == len(set(edges))
        return features, set(edges), nodes


def history(seed, rows=150):
    """Attempts with ties, gaps of exactly a window, amendments, and labels that get overturned.

    `amount` and `status` are as attempted, and `final_amount` and `final_status` as amended.
    """
    random = np.random.default_rng(seed)
    second = random.integers(0, 24, rows) * DAY + random.choice([0, 1, 60, 61, 3600, 50000], rows)
    transactions = pd.DataFrame(
        {
            "transaction_id": [f"t{number:03}" for number in random.permutation(rows)],
            "occurred_second": second,
            "amount": random.choice([-20, 0, 5.25, 19.99, 80, 1234.5], rows),
            "currency": random.choice(["EUR", "JPY"], rows, p=[0.8, 0.2]),
            "card_id": random.choice(np.array(["a", "b", "c", None]), rows),
            "merchant_id": random.choice(["m", "n", "o"], rows),
            "num_distance_km": random.choice([1, 8, 300, np.nan], rows).astype(np.float32),
            "num_north": random.choice([-33.5, 48.25, 52.5, np.nan], rows).astype(np.float32),
            "keep_east": random.choice(["13.4", "-70,6", "151", "n/a"], rows),
            "keep_land": random.choice(np.array(["DE", "it's", "CL", None]), rows),
            "cat_category": random.choice(["food", "fuel"], rows),
        }
    )
    transactions["status"] = random.choice(STATUSES, rows, p=[0.7, 0.2, 0.1])
    is_amended = random.random(rows) < 0.3
    transactions["final_amount"] = transactions.amount + 7 * is_amended
    transactions["final_status"] = transactions.status.mask(
        is_amended, random.choice(STATUSES[:2], rows)
    )
    labelled = random.integers(0, rows, 2 * rows)
    lag = random.choice([0, DAY, DELAY_DAYS * DAY, 5 * DAY + 1, 13 * DAY], len(labelled))
    labels = pd.DataFrame(
        {
            "transaction_id": transactions.transaction_id.to_numpy()[labelled],
            "is_fraud": random.random(len(labelled)) < 0.3,
            "known_second": second[labelled] + lag,
            "precedence": random.integers(0, 3, len(labelled)),
        }
    )
    return transactions, labels
