"""Who may call a server. Only a token's hash is stored."""

import hashlib
import json
import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from fraudhouse.errors import FraudhouseError
from fraudhouse.project_file import warehouse_folder
from fraudhouse.records import utc_now, write_record

TOKENS_FILE = "tokens.json"
#: The prefix lets a log, or a scanner of leaked secrets, know a token when it sees one.
PREFIX = "fh_"
_NAME = re.compile(r"\w[\w.@' -]{0,63}")


@dataclass(frozen=True)
class Holder:
    """The person or the program that a token was made for."""

    name: str
    role: str
    #: The token's hash. A session keeps it, and asks `Tokens.with_digest` whether it still holds.
    digest: str


class Tokens:
    """A project's tokens. Each look-up reads the file, so a revocation counts at once."""

    def __init__(self, project_dir: Path) -> None:
        self._path = warehouse_folder(project_dir) / TOKENS_FILE
        self._parsed: tuple[bytes, dict[str, Holder]] = (b"{}", {})

    def holder_of(self, token: str) -> Holder | None:
        return self.with_digest(_digest(token.strip()))

    def with_digest(self, digest: str) -> Holder | None:
        return self._holders().get(digest)

    def names(self, role: str) -> list[str]:
        return sorted(holder.name for holder in self._holders().values() if holder.role == role)

    def create(self, name: str, role: str) -> str:
        if not _NAME.fullmatch(name) or name.endswith(" "):
            raise FraudhouseError(
                "A token's name has at most 64 letters, digits, spaces and the signs _ . @ ' -,"
                " and starts with a letter or a digit."
            )
        token = PREFIX + secrets.token_urlsafe(32)
        with self._lock():
            stored = self._parse(self._read())
            if name in stored:
                raise FraudhouseError(
                    f"There is a token named {name} already. Choose another name, or end that one"
                    " with --revoke first."
                )
            stored[name] = {"role": role, "sha256": _digest(token), "created_at": utc_now()}
            write_record(self._path.parent, TOKENS_FILE, stored)
        return token

    def revoke(self, name: str) -> None:
        with self._lock():
            stored = self._parse(self._read())
            if stored.pop(name, None) is None:
                raise FraudhouseError(
                    "No token has that name. The names in use are:"
                    f" {', '.join(sorted(stored)) or 'none'}."
                )
            write_record(self._path.parent, TOKENS_FILE, stored)

    def _holders(self) -> dict[str, Holder]:
        text = self._read()
        if text != self._parsed[0]:
            holders = [
                Holder(name, it["role"], it["sha256"]) for name, it in self._parse(text).items()
            ]
            self._parsed = (text, {holder.digest: holder for holder in holders})
        return self._parsed[1]

    def _read(self) -> bytes:
        try:
            with self._path.open("rb", buffering=0) as file:
                return file.read()
        except FileNotFoundError:
            return b"{}"

    def _parse(self, text: bytes) -> dict[str, Any]:
        try:
            stored = json.loads(text)
            if all(it["role"] and it["sha256"] for it in stored.values()):
                return stored
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise FraudhouseError(
            f"{self._path} is damaged. Restore it, or delete it and make new tokens with"
            " `fraudhouse token`."
        )

    def _lock(self) -> FileLock:
        return FileLock(self._path.with_suffix(".lock"))


def _digest(token: str) -> str:
    """A token is 256 random bits, so a quick hash with no salt is as strong as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
