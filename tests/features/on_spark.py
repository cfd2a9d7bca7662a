"""Runs a query on Spark, in a process of its own, as Spark changes its process for good."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from pyarrow import parquet

from tests.programs import QUICK_JAVA, required

QUICK = {
    "spark.sql.shuffle.partitions": 1,
    "spark.sql.adaptive.enabled": False,
    "spark.sql.codegen.wholeStage": False,
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": False,
    "spark.driver.extraJavaOptions": QUICK_JAVA,
}


def on_spark(folder, sql, **tables):
    required(shutil.which("java"), "default-jre-headless")
    (folder / "query.sql").write_text(sql)
    for name, table in tables.items():
        parquet.write_table(table, folder / f"{name}.parquet")
    subprocess.run(
        [sys.executable, "-m", __name__, folder],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(folder)},
        check=True,
    )
    return pd.read_parquet(folder / "result")


def main(folder):
    from fraudhouse.run.spark.session import start_session
    from fraudhouse.run.spark.storage import Storage
    from fraudhouse.settings import parse_settings

    settings = parse_settings({"spark": {"master": "local[1]", "config": QUICK}})
    storage = Storage.of(folder, settings)
    storage.clear_last_run()
    spark = start_session(settings.spark, storage, folder / "spark.log")
    for path in folder.glob("*.parquet"):
        spark.read.parquet(str(path)).createTempView(path.stem)
    spark.sql((folder / "query.sql").read_text()).write.parquet(str(folder / "result"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
