"""A feature's words, and those of the inputs that a model makes for itself while it scores."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fraudhouse.features.measures import Term

Habit = Literal["amount", "gap", "count", "column", "none"]
_PREPOSITIONS = {"card": "on", "merchant": "at", "terminal": "at", "device": "from"}


class Phrase(NamedTuple):
    """Templates. The head of built_in.yml says what each is for."""

    topic: str
    title: str
    unit: str = "number"
    sentence: str = "{title}: {value}"
    missing: str = "{title}: not known"
    habit: Habit | None = None
    is_vague: bool = False


@dataclass(frozen=True)
class Feature:
    """A declaration as it applies to one project."""

    #: Its column in `fh_features`.
    name: str
    term: Term
    phrase: Phrase
    slots: dict[str, str] = field(default_factory=dict)
    #: The stored column with the entity or the category that the feature is about, if any.
    about: str | None = None
    #: The name that a user gave it.
    own_name: str | None = None


def here(subject: str) -> str:
    return f"{_PREPOSITIONS.get(subject, 'with')} this {subject}"


def the_last(seconds: int) -> str:
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
    name, length = next(unit for unit in units if not seconds % unit[1])
    return f"the last {name}" if seconds == length else f"the last {seconds // length} {name}s"


_ACTIVITY = "card activity"
_NO_RECENT = "No payment {here} of late"
_NO_NEIGHBOUR = "{other} {here}: there is none of late"

#: By kind and measure. These come from the graph and the networks, so no SQL declares them.
MODEL_PHRASES = {
    ("near", "gap"): Phrase(
        _ACTIVITY,
        "Time since the {place} payment {here}",
        "duration",
        "{other} {here} was {value} earlier",
        _NO_NEIGHBOUR,
    ),
    ("near", "amount"): Phrase(
        _ACTIVITY,
        "The amount of the {place} payment {here}",
        "squashed",
        "{other} {here} was for {value}",
        _NO_NEIGHBOUR,
    ),
    ("near", "hour"): Phrase(
        "time",
        "The hour of the {place} payment {here}",
        "cosine",
        "{other} {here} was made {value}",
        _NO_NEIGHBOUR,
    ),
    ("near", "category"): Phrase(
        _ACTIVITY,
        "{column} of the {place} payment {here}",
        "plain",
        "{other} {here} had a {column} that raised the risk",
        _NO_NEIGHBOUR,
    ),
    ("near", "last_look"): Phrase(
        _ACTIVITY,
        "How the previous payment looked",
        "logit",
        "The previous payment {here} scores {value} by its own details",
        _NO_RECENT,
    ),
    ("near", "mean_look"): Phrase(
        _ACTIVITY,
        "How the last payments looked",
        "logit",
        "The last few payments {here} score about {value} by their own details",
        _NO_RECENT,
    ),
    ("near", "worst_look"): Phrase(
        _ACTIVITY,
        "How the worst of the last payments looked",
        "logit",
        "One of the last few payments {here} scores {value} by its own details",
        _NO_RECENT,
    ),
    ("near", "recent_look"): Phrase(
        _ACTIVITY,
        "Recent payments that looked like fraud",
        "number",
        "The scores of the last day's payments {here}, by their own details, add up to {value}",
    ),
    ("look", ""): Phrase(
        "own details",
        "The score of its own details",
        "logit",
        "Its amount, time and other details together look like fraud: alone they score {value}",
    ),
    ("vae", ""): Phrase(
        "anomaly",
        "The anomaly score",
        "plain",
        "Taken as a whole it is unlike genuine payments: its anomaly score is {value}",
    ),
    ("gat", ""): Phrase(
        "graph",
        "The graph score",
        "logit",
        "Seen beside its linked transactions it looks like fraud: its graph score is {value}",
    ),
    ("score", ""): Phrase("score", "The model's score", "plain"),
}
