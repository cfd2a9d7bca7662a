"""Who is signed in, and what the page remembers for them. All of it is in memory alone."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from fraudhouse.review.queue import Filter
from fraudhouse.web.tokens import Holder, Tokens

SESSION_HOURS = 12
ROLE = "analyst"


@dataclass(frozen=True)
class Notice:
    """Shown once, at the top of the next page."""

    text: str
    is_refusal: bool = False
    #: The address at which to change what was just done.
    back: str | None = None
    #: What was typed and ticked on a form that was refused.
    note: str = ""
    ticked: tuple[str, ...] = ()


@dataclass
class Session:
    holder: Holder
    id: str = field(default_factory=secrets.token_urlsafe)
    #: Every form carries it, and another site cannot know it.
    form_key: str = field(default_factory=secrets.token_urlsafe)
    ends: float = field(default_factory=lambda: time.time() + SESSION_HOURS * 3600)
    filter: Filter = field(default_factory=Filter)
    #: The cases that were skipped or judged since the analyst last set out from the queue.
    passed: set[str] = field(default_factory=set)
    notice: Notice | None = None
    #: The latest search and trial. They are not in an address, as they may have named a card.
    found: Any = None
    trial: Any = None

    @property
    def name(self) -> str:
        return self.holder.name


class Sessions:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self._by_id: dict[str, Session] = {}

    def start(self, token: str) -> Session | None:
        holder = self.tokens.holder_of(token)
        if holder is None or holder.role != ROLE:
            return None
        for each in list(self._by_id):
            self.find(each)
        session = Session(holder)
        self._by_id[session.id] = session
        return session

    def find(self, session_id: str) -> Session | None:
        """Ends a session whose time is up, or whose token was revoked."""
        session = self._by_id.get(session_id)
        if (
            session
            and time.time() < session.ends
            and self.tokens.with_digest(session.holder.digest)
        ):
            return session
        self.end(session_id)
        return None

    def end(self, session_id: str) -> None:
        self._by_id.pop(session_id, None)
