"""Finds a source's files, and opens them as bytes."""

import glob
import gzip
import os
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast

from fraudhouse.errors import FraudhouseError
from fraudhouse.settings.sources import FileFormat, Files

FORMATS: dict[str, FileFormat] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".duckdb": "duckdb",
}
#: Endings that other files have too. They are read when named, but not picked out of a folder.
LOOSE_FORMATS: dict[str, FileFormat] = {
    ".txt": "csv",
    ".dat": "csv",
    ".psv": "csv",
    ".tab": "csv",
    ".json": "jsonl",
    ".db": "duckdb",
}
PACKED = (".gz", ".zip")
UNFINISHED_ENDINGS = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".wal")

#: A file that looks cut off is waited for until it has been left alone this long.
SETTLE_SECONDS = 600
MOST_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 64 * 2**20


class DamagedFile(FraudhouseError):
    """A file that cannot be read to its end, as one that is still being written cannot."""


def find_files(files: Files, base: Path, outside: Iterable[Path] = ()) -> list[Path]:
    """The files at `files.path` by name, less hidden and lock files and those under `outside`."""
    given = Path(files.path or "").expanduser()
    place = base / given
    if place.is_file():
        return [place]
    if place.is_dir():
        endings = (*FORMATS, *PACKED)
        found = [
            path for path in _walk(place) if files.format or path.name.lower().endswith(endings)
        ]
    else:
        matches = glob.glob(str(given), root_dir=base, recursive=True)  # noqa: PTH207
        found = [base / match for match in matches if (base / match).is_file()]
    excluded = {os.path.normpath(path) for path in outside}
    folders = tuple(path + os.sep for path in excluded if Path(path).is_dir())
    return sorted(
        path
        for path in found
        if not _is_hidden(path.name)
        and not path.name.lower().endswith(UNFINISHED_ENDINGS)
        and os.path.normpath(path) not in excluded
        and not os.path.normpath(path).startswith(folders)
    )


def _walk(folder: Path) -> Iterable[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (Path(parent, name) for name in names)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "_"))


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in PACKED


def is_recent(path: Path) -> bool:
    return time.time() - path.stat().st_mtime < SETTLE_SECONDS


def inner_ending(path: Path, files: Files) -> str:
    """The ending of the file itself, or of the one packed in it."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return Path(_member(archive, files)).suffix.lower()
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def format_of(path: Path, files: Files) -> FileFormat:
    found = files.format or (FORMATS | LOOSE_FORMATS).get(inner_ending(path, files))
    if found is None:
        raise FraudhouseError(
            "its format is unknown. Set `format` to csv, parquet, jsonl, excel or duckdb."
        )
    if is_packed(path) and found not in ("csv", "jsonl"):
        raise FraudhouseError(f"a {found} file cannot be read inside a .gz or .zip. Unpack it.")
    return found


def open_bytes(path: Path, files: Files) -> IO[bytes]:
    """Unpacks as it is read, so that no raw card number is written to a temporary file."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(_member(archive, files))
    return cast(IO[bytes], gzip.open(path)) if is_packed(path) else path.open("rb")


def _member(archive: zipfile.ZipFile, files: Files) -> str:
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not any(map(_is_hidden, Path(member.filename).parts))
    ]
    if files.table in names:
        return str(files.table)
    if len(names) != 1:
        raise FraudhouseError(
            f"it holds {len(names)} files ({', '.join(names[:5])})."
            " Unpack it, or set `table` to the one to read."
        )
    return names[0]


def check_unpacked_size(path: Path, files: Files) -> None:
    limit = max(ALWAYS_UNPACKED_BYTES, MOST_PACKING_RATIO * path.stat().st_size)
    with open_bytes(path, files) as stream:
        while stream.read(2**20):
            if stream.tell() > limit:
                raise FraudhouseError(
                    f"it unpacks to over {MOST_PACKING_RATIO} times its size, which is the limit."
                    " If it is a real export, unpack it first."
                )


def ends_with(path: Path, characters: str) -> bool:
    """Whether the last character is one of these ASCII ones, in UTF-16 too."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read().rstrip(b"\0")[-1:] in characters.encode()
