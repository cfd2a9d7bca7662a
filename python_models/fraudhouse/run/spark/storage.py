"""The folder that holds a project's tables on Spark, as Parquet."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pyarrow import parquet

from fraudhouse.errors import FraudhouseError
from fraudhouse.run.spark.history_files import HistoryFiles
from fraudhouse.settings import Settings

#: The build's own schema. It lives as long as the session.
SCHEMA = "work"
#: Names the edition that was published when history was purged.
PURGED = ".purged"


@dataclass(frozen=True)
class Storage:
    folder: Path
    #: The executors run as this user. A cluster's may not, and must be able to read and write.
    is_private: bool = False

    @classmethod
    def of(cls, project_dir: Path, settings: Settings) -> Self:
        folder = project_dir / (settings.spark.storage or Path(settings.warehouse, "spark"))
        # Spark and DuckDB both take the paths that they read for patterns.
        if re.search(r"[][*?{}\\]", str(folder := folder.resolve())):
            raise FraudhouseError(
                f"Spark cannot store tables in {folder}. Set `spark: storage:` to a folder with"
                " none of [ ] { } * ? \\ in its path."
            )
        return cls(folder, settings.spark.master.startswith("local"))

    @property
    def work(self) -> Path:
        """The tables that each run makes anew. Spark names the folder after the schema."""
        return self.folder / f"{SCHEMA}.db"

    @property
    def history(self) -> Path:
        """The append-only tables, a folder of Parquet files each."""
        return self.folder / "history"

    @property
    def published(self) -> Path:
        """Editions of the published tables, and the link `current` to one of them."""
        return self.folder / "published"

    def clear_last_run(self) -> None:
        """Leaves only what is committed, and merges its small files."""
        shutil.rmtree(self.work, ignore_errors=True)
        for folder in (self.work, self.history):
            folder.mkdir(parents=True, exist_ok=True)
            if self.is_private:
                folder.chmod(0o700)
        committed = HistoryFiles(self.history / "fh_runs").last_run()
        for table in self.history_tables():
            table.settle(committed)
        self.clear_retired()

    def history_tables(self) -> list[HistoryFiles]:
        return [HistoryFiles(folder) for folder in self.history.glob("fh_*")]

    def clear_retired(self) -> None:
        """Once a purge is committed and published, removes the copies of what it took out."""
        runs = list(self.history.glob("fh_runs/*.parquet"))
        versions = (parquet.ParquetFile(run).read(["format_version"])[0] for run in runs)
        findings = self.history / "fh_findings"
        if findings.exists() and any(each > 1 for v in versions for each in v.to_pylist()):
            shutil.rmtree(findings)
        purged, current = self.folder / PURGED, self.published / "current"
        if purged.exists() and current.resolve().name != purged.read_text():
            for edition in self.published.glob("run_*"):
                if edition.name != current.resolve().name:
                    shutil.rmtree(edition)
            purged.unlink()

    def note_purge(self) -> None:
        """The edition that is published now still holds what was purged or erased."""
        (self.folder / PURGED).write_text((self.published / "current").resolve().name)
