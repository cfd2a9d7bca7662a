"""A file on the disk or in S3, and those that are at a `path`. No other module tells them apart."""

import glob
import io
import os
import stat
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import pyarrow as pa

from fraudhouse.load import s3
from fraudhouse.settings.addresses import S3, is_s3

#: A file that looks cut off is waited for until it has been left alone this long.
SETTLE_SECONDS = 600
#: A file is opened several times, so one that is no larger is first read into memory.
MOST_FETCHED_BYTES = {"disk": 2**20, "s3": 64 * 2**20}
#: What one request asks for of a larger object.
REQUEST_BYTES = 8 * 2**20
_DOWNLOADS = 8


class File(NamedTuple):
    address: str
    size: int
    modified_ns: int
    #: A copy can keep the time of its last change, but not that of its inode.
    inode_ns: int = 0
    content: bytes | None = None

    @property
    def name(self) -> str:
        return os.path.basename(self.address)  # noqa: PTH119

    @property
    def is_remote(self) -> bool:
        return self.address.startswith(S3)

    @property
    def is_recent(self) -> bool:
        """Whether it may still be growing. An object appears whole, or not at all."""
        return not self.is_remote and time.time() - self.modified_ns / 1e9 < SETTLE_SECONDS

    def open(self, is_buffered: bool = True) -> IO[bytes]:
        if self.content is not None:
            return io.BytesIO(self.content)
        raw: Any = s3.Object(self.address) if self.is_remote else io.FileIO(self.address)
        size = REQUEST_BYTES if self.is_remote else io.DEFAULT_BUFFER_SIZE
        return io.BufferedReader(raw, size) if is_buffered else raw

    def open_for_arrow(self, is_buffered: bool = True) -> Any:
        """Arrow reads its own kinds of file without waiting for Python."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        return self.open(is_buffered) if self.is_remote else pa.OSFile(self.address)

    def fetched(self) -> Self:
        """With its bytes in memory, if it is small. One that has gone fails when it is opened."""
        most = MOST_FETCHED_BYTES["s3" if self.is_remote else "disk"]
        if self.content is None and self.size <= most:
            with suppress(OSError), self.open(is_buffered=False) as stream:
                return self._replace(content=stream.read())
        return self

    def has_changed(self) -> bool:
        """Since it was listed. An object that came whole in one request cannot be a mixture."""
        if self.is_remote and self.content is not None:
            return len(self.content) != self.size
        now = file_at(self.address)
        return not now or (now.size, now.modified_ns) != (self.size, self.modified_ns)


def file_at(place: Path | str) -> File | None:
    if is_s3(address := str(place)):
        return _of_object(found) if (found := s3.look_up(address)).is_file else None
    try:
        facts = os.stat(address)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    file = File(address, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    return file if stat.S_ISREG(facts.st_mode) else None


def _of_object(found: Any) -> File:
    return File(S3 + found.path, found.size, found.mtime_ns)


def address_of(path: str, base: Path) -> str:
    return path if is_s3(path) else str(base / Path(path).expanduser())


class Listing(NamedTuple):
    files: list[File]
    #: An empty folder is not the same as a mistaken path.
    is_folder: bool = False


def list_place(path: str, base: Path) -> Listing:
    """The file at `path`, or those in that folder, or those that fit that glob."""
    if is_s3(path):
        return _list_objects(path)
    if file := file_at(place := address_of(path, base)):
        return Listing([file])
    if is_folder := Path(place).is_dir():
        found = _walk(place)
    else:
        matches = glob.glob(str(Path(path).expanduser()), root_dir=base, recursive=True)  # noqa: PTH207
        found = (str(base / match) for match in matches)
    return Listing([f for f in map(file_at, found) if f and not is_hidden(f.name)], is_folder)


def _walk(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        yield from (os.path.join(parent, name).removeprefix(f".{os.sep}") for name in names)  # noqa: PTH118


def _list_objects(address: str) -> Listing:
    if glob.has_magic(address):
        return Listing(_not_hidden(*s3.list_matches(address)))
    # A role may be allowed to list a folder, or to read one object, and be refused the other.
    try:
        found = s3.list_folder(address)
    except s3.Denied:
        with suppress(s3.Denied):
            if file := file_at(address):
                return Listing([file])
        raise
    if found is not None:
        return Listing(_not_hidden(address, found), is_folder=True)
    return Listing([file] if not address.endswith("/") and (file := file_at(address)) else [])


def _not_hidden(folder: str, objects: list[Any]) -> list[File]:
    files = map(_of_object, objects)
    return [f for f in files if not any(map(is_hidden, f.address[len(folder) :].split("/")))]


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "_"))


def fetching(files: Iterable[File]) -> Iterator[File]:
    """Each file `fetched`, in order. A request mostly waits, so a few objects come side by side."""
    coming: deque[tuple[int, Future[File]]] = deque()
    downloads = ThreadPoolExecutor(_DOWNLOADS)
    try:
        for file in files:
            if not file.is_remote:
                yield file.fetched()
                continue
            coming.append((file.size, downloads.submit(file.fetched)))
            while len(coming) > _DOWNLOADS or sum(n for n, _ in coming) > MOST_FETCHED_BYTES["s3"]:
                yield coming.popleft()[1].result()
        while coming:
            yield coming.popleft()[1].result()
    finally:
        downloads.shutdown(wait=False, cancel_futures=True)
