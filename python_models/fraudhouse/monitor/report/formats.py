"""How numbers, dates and users' text are written, in the report and on the analysts' page."""

from collections.abc import Callable
from datetime import date as Day
from datetime import datetime
from typing import Any

import jinja2
from markupsafe import Markup

from fraudhouse.quoting import harmless

DASH = "\N{EN DASH}"
_GLUE = "\N{NO-BREAK SPACE}"


def environment(*packages: str) -> jinja2.Environment:
    """Reads the `templates` of these packages, then the report's. The formats are its filters."""
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "fraudhouse.monitor.report")]
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for write in (whole, money, figure, percent, date, moment, counted, commands):
        made.filters[write.__name__] = write
    return made


def visible(value: Any) -> Any:
    """Control characters could hide or reorder the text around them."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return harmless(value) if is_text else value


def whole(number: float | None) -> str:
    return _or_dash(number, lambda known: f"{round(known):,}")


def money(amount: float | None, currency: str | None = None, decimals: int = 2) -> str:
    unit = f" {currency}" if currency else ""
    return _or_dash(amount, lambda known: f"{float(known):z,.{decimals}f}{unit}")


def figure(number: float | None, decimals: int = 3) -> str:
    return _or_dash(number, lambda known: f"{float(known):z,.{decimals}f}")


def percent(share: float | None, decimals: int = 0) -> str:
    """Never rounds to none or to all."""
    if share is None:
        return DASH
    step = 10 ** -(decimals + 2)
    if 0 < share < step:
        return f"<{step:.{decimals}%}"
    return f">{1 - step:.{decimals}%}" if 1 - step < share < 1 else f"{share:.{decimals}%}"


def short(number: float) -> str:
    """For an axis: 2.5k."""
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:.3g}{unit}"
    return f"{number:.3g}"


def date(day: Day | str | None, year: bool = True) -> str:
    """A text is read as ISO 8601, which is how the records hold times."""
    if day is None:
        return DASH
    day = datetime.fromisoformat(day) if isinstance(day, str) else day
    return f"{day.day}{_GLUE}{day:%b}" + f"{_GLUE}{day.year}" * year


def moment(time: datetime | str | None, year: bool = True) -> str:
    if time is None:
        return DASH
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{date(time, year)}, {time:%H:%M}"


def counted(number: float, noun: str) -> str:
    return f"{whole(number)} {noun}{'s' * (round(number) != 1)}"


def commands(text: str) -> Markup:
    """A message for the terminal, with what it has in backticks set as code."""
    parts = enumerate(harmless(" ".join(text.split())).split("`"))
    return Markup().join(Markup("<code>{}</code>").format(x) if at % 2 else x for at, x in parts)


def _or_dash(number: float | None, write: Callable[[float], str]) -> str:
    return DASH if number is None or number != number else write(number)
