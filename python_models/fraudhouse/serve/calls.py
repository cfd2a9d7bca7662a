"""What a caller asks, and what it is told."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

Kind = Literal["decisions", "outcomes", "labels"]
_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Call(NamedTuple):
    kind: Kind
    body: bytes
    #: The name of the caller's token.
    caller: str


class Reply(NamedTuple):
    status: int
    body: bytes

    @classmethod
    def of(cls, content: Mapping[str, Any], status: int = 200) -> "Reply":
        return cls(status, _to_json(content).encode())

    @classmethod
    def refusal(cls, status: int, detail: str, field: str | None = None) -> "Reply":
        return cls.of({"detail": detail, "field": field}, status)


class Responder(Protocol):
    """What stands behind the routes. One thread calls `answer` and `tend`."""

    def answer(self, calls: Sequence[Call]) -> list[Reply]: ...

    def tend(self) -> None:
        """Called a few times a second, between batches."""

    def problem(self) -> str | None:
        """Why it cannot decide now, if so."""

    def describe(self) -> dict[str, Any]:
        """The OpenAPI document."""
