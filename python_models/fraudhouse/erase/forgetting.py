"""What `fraudhouse forget` does before and after its build."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from fraudhouse.alerts.rules import checked_rules
from fraudhouse.erase.servers import ServerStores
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard, redact
from fraudhouse.load.continuity import continue_from
from fraudhouse.load.forgotten import Forgotten
from fraudhouse.load.keys import read_key
from fraudhouse.load.ledger import Memory
from fraudhouse.load.lists import read_values
from fraudhouse.online.hand_over import HandOver
from fraudhouse.project_file import read_settings, warehouse_folder
from fraudhouse.quoting import quoted_name
from fraudhouse.records import LAST_GOOD_BUILD, read_record
from fraudhouse.stores import Verdict

#: The published tables that have rows about a transaction, with what a row is called.
_COUNTED = {
    "label_events": "Labels",
    "alerts": "Alerts",
    "alert_reasons": "Reasons",
    "alert_links": "Links",
}


class Forgetting:
    def __init__(self, project_dir: Path, entity: str, source: Path | bytes) -> None:
        """`source` is a file of raw values, or what standard input held."""
        self.project_dir, self.folder = project_dir, warehouse_folder(project_dir)
        self.settings, self.column = read_settings(project_dir), f"{entity}_id"
        if entity not in self.settings.entities:
            raise FraudhouseError(
                f"This project has no entity `{redact(entity)}`. Its entities are:"
                f" {', '.join(self.settings.entities) or 'none'}. Give one of those names, and the"
                " values in a file after --from."
            )
        self._guard = CardGuard(read_key(project_dir))
        self._require_the_stored_key()
        self.register = Forgotten(project_dir)
        #: As they are stored, so a card is its hash.
        self.values = read_values(entity, source, self.settings, self._guard)
        if not self.values:
            raise FraudhouseError(f"No {entity} was given. Write one value on each line.")

    def count(self, published: DuckDBPyConnection) -> tuple[dict[str, int], int]:
        """What is held of these entities, and how many of them have no transaction."""
        if self.column not in published.table("scored_transactions").columns:
            raise FraudhouseError("That entity has not been built yet. Run `fraudhouse build`.")
        published.register("asked", pa.table({"value": list(self.values)}))
        payments = published.sql(
            f"select transaction_id, {quoted_name(self.column)} as value from scored_transactions"
            " where value in (from asked)"
        ).fetchall()
        with ServerStores(self.folder) as servers:
            served = [e[:2] for e in servers.payments_with(self.column) if e[1] in self.values]
            ids = list({transaction_id for transaction_id, _ in (*payments, *served)})
            verdicts: list[Verdict] = servers.review.verdicts_for(ids)
        published.register("theirs", pa.table({"id": pa.array(ids, pa.string())}))

        def ids_in(table: str) -> list[str]:
            sql = f"select transaction_id from {table} where transaction_id in (from theirs)"
            return [transaction_id for (transaction_id,) in published.sql(sql).fetchall()]

        counts = {"Transactions": len(ids)}
        counts |= {title: len(ids_in(table)) for table, title in _COUNTED.items()}
        # Until a build has loaded them, these are only in a server's store.
        counts["Payments with a verdict"] = len(
            {*ids_in("verdicts"), *(verdict.transaction_id for verdict in verdicts)}
        )
        counts["Served decisions"] = len({*ids_in("decisions"), *(each[0] for each in served)})
        return counts, len(self.values - {value for _, value in (*payments, *served)})

    def refuse_to_erase_all(self, published: DuckDBPyConnection) -> None:
        other = f"not list_contains(?, coalesce({quoted_name(self.column)}, ''))"
        sql = f"select 1 from scored_transactions where {other} limit 1"
        if not published.execute(sql, [list(self.values)]).fetchall():
            raise FraudhouseError(
                "No transaction would be left, so nothing was erased. To remove everything, delete"
                f" {self.folder} and the copy in Postgres."
            )

    def note(self) -> None:
        """From here on they stay out, and every build erases them, until one has finished."""
        self.register.add(self.column, self.values)

    def out_of_reach(self) -> Iterator[str]:
        settings, first = self.settings, self.project_dir / self.settings.warehouse
        yield "Your source files, feeds and lists. The erased rows stay out when read again."
        yield (
            "Backups and exports made before now. `fraudhouse restore` erases them again while"
            f" {self.register.path.name} survives, so make a new backup now."
        )
        yield "Models trained before now, which hold no ids. `build --retrain` trains a new one."
        for rule in checked_rules(settings, self._guard):
            if any(f"'{value}'" in rule.when for value in self.values):
                yield f"The rule {rule.name!r}, which names one of them. Change it, and build."
        if settings.postgres:
            yield "Postgres's write-ahead log, replicas and backups."
        is_spark = (read_record(self.folder, LAST_GOOD_BUILD) or {}).get("target") == "spark"
        storage = self.project_dir / (settings.spark.storage or first / "spark")
        for other in (
            first / "work.duckdb" if is_spark else storage,
            first,
            *first.glob("targets/*"),
        ):
            if other.exists() and other != self.folder:
                yield f"{other}, of another engine or dbt target, until that is built again."

    def _require_the_stored_key(self) -> None:
        """With another key no card would be found, and the register would refuse the right one."""
        memory = None
        with suppress(FraudhouseError):  # No build has left one.
            memory = HandOver.read(self.folder, self.project_dir).memory
        if memory:
            continue_from(Memory(**json.loads(memory)), self.settings, self._guard)
