"""Lists and opens objects through pyarrow's S3 file system, and words each way that can fail."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from fsspec.utils import glob_translate
from pyarrow import fs

from fraudhouse.errors import Unreachable
from fraudhouse.load.cards import redact
from fraudhouse.settings.addresses import S3

#: A request that moves no byte for this long is given up.
SILENT_SECONDS = 30
ATTEMPTS = 3
_CREDENTIALS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_ADVICE = {
    "NO_SUCH_BUCKET": "there is no such bucket. Correct the `path`.",
    r"configured region is '.*' while the bucket is located in '([\w-]+)'": (
        "the bucket is in the region {}. Set AWS_REGION to it."
    ),
    "PermanentRedirect|AuthorizationHeaderMalformed|HTTP status 301": (
        "the bucket is in another region. Set AWS_REGION to it."
    ),
    "ACCESS_KEY|SIGNATURE|ExpiredToken|InvalidToken": (
        f"its credentials are wrong or have expired. {_CREDENTIALS}."
    ),
    "ACCESS_DENIED": (
        f"access was denied. {_CREDENTIALS}, and that they allow s3:ListBucket and s3:GetObject."
        " An archived object must be restored first."
    ),
    "curlCode: 28|REQUEST_TIMEOUT": (
        "the server did not answer in time. Check the network and AWS_ENDPOINT_URL, and try again."
    ),
    r"NETWORK_CONNECTION.*?curlCode: \d+, ([^;]*)": (
        "the connection failed ({}). Check the network and AWS_ENDPOINT_URL, and try again."
    ),
}


class Denied(Unreachable):
    """The credentials do not allow this one request."""


def _file_system() -> fs.FileSystem:
    """The SDK finds the credentials by itself, so they never pass through here."""
    given = os.environ.get
    endpoint = given("AWS_ENDPOINT_URL_S3") or given("AWS_ENDPOINT_URL") or None
    return _connect(endpoint, given("AWS_REGION") or given("AWS_DEFAULT_REGION") or None)


@cache
def _connect(endpoint: str | None, region: str | None) -> fs.FileSystem:
    return fs.S3FileSystem(
        region=region,
        endpoint_override=endpoint,
        connect_timeout=SILENT_SECONDS / 3,
        request_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(ATTEMPTS),
    )


@contextmanager
def _asking(address: str) -> Iterator[None]:
    """The server's own words may quote a key or a signature, so only its error's name is shown."""
    try:
        yield
    except FileNotFoundError:
        raise
    except (OSError, ValueError) as error:
        kind = Denied if "ACCESS_DENIED" in str(error) else Unreachable
        raise kind(f"Cannot read {redact(address)}: {_explained(error)}") from None


def _explained(error: Exception) -> str:
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, str(error)):
            return advice.format(*found.groups())
    if isinstance(error, ValueError):
        return "that is no address of an object. Write it as s3://bucket/folder."
    named = re.search(r"AWS Error (\w+(?: \(HTTP status \d+\))?)", str(error))
    # Arrow does not read why a download was refused.
    return (
        f"the request failed{f' with {named[1]}' if named else ''}. Try again. If it stays so,"
        " check that these credentials can download it, and that it is not archived."
    )


def look_up(address: str) -> fs.FileInfo:
    with _asking(address):
        return _file_system().get_file_info(address.removeprefix(S3))


def list_folder(address: str, recursive: bool = True) -> list[fs.FileInfo] | None:
    """Every page of the listing. None if no key starts so."""
    selector = fs.FileSelector(address.removeprefix(S3).rstrip("/"), recursive=recursive)
    try:
        with _asking(address):
            return [each for each in _file_system().get_file_info(selector) if each.is_file]
    except FileNotFoundError:
        return None


def list_matches(address: str) -> tuple[str, list[fs.FileInfo]]:
    """The folder before the first wildcard, and the objects in it that fit the glob."""
    folder = re.split(r"[*?[]", address)[0].rpartition("/")[0]
    rest = address[len(folder) + 1 :]
    found = list_folder(folder, recursive="/" in rest or "**" in rest) or []
    # As on a disk, two stars within a name are one.
    single = re.sub(r"(?<=[^/])\*{2,}|\*{2,}(?=[^/])", "*", address.removeprefix(S3))
    pattern = re.compile(glob_translate(single))
    return folder, [each for each in found if pattern.match(each.path)]


class Object(io.RawIOBase):
    """Each read is one request for that range, and goes to memory alone."""

    def __init__(self, address: str) -> None:
        self._address = address
        with _asking(address):
            self._file = _file_system().open_input_file(address.removeprefix(S3))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _asking(self._address):
            return self._file.readinto(buffer)

    def readall(self) -> bytes:
        with _asking(self._address):
            return self._file.read()
