"""Finds a source's files, tells their formats, and unpacks them."""

import glob
import gzip
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.places import File, Listing, is_hidden, list_place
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

MOST_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 64 * 2**20


class DamagedFile(FraudhouseError):
    """A file that cannot be read to its end, as one that is still being written cannot."""


def find_files(files: Files, base: Path, outside: Iterable[str] = ()) -> Listing:
    """The files at `files.path` by name, less unfinished ones and those at or under `outside`."""
    found, is_folder = list_place(files.path or "", base)
    if is_folder or glob.has_magic(files.path or ""):
        endings = (*FORMATS, *PACKED) if is_folder and not files.format else ""
        excluded = set(map(os.path.normpath, outside))
        folders = tuple(place + os.sep for place in excluded if Path(place).is_dir())
        found = [
            file
            for file in found
            if (name := file.name.lower()).endswith(endings)
            and not name.endswith(UNFINISHED_ENDINGS)
            and (place := os.path.normpath(file.address)) not in excluded
            and not place.startswith(folders)
        ]
    return Listing(sorted(found, key=lambda file: _in_order(file.address)), is_folder)


def _in_order(address: str) -> list[str]:
    return address.replace(os.sep, "/").split("/")


def is_packed(file: File) -> bool:
    return file.address.lower().endswith(PACKED)


def _is_zip(file: File) -> bool:
    return file.address.lower().endswith(".zip")


def inner_ending(file: File, files: Files) -> str:
    """The ending of the file itself, or of the one packed in it."""
    if _is_zip(file):
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            return Path(_member(archive, files)).suffix.lower()
    return os.path.splitext(file.address.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def format_of(file: File, files: Files) -> FileFormat:
    found = files.format or (FORMATS | LOOSE_FORMATS).get(inner_ending(file, files))
    if found is None:
        raise FraudhouseError(
            "its format is unknown. Set `format` to csv, parquet, jsonl, excel or duckdb."
        )
    if is_packed(file) and found not in ("csv", "jsonl"):
        raise FraudhouseError(f"a {found} file cannot be read inside a .gz or .zip. Unpack it.")
    return found


@contextmanager
def open_bytes(file: File, files: Files) -> Iterator[IO[bytes]]:
    """Unpacks as it is read, so that no raw card number is written to a temporary file."""
    with file.open() as stream:
        if _is_zip(file):
            with zipfile.ZipFile(stream) as archive, archive.open(_member(archive, files)) as inner:
                yield inner
        elif is_packed(file):
            with gzip.open(stream) as inner_stream:
                yield cast(IO[bytes], inner_stream)
        else:
            yield stream


def _member(archive: zipfile.ZipFile, files: Files) -> str:
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_hidden, Path(member.filename).parts))
    ]
    if files.table in names:
        return str(files.table)
    if len(names) != 1:
        raise FraudhouseError(
            f"it holds {len(names)} files ({', '.join(names[:5])})."
            " Unpack it, or set `table` to the one to read."
        )
    return names[0]


def check_unpacked_size(file: File, files: Files) -> None:
    limit = max(ALWAYS_UNPACKED_BYTES, MOST_PACKING_RATIO * file.size)
    with open_bytes(file, files) as stream:
        while stream.read(2**20):
            if stream.tell() > limit:
                raise FraudhouseError(
                    f"it unpacks to over {MOST_PACKING_RATIO} times its size, which is the limit."
                    " If it is a real export, unpack it first."
                )


def ends_with(file: File, characters: str) -> bool:
    """Whether the last character is one of these ASCII ones, in UTF-16 too."""
    with file.open() as stream:
        stream.seek(max(0, file.size - 4))
        return stream.read(4).rstrip(b"\0")[-1:] in characters.encode()
