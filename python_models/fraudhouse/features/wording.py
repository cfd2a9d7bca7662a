"""Says what a feature is, and what its value means, in words."""

import calendar
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fraudhouse.features.catalogue import feature_named
from fraudhouse.features.phrases import MODEL_PHRASES, Habit, Phrase, here
from fraudhouse.settings import Settings

_ORDINALS = {"1": "previous", "2": "second-last", "3": "third-last", "4": "fourth-last"}
_LONGEST_TEXT = 60
_TIMES = "{value} times"
_HABITS = {
    "amount": "this card usually pays about {}",
    "gap": "this card usually waits about {}",
    "count": "this card usually has {}",
    "column": "on this card it is usually about {}",
}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("second", 1))
    count = round(seconds / length)
    return f"{count} {name}{'s' * (count != 1)}"


def _either_time(cosine: float) -> str:
    """A neighbour's hour is known by its cosine, which is the same before and after midnight."""
    hours = math.acos(cosine) * 12 / math.pi
    if hours <= 6:
        end = max(math.ceil(hours), 1)
        return f"between {24 - end}:00 and {end:02}:00 UTC"
    start = min(math.floor(hours), 11)
    return f"between {start:02}:00 and {24 - start}:00 UTC"


#: Quantities, which a reason follows with what is usual.
QUANTITIES: dict[str, Callable[[float], str]] = {
    "count": "{:,.0f}".format,
    "number": number,
    "money": "{:,.2f}".format,
    "share": lambda share: f"{number(100 * share)}%",
    "duration": duration,
}
UNITS: dict[str, Callable[[float], str]] = QUANTITIES | {
    "plain": number,
    "not": lambda is_new: "not " if is_new else "",
    "squashed": lambda squashed: f"{math.sinh(squashed):,.2f}",
    "cosine": _either_time,
    "cents": lambda cents: f"{cents:.2f}"[1:],
    "hour": lambda hour: "{:02}:{:02}".format(*divmod(int(hour * 60 + 0.005), 60)),
    "weekday": lambda day: calendar.day_name[int(day)],
    "order": lambda seconds: f"{duration(abs(seconds))} {'after' if seconds > 0 else 'before'}",
    "logit": lambda logit: f"{(1 + math.tanh(logit / 2)) / 2:.2f}",
}


@dataclass(frozen=True)
class Wording:
    """One feature's words."""

    phrase: Phrase
    slots: dict[str, str]
    #: The stored column with the entity or the category that the feature is about, if any.
    about: str | None = None
    #: Whether it counts only the payments in the row's own currency.
    in_same_currency: bool = False

    @property
    def topic(self) -> str:
        return self.phrase.topic.format(**self.slots)

    @property
    def subject(self) -> str:
        """Whose behaviour the topic is: an entity's, or else the topic's own."""
        if "{column}" in self.phrase.topic:
            return self.slots["column"]
        return self.topic if self.topic == "amount" else self.slots.get("subject", self.topic)

    @property
    def title(self) -> str:
        return self.phrase.title.format(**self.slots)

    @property
    def habit(self) -> Habit | None:
        """A merchant's or a device's figures are not set beside the card's."""
        is_of_the_card = self.about in (None, "card_id")
        return self.phrase.habit if is_of_the_card and self.phrase.habit in _HABITS else None

    def sentence(
        self,
        value: float,
        usual: list[float] | None,
        row: Mapping[str, Any],
        habit: float | None = None,
    ) -> str:
        """`row` is the transaction as stored, `usual` the feature's 10th, 50th and 90th percentile
        over all cards, and `habit` what is usual for this card, if it has a past."""
        phrase, slots = self.phrase, self.slots | {"title": self.title}
        is_category = bool(self.about and self.about.startswith("cat_")) or phrase.unit == "text"
        if self.about and row[self.about] is None:
            if phrase.unit == "text":
                return f"No {slots.get('column', 'currency')} is given"
            return f"No {slots['column' if is_category else 'subject']} is given"
        if self.about and is_category:
            text = f'"{row[self.about][:_LONGEST_TEXT]}"'
            within = f"in {row['currency']} " if self.in_same_currency and row["currency"] else ""
            slots |= {"here": f"{within}with {slots.get('column')} {text}", "value": text}
        if not math.isfinite(value):
            return phrase.missing.format(**slots)
        if phrase.unit == "text":
            return phrase.sentence.format(**slots)
        currency = row["currency"] if phrase.unit == "money" else None

        def write(quantity: float) -> str:
            return UNITS[phrase.unit](quantity) + (f" {currency}" if currency else "")

        template, written = phrase.sentence, write(value)
        if _TIMES in template and 0 <= value < 1:
            template, written = template.replace(_TIMES, "{value} of"), UNITS["share"](value)
        sentence = template.format_map(slots | {"value": written, "s": "s" * (value != 1)})
        if self.habit and habit is not None:
            return f"{sentence}; {_HABITS[self.habit].format(write(habit))}"
        # The usual amounts of a project with several currencies are a mixture of them.
        if not usual or currency or phrase.unit not in QUANTITIES or phrase.habit == "none":
            return sentence
        others = f"for other payments' {slots['column']}" if is_category else "across all cards"
        return f"{sentence}; {others} it is usually {_bound(value, usual, write)}"


def _bound(value: float, usual: list[float], write: Callable[[float], str]) -> str:
    """Only the end of the usual range that the value lies beyond."""
    low, middle, high = usual
    if write(low) == write(high):
        return write(middle)
    if low <= value <= high or write(value) in (write(low), write(high)):
        return f"about {write(middle)}"
    return f"at most {write(high)}" if value > high else f"at least {write(low)}"


def wording_of(feature: str, settings: Settings) -> Wording:
    if declared := feature_named(feature, settings):
        in_same_currency = any(each.in_same_currency for each in declared.term.measures)
        return Wording(declared.phrase, declared.slots, declared.about, in_same_currency)
    kind, _, rest = feature.replace("cat__near__", "near__card__").partition("__")
    if phrase := MODEL_PHRASES.get((kind, "")):
        return Wording(phrase, {})
    parts = re.fullmatch(r"card__(\w+?)(?:_(\d+))?", rest)
    if not parts or (kind, parts[1]) not in MODEL_PHRASES:
        raise LookupError(f"The feature {feature} is not declared in features/built_in.yml.")
    place = _ORDINALS.get(parts[2], f"{parts[2]}th-last")
    slots = {
        "subject": "card",
        "here": here("card"),
        "place": place,
        "other": f"The {place} payment",
        "column": next(iter(settings.categorical), ""),
    }
    return Wording(MODEL_PHRASES[kind, parts[1]], slots, "card_id")
