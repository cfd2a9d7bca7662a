"""The same server, booster and store of decisions, with features from Feast's local online store.

benchmarks/serve.py runs this with the Python of Feast's own virtual environment. Feast holds each
entity's features as of the last build, and a request updates nothing. It is also spared the checks
and the hashing of values, the rules and the reasons.
"""

import json
from pathlib import Path

import click
import duckdb
import numpy as np
import pandas as pd
from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
from feast.types import Float32

from fraudhouse.cli.listening import listening_options
from fraudhouse.cli.options import project_dir_option
from fraudhouse.graph.rows import Rows
from fraudhouse.learning.model import Model
from fraudhouse.project_file import read_settings, warehouse_folder
from fraudhouse.serve.app import decision_api
from fraudhouse.serve.calls import Reply
from fraudhouse.stores import Decision, ServeStore
from fraudhouse.web.tokens import Tokens


class FeastResponder:
    def __init__(self, project_dir: Path, built: Path):
        self.settings = read_settings(project_dir)
        self.decisions = ServeStore(warehouse_folder(project_dir))
        work = duckdb.connect(warehouse_folder(built) / "work.duckdb", read_only=True)
        self.model = Model.from_bytes(work.execute("select model from fh_champion").fetchone()[0])
        self.columns = tuple(self.model.detector.encoder_.columns)
        config = RepoConfig(
            project="benchmark",
            provider="local",
            registry={"path": str(project_dir / "registry.db"), "cache_ttl_seconds": 0},
            online_store={"type": "sqlite", "path": str(project_dir / "online.db")},
            entity_key_serialization_version=3,
        )
        self.store = FeatureStore(repo_path=str(project_dir), config=config)
        self.features, self.known = [], {}
        for entity in self.settings.entities:
            self._fill(entity, work, project_dir)
        work.close()

    def _entity_of(self, column: str) -> str:
        named = (entity for entity in self.settings.entities if f"__{entity}__" in column)
        return next(named, next(iter(self.settings.entities)))

    def _fill(self, entity: str, work, folder: Path):
        """One feature view, with the latest features of each card or merchant."""
        names = [name for name in self.columns if self._entity_of(name) == entity]
        work.execute(
            f"""
            copy (
                select cast(dense_rank() over (order by {entity}_key) as bigint) as {entity},
                    to_timestamp(occurred_second) as event_timestamp, {", ".join(names)}
                from fh_features join fh_window using (node)
                qualify row_number() over (partition by {entity}_key order by node desc) = 1
            ) to '{folder / entity}.parquet'
            """
        )
        key = Entity(name=entity, value_type=ValueType.INT64)
        view = FeatureView(
            name=entity,
            entities=[key],
            schema=[Field(name=name, dtype=Float32) for name in names],
            source=FileSource(path=f"{folder / entity}.parquet", timestamp_field="event_timestamp"),
        )
        self.store.apply([key, view])
        latest = pd.read_parquet(f"{folder / entity}.parquet")
        self.store.write_to_online_store(entity, latest)
        self.features += [f"{entity}:{name}" for name in names]
        self.known[entity] = len(latest)

    def answer(self, calls):
        payments = [json.loads(call.body) for call in calls]
        # The work database has no raw ids. Any key that is stored costs the same to look up.
        keys = {
            entity: [hash(each[columns[0]]) % self.known[entity] + 1 for each in payments]
            for entity, columns in self.settings.entities.items()
        }
        found = self.store.get_online_features(self.features, keys).to_dict()
        found["row__amount"] = [each[self.settings.amount] for each in payments]
        features = np.array([found[name] for name in self.columns], np.float32).T
        risk = self.model.detector.score(Rows(self.columns, features, np.zeros(len(calls)))).risk
        decided = [
            Decision(
                transaction_id=str(payment[self.settings.id]),
                payment=payment,
                decision="review" if is_alert else "approve",
                fraud_probability=probability,
            )
            for payment, probability, is_alert in zip(
                payments, self.model.ranking(risk).tolist(), self.model.is_alert(risk), strict=True
            )
        ]
        fields = ("transaction_id", "fraud_probability", "decision", "reasons", "rules")
        return [
            Reply.of({name: getattr(each, name) for name in fields})
            for each in self.decisions.record(decided)
        ]

    def tend(self):
        pass

    def problem(self):
        return None

    def describe(self):
        return {}


@click.command(help=__doc__)
@click.argument("built", type=click.Path(exists=True, path_type=Path))
@listening_options(default_port=0)
@project_dir_option
def main(built, listening, project_dir):
    listening.run(
        decision_api(FeastResponder(project_dir, built), Tokens(project_dir), max_waiting=256)
    )


if __name__ == "__main__":
    main()
