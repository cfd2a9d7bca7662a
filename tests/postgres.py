"""A real Postgres, which listens on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from adbc_driver_postgresql import dbapi

from tests.programs import required

PASSWORD = "p@ss w/ord&'"


@contextmanager
def postgres_folder():
    """The folder of its socket. The role `owner` may do anything."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(required(found[-1] if found else shutil.which("initdb"), "postgresql")).parent
    # Postgres refuses to run as root, and a socket's path must be short.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-Uowner", "-Ascram-sha-256", "-Eutf8", "--no-sync", "--pwfile=password")
        run("pg_ctl", "start", "-l", "log", "-o", f"-k {folder} -p 5432 -h '' -c fsync=off")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def postgres_in_the_environment():
    """The address `postgresql://` then leads to it."""
    with postgres_folder() as folder:
        variables = {"PGHOST": folder, "PGPORT": "5432", "PGDATABASE": "postgres"}
        with mock.patch.dict("os.environ", variables, PGUSER="owner", PGPASSWORD=PASSWORD):
            yield


def session(autocommit=False):
    return dbapi.connect("postgresql://", autocommit=autocommit)


def run_sql(*statements):
    with session(autocommit=True) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
