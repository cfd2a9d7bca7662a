"""The one file that a build leaves for `fraudhouse serve`: all that scoring a payment needs."""

import io
import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pyarrow import parquet

from fraudhouse.alerts.rules import checked_rules
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.keys import read_key
from fraudhouse.load.served import REVIEW, SERVED
from fraudhouse.online.labels import HOUR, LABELS_SCHEMA
from fraudhouse.online.payments import stored_schema
from fraudhouse.project_file import with_withheld
from fraudhouse.settings import Settings, parse_settings
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

HAND_OVER_FILE = "serving.zip"
#: A payment may lie so far before the latest one, and still find all of its lookback.
LATE_DAYS = 7
#: Goes up when a server of the release before would misread the file.
_FORMAT = 1
_ROWS_AT_ONCE = 1_000_000
_ATTEMPTED = {"amount": "cast(attempted_amount as double)", "status": "attempted_status"}


@dataclass(frozen=True)
class HandOver:
    folder: Path
    project_dir: Path
    settings: Settings
    run_id: int
    model_version: int
    #: The time of the latest payment. History from `first_second` on is whole.
    now_second: int
    first_second: int
    #: What the loaded files have settled, for `RequestReader`.
    memory: str | None
    #: Up to where the build has loaded the two stores.
    served_position: int
    review_position: int
    basis: dict[str, Any]
    profile: str
    #: For each hour that a feed vouches for, the second from which it does.
    coverage: list[tuple[int, int]]
    _archive: zipfile.ZipFile
    _edition: tuple[int, int]

    @classmethod
    def read(cls, folder: Path, project_dir: Path) -> Self:
        try:
            with (folder / HAND_OVER_FILE).open("rb") as file:
                edition = _edition(os.fstat(file.fileno()))
                archive = zipfile.ZipFile(io.BytesIO(file.read()))
            facts = json.loads(archive.read("facts.json"))
        except (FileNotFoundError, zipfile.BadZipFile):
            raise FraudhouseError(
                f"No build has left a model to serve in {folder}. Run `fraudhouse build`."
            ) from None
        if facts.pop("format") != _FORMAT:
            raise FraudhouseError(
                f"Another release of fraudhouse wrote {folder / HAND_OVER_FILE}. Run `fraudhouse"
                " build` and `fraudhouse serve` with the same release."
            )
        facts["settings"] = parse_settings(with_withheld(facts["settings"], project_dir))
        return cls(folder, project_dir, **facts, _archive=archive, _edition=edition)

    @property
    def is_superseded(self) -> bool:
        try:
            return _edition((self.folder / HAND_OVER_FILE).stat()) != self._edition
        except FileNotFoundError:
            return False

    def model(self) -> bytes:
        return self._archive.read("model.zip")

    def payments(self) -> pa.Table:
        return self._rows("payments.parquet")

    def labels(self) -> pa.Table:
        return self._rows("labels.parquet")

    def _rows(self, name: str) -> pa.Table:
        return parquet.ParquetFile(pa.BufferReader(self._archive.read(name))).read()


@contextmanager
def handing_over(warehouse: Warehouse) -> Iterator[None]:
    """Writes the file aside, and puts it in place if the publication within succeeds."""
    draft = warehouse.folder / f".{HAND_OVER_FILE}"
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    champions = warehouse.rows(
        "select model_version, model, profile from champion inner join profiles"
        " using (model_version)"
    )
    try:
        if champions:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                with zipfile.ZipFile(file, "w") as archive:
                    _write(warehouse, champions[0], archive)
                file.flush()
                os.fsync(file.fileno())
        yield
        if champions:
            draft.replace(warehouse.folder / HAND_OVER_FILE)
    finally:
        draft.unlink(missing_ok=True)


def history_start(now_second: int, settings: Settings) -> int:
    """The second from which payments and labels can matter to one that comes now."""
    return now_second - settings.lookback_seconds - LATE_DAYS * DAY


def _write(warehouse: Warehouse, champion: dict[str, Any], archive: zipfile.ZipFile) -> None:
    settings = warehouse.settings
    position = "(select coalesce(max(store_position), 0) from stored_loads where source = '{}')"
    (facts,) = warehouse.rows(
        "select (select coalesce(now_second, 0) from clock) as now_second,"
        " (select basis from basis_fit) as basis,"
        " (select settings from run) as given,"
        " (select max_by(memory, load_id) from stored_loads where memory is not null) as memory,"
        f" {position.format(SERVED)} as served_position,"
        f" {position.format(REVIEW)} as review_position"
    )
    first = history_start(facts["now_second"], settings)
    coverage = warehouse.rows(
        f"select hour_number, known_second from feed_coverage where known_second >= {first}"
    )
    # Rules are kept with their cards hashed. Other SQL that may name one stays withheld.
    rules = checked_rules(settings, CardGuard(read_key(warehouse.project_dir)))
    given = json.loads(facts.pop("given")) | settings.model_dump(mode="json", include={"features"})
    facts |= {
        "format": _FORMAT,
        "settings": given | {"rules": [rule.model_dump(mode="json") for rule in rules]},
        "run_id": warehouse.run_id,
        "first_second": first,
        "basis": json.loads(facts["basis"]),
        "model_version": champion["model_version"],
        "profile": champion["profile"],
        "coverage": [[hour["hour_number"], hour["known_second"]] for hour in coverage],
    }
    archive.writestr("facts.json", json.dumps(facts))
    archive.writestr("model.zip", champion["model"])
    hours = (hour["hour_number"] * HOUR for hour in coverage)
    _write_history(warehouse, archive, facts, min([first - settings.label_delay_seconds, *hours]))


def _write_history(
    warehouse: Warehouse, archive: zipfile.ZipFile, facts: dict[str, Any], since: int
) -> None:
    """The payments since a second, and older ones whose label still counts, with their labels."""
    settings = warehouse.settings
    verdicts_from = facts["now_second"] - (settings.verdict_alert_days + LATE_DAYS) * DAY
    recent = f"occurred_second >= {since}" if settings.time else "false"
    late = warehouse.query(
        "select distinct transaction_id as late_id, occurred_second as late_second"
        f" from active_labels where source <> 'unreported' and occurred_second < {since}"
        f" and known_second >= case when is_verdict then least({verdicts_from},"
        f" {facts['first_second']}) else {facts['first_second']} end"
    )
    (found,) = warehouse.rows(f"select count(*) as total from transactions where {recent}")
    parts = math.ceil(found["total"] / _ROWS_AT_ONCE) or 1

    def chosen(table: str, columns: Iterable[str]) -> Iterator[pa.Table]:
        select = f"select {', '.join(columns)} from {table}"
        part = f"abs(floor(occurred_second / {DAY})) % {parts}"
        yield from warehouse.parts(f"{select} where {recent}", part, parts)
        if len(late):
            yield warehouse.query(
                f"{select} where occurred_second >= {min(late['late_second'].to_pylist())}"
                f" and occurred_second < {since} and transaction_id in (select late_id from late)",
                late=late,
            )

    schema = stored_schema(settings)
    columns = [f"{_ATTEMPTED.get(name, name)} as {name}" for name in schema.names]
    _write_rows(archive, "payments.parquet", schema, chosen("transactions", columns))
    labels = chosen("active_labels", [*LABELS_SCHEMA.names, "occurred_second"])
    _write_rows(archive, "labels.parquet", LABELS_SCHEMA, labels)


def _write_rows(
    archive: zipfile.ZipFile, name: str, schema: pa.Schema, parts: Iterable[pa.Table]
) -> None:
    with (
        archive.open(name, "w", force_zip64=True) as entry,
        parquet.ParquetWriter(entry, schema, write_statistics=False) as writer,
    ):
        for part in parts:
            writer.write_table(part.select(schema.names).cast(schema))


def _edition(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns
