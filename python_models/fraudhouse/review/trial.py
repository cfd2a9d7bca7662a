"""Tries a rule on history, in a process of its own that is held to a time and a memory limit."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from fraudhouse.alerts.rule_cards import with_hashed_cards
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard, redact
from fraudhouse.load.keys import read_key

Action = Literal["always", "decline", "never"]
MOST_SECONDS = 15
_AT_ONCE = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Trial:
    #: With any card's number replaced by its hash.
    condition: str
    action: Action
    #: As `trial_process.measure` gives it.
    outcome: dict[str, Any] | None = None
    problem: str | None = None

    def as_settings(self) -> str:
        rule = {"name": "my rule", "when": self.condition, "action": self.action}
        return yaml.safe_dump({"rules": [rule]}, sort_keys=False, allow_unicode=True, width=10**6)


def try_rule(
    project_dir: Path, condition: str, action: Action, seconds: float = MOST_SECONDS
) -> Trial:
    shown = redact(condition)
    try:
        shown = with_hashed_cards(condition, CardGuard(read_key(project_dir)))
        if not condition.strip():
            raise FraudhouseError("Write a condition, such as `amount > 500`.")
        outcome = _outcome(project_dir, condition, action, seconds)
        return Trial(outcome["condition"], action, outcome)
    except FraudhouseError as error:
        return Trial(shown, action, problem=redact(str(error)))


def _outcome(project_dir: Path, condition: str, action: Action, seconds: float) -> dict[str, Any]:
    if not _AT_ONCE.acquire(blocking=False):
        raise FraudhouseError("Two other rules are on trial. Try again in a few seconds.")
    try:
        finished = subprocess.run(
            [sys.executable, "-P", "-m", "fraudhouse.review.trial_process"],
            input=json.dumps([str(project_dir), condition, action]),
            capture_output=True,
            text=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise FraudhouseError(
            f"The rule was stopped after {seconds:g} seconds. Make it simpler, and try again."
        ) from None
    finally:
        _AT_ONCE.release()
    if finished.returncode:
        raise FraudhouseError(
            "The trial ended early, most likely at its limit on memory. Make the rule simpler,"
            " and try again."
        )
    outcome = json.loads(finished.stdout)
    if "problem" in outcome:
        raise FraudhouseError(outcome["problem"])
    return outcome
