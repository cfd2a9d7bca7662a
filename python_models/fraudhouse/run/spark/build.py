"""A build on Spark: dbt builds the SQL models, and the Python models run here in between.

dbt-spark itself can run Python models only on Databricks.
"""

import json
import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.monitor.failures import explain_failure
from fraudhouse.project_file import read_settings
from fraudhouse.run.spark.catalog import update_catalog
from fraudhouse.run.spark.publishing import publish_from_spark
from fraudhouse.run.spark.scoring import score_on_executors
from fraudhouse.run.spark.session import enter_history, start_session
from fraudhouse.run.spark.storage import SCHEMA, Storage
from fraudhouse.run.spark.warehouse import SparkWarehouse

#: The steps that handle every row, and so hand their work to the executors.
_ON_EXECUTORS = {"score_new_rows": score_on_executors, "publish_run": publish_from_spark}


def build_on_spark(
    project_dir: Path, dbt: Callable[..., Any], enter: Callable[[str], None]
) -> None:
    """`dbt` runs a command and returns its result. `enter` is told each Python model's name."""
    settings = read_settings(project_dir)
    storage = Storage.of(project_dir, settings)
    storage.clear_last_run()
    log = project_dir / "logs" / "spark.log"
    spark = start_session(settings.spark, storage, log)
    enter_history(spark, storage)

    options = ["--project-dir", str(project_dir), "--target-path", "target/spark", *_profile()]
    manifest = dbt(["parse", *options])
    session = partial(SparkWarehouse, spark, storage)
    warehouse = cache(lambda: session(run="fh_settings"))
    for nodes in _layers(manifest):
        if in_sql := [node.name for node in nodes if node.language == "sql"]:
            selection = ["--select", *in_sql, "--indirect-selection=empty"]
            dbt(["build", *selection, *options], manifest)
        for node in (node for node in nodes if node.language == "python"):
            enter(node.name)
            with _explained(node.name, log):
                warehouse().save(node.name, _run_model(node, session))
    with _explained("Spark's catalog", log):
        update_catalog(warehouse())
    storage.clear_retired()


def _profile() -> list[str]:
    """dbt's session method takes the Spark that is running, so no project needs a profile."""
    output = {"type": "spark", "method": "session", "host": "-", "schema": SCHEMA, "threads": 1}
    folder = Path(os.environ["TMPDIR"])
    profiles = {"fraudhouse": {"target": "spark", "outputs": {"spark": output}}}
    (folder / "profiles.yml").write_text(json.dumps(profiles))
    return ["--profiles-dir", str(folder), "--profile", "fraudhouse", "--target", "spark"]


def _layers(manifest: Any) -> list[list[Any]]:
    """Our models and tests in order. A layer's SQL comes first, and then its Python."""

    @cache
    def layer_of(node_id: str) -> int:
        node = manifest.nodes[node_id]
        parents = (manifest.nodes[parent] for parent in node.depends_on.nodes)
        return max((layer_of(p.unique_id) + (p.language == "python") for p in parents), default=0)

    layers = defaultdict(list)
    for node in manifest.nodes.values():
        if node.package_name == "fraudhouse" and node.resource_type in ("model", "test"):
            layers[layer_of(node.unique_id)].append(node)
    return [sorted(layers[number], key=lambda node: node.name) for number in sorted(layers)]


def _run_model(node: Any, session: Callable[..., SparkWarehouse]) -> Any:
    module: dict[str, Any] = {}
    exec(compile(node.raw_code, node.path, "exec"), module)
    module.update(_ON_EXECUTORS)
    dbt = SimpleNamespace(ref=lambda _, model: model, config=lambda **_: None)
    return module["model"](dbt, session)


@contextmanager
def _explained(step: str, log: Path) -> Iterator[None]:
    try:
        yield
    except FraudhouseError:
        raise
    except Exception as error:
        with log.open("a") as file:
            traceback.print_exc(file=file)
        message = explain_failure(step, f"{type(error).__name__}: {error}")
        raise FraudhouseError(f"{message}\nMore is in logs/{log.name}.") from None
