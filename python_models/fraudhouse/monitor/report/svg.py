"""Axes and marks as inline SVG, with no style attribute and no script.

Places across are percentages and nothing has a viewBox, so a chart takes any width while its text
keeps the page's size. `base.css` gives the classes their colours.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from markupsafe import Markup, escape

from fraudhouse.monitor.report import formats

Ticks = list[tuple[float, str]]


def tag(name: str, *content: Any, **attributes: Any) -> Markup:
    """Escapes all that is not markup already. `class_` gives `class`, and `aria_label` a dash."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(formats.visible(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(escape(formats.visible(part)) for part in content)
    return Markup(f"<{name}{written}>{inside}</{name}>")


def linked(mark: Markup, address: str | None) -> Markup:
    return tag("a", mark, href=address) if address else mark


def legend(entries: Iterable[tuple[str, str]]) -> Markup:
    """Each entry has the classes of its mark, and its words."""
    keys = [tag("span", tag("i", class_=classes), words) for classes, words in entries]
    return tag("p", *keys, class_="legend") if keys else Markup()


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Ticks
    is_log: bool = False

    @classmethod
    def up_to(cls, top: float, write: Callable[[float], str] = formats.short) -> "Scale":
        """From zero, in at most four round steps."""
        top = top if top > 0 else 1
        power = 10.0 ** math.floor(math.log10(top / 4))
        step = next(power * times for times in (1, 2, 5, 10) if 4 * power * times >= top)
        steps = math.ceil(top / step - 1e-9)
        return cls(0, steps * step, [(n * step, write(n * step)) for n in range(steps + 1)])

    @classmethod
    def of_shares(cls) -> "Scale":
        return cls(0, 1, [(n / 4, f"{n / 4:.0%}") for n in range(5)])

    @classmethod
    def of_decades(cls, values: Iterable[float]) -> "Scale":
        """What is not positive is drawn at the low end."""
        powers = [math.log10(value) for value in values if value > 0] or [0]
        first = math.floor(min(powers))
        last = max(math.ceil(max(powers)), first + 1)
        named = range(first, last + 1, math.ceil((last - first) / 4))
        return cls(
            10.0**first, 10.0**last, [(10.0**n, formats.short(10.0**n)) for n in named], True
        )

    def share(self, value: float) -> float:
        value = min(max(float(value), self.low), self.high)
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass
class Plot:
    """Marks are drawn in the order in which they are added. `title` is for screen readers."""

    title: str
    across: Scale
    up: Scale
    height: int = 170
    keys: dict[str, str] = field(default_factory=dict)
    marks: list[Markup] = field(default_factory=list)

    def box(
        self, xs: tuple[float, float], ys: tuple[float, float], classes: str, tip: str = ""
    ) -> None:
        width = 100 * (self.across.share(xs[1]) - self.across.share(xs[0]))
        self.marks.append(
            tag(
                "rect",
                _tip(tip),
                x=self.x(xs[0]),
                y=self.y(ys[1]),
                width=f"{width:.2f}%",
                height=round(self.y(ys[0]) - self.y(ys[1]), 1),
                class_=classes,
            )
        )

    def line(self, points: Sequence[tuple[float, float | None]], classes: str) -> None:
        """It has a gap where a value is None."""
        pieces = [
            tag("line", x1=self.x(x1), y1=self.y(y1), x2=self.x(x2), y2=self.y(y2))
            for (x1, y1), (x2, y2) in pairwise(points)
            if y1 is not None and y2 is not None
        ]
        self.marks.append(tag("g", *pieces, class_=classes))

    def dot(
        self,
        at: tuple[float, float],
        classes: str,
        tip: str = "",
        radius: float = 3,
        address: str | None = None,
    ) -> None:
        dot = tag("circle", _tip(tip), cx=self.x(at[0]), cy=self.y(at[1]), r=radius, class_=classes)
        self.marks.append(linked(dot, address))

    def x(self, value: float) -> str:
        return f"{100 * self.across.share(value):.2f}%"

    def y(self, value: float) -> float:
        return round(self.height * (1 - self.up.share(value)), 1)

    def drawn(self, across_name: str = "") -> Markup:
        axes = []
        for value, words in self.up.ticks:
            y = self.y(value)
            axes.append(tag("line", x1=0, x2="100%", y1=y, y2=y, class_="rule"))
            axes.append(tag("text", words, x=-8, y=y + 4, text_anchor="end"))
        for value, words in self.across.ticks:
            place = {"x": self.x(value), "y": self.height + 20, "text_anchor": "middle"}
            axes.append(tag("text", words, **place))
        size = {"height": self.height + 26, "role": "group", "aria_label": self.title}
        return tag(
            "div",
            legend(self.keys.items()),
            tag("svg", *axes, *self.marks, class_="plot", **size),
            tag("p", across_name, class_="axis") if across_name else "",
            class_="chart",
        )


def _tip(words: str) -> Markup:
    return tag("title", words) if words else Markup()


def meter(share: float) -> Markup:
    """A bar beside a number, such as a reason's weight."""
    bar = tag("rect", width=f"{100 * min(max(share, 0), 1):.1f}%", height="100%")
    return tag("svg", bar, class_="meter", aria_hidden="true")
