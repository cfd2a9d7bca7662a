"""Searches all that a project has written for some texts."""

import io
import subprocess
import zipfile

import duckdb
from pyarrow import parquet

from tests.load.planted import texts_of

_WRITTEN = ("warehouse", "logs", "target", ".fraudhouse.forgotten")


def _contents(name, content):
    """A file's bytes, and what is packed in them."""
    yield content
    if name.endswith(".parquet"):
        yield texts_of(parquet.read_table(io.BytesIO(content))).encode()
    elif name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from _contents(member, archive.read(member))


def _tables(path):
    with duckdb.connect(path, read_only=True) as database:
        for (name,) in database.sql("select table_name from duckdb_tables()").fetchall():
            yield name, texts_of(database.table(name).to_arrow_table()).encode()


def traces(directory, texts):
    """Each file, and each table in a database, that has any of the texts, with one of them."""
    needles, places = [text.encode() for text in texts], {}
    for top in (directory / name for name in _WRITTEN):
        for path in filter(lambda path: path.is_file(), [top, *top.rglob("*")]):
            place = path.relative_to(directory).as_posix()
            contents = [(place, each) for each in _contents(path.name, read_apart(path))]
            if path.suffix == ".duckdb":
                contents += [(f"{place}: {name}", text) for name, text in _tables(path)]
            for where, content in contents:
                if found := next((needle for needle in needles if needle in content), None):
                    places[where] = found.decode()
    return places


def read_apart(path):
    """Closing a store's file here would drop the locks that this process's server has on it."""
    if ".sqlite" in path.name:
        return subprocess.run(["cat", path], capture_output=True, check=True).stdout
    return path.read_bytes()
