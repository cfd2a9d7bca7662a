"""What a build on Spark needs, checked before anything slow starts."""

import os
import re
import shutil
import socket
import subprocess
from importlib.util import find_spec
from pathlib import Path

from fraudhouse.errors import FraudhouseError
from fraudhouse.settings import Settings

OLDEST_JAVA = 17
_INSTALL_JAVA = (
    f"Install Java {OLDEST_JAVA}, as with `apt install default-jre-headless`, or point JAVA_HOME"
    " at it."
)


def check_requirements(settings: Settings) -> None:
    if settings.transactions.model:
        raise FraudhouseError(
            "On Spark the transactions come from files. Export the model, and set"
            " `transactions.path` in place of `transactions.model`."
        )
    if not (find_spec("pyspark") and find_spec("dbt.adapters.spark")):
        raise FraudhouseError(
            "Spark is not installed. In the clone of fraudhouse, run `pip install '.[spark]'`."
        )
    _check_java()
    address_towards(settings.spark.master)


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if not java:
        where = f"JAVA_HOME ({home})" if home else "the PATH"
        raise FraudhouseError(f"Spark needs Java, and {where} has none. {_INSTALL_JAVA}")
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "((\d+)[^"]*)"', said)
    if not version or int(version[2]) < OLDEST_JAVA:
        found = f"is version {version[1]}" if version else "does not run"
        raise FraudhouseError(f"Spark needs Java, and {java} {found}. {_INSTALL_JAVA}")


def address_towards(master: str) -> str | None:
    """This machine's address on the network of a standalone master, which must answer.

    Spark itself would try for a minute, and then fail with a page of Java.
    """
    if not master.startswith("spark://"):
        return None
    for address in master.removeprefix("spark://").split(","):
        host, _, port = address.rpartition(":")
        try:
            with socket.create_connection((host.strip("[]"), int(port)), timeout=5) as connection:
                return str(connection.getsockname()[0])
        except OSError as error:
            cause = error.strerror or error
    raise FraudhouseError(
        f"The Spark master {master} does not answer ({cause}). Start it, or correct"
        " `spark: master:` in dbt_project.yml. Without that setting Spark runs on this machine."
    )
