"""Charts of results over many payments."""

from collections.abc import Sequence
from datetime import date

from markupsafe import Markup

from fraudhouse.monitor.report import formats
from fraudhouse.monitor.report.queries import Row
from fraudhouse.monitor.report.svg import Plot, Scale

_LARGE_PSI = 0.25
_BAND_WIDTH = 10**0.09


def bars_over_time(
    title: str, periods: Sequence[Row], parts: Sequence[tuple[str, str, str]], is_shaded: bool
) -> Markup:
    """Each part has a column of `periods`, a colour and its words. Young periods may be shaded."""
    days, starts = periods[0]["days"], [period["start"] for period in periods]
    tallest = max(sum(period[name] for name, _, _ in parts) for period in periods)
    plot = Plot(title, _over_days(starts, days), Scale.up_to(max(tallest, 4)))
    plot.keys = {colour: words for name, colour, words in parts if any(p[name] for p in periods)}
    young = [period["start"].toordinal() for period in periods if not period["is_mature"]]
    if is_shaded and young:
        plot.box((young[0] - days / 2, plot.across.high), (0, plot.up.high), "shade")
        plot.keys["shade"] = "Reports still arriving"
    for period in periods:
        middle, below = period["start"].toordinal(), 0
        for name, colour, words in parts:
            if value := period[name]:
                tip = f"{formats.date(period['start'])} · {words}: {formats.whole(value)}"
                sides = (middle - 0.38 * days, middle + 0.38 * days)
                plot.box(sides, (below, below + value), colour, tip)
                below += value
    return plot.drawn()


def precision_against_recall(curve: Sequence[Row], threshold: Row) -> Markup:
    plot = Plot("Precision against recall", Scale.of_shares(), Scale.of_shares(), 200)
    points = [(point["recall"], point["precision"]) for point in curve]
    plot.line([(0, points[0][1]), *points], "blue")
    plot.keys["blue"] = "Precision"
    if threshold["precision"] is not None:
        plot.dot((threshold["recall"], threshold["precision"]), "amber", radius=6)
        plot.keys["amber"] = "The threshold"
    return plot.drawn("Recall")


def calibration(bands: Sequence[Row]) -> Markup:
    plot = Plot("Calibration", Scale.of_shares(), Scale.of_shares(), 200)
    plot.keys = {"blue": "Share that was fraud", "grey": "Perfect"}
    plot.line([(0, 0), (1, 1)], "grey dashed")
    points = [(x["mean_probability"], x["fraud_rate"]) for x in bands if x["transactions"] >= 10]
    plot.line(points, "blue")
    for point in points:
        plot.dot(point, "blue")
    return plot.drawn("Predicted probability")


def anomaly_histogram(bands: Sequence[Row]) -> Markup:
    across = Scale.of_decades([bands[0]["score"], bands[-1]["score"] * _BAND_WIDTH])
    up = Scale.up_to(max(4, *(band["transactions"] for band in bands)))
    plot = Plot("The spread of anomaly scores", across, up)
    plot.keys = {"grey": "Transactions", "amber": "Over the threshold"}
    for band in bands:
        sides = (band["score"], band["score"] * _BAND_WIDTH)
        plot.box(sides, (0, band["transactions"]), "grey", formats.whole(band["transactions"]))
        if band["flagged"]:  # So few rows would else be too thin to see.
            tall = max(band["flagged"], up.high / 80)
            plot.box(sides, (0, tall), "amber", formats.whole(band["flagged"]))
    return plot.drawn("Anomaly score")


def drift_over_time(days: Sequence[Row]) -> Markup:
    largest = max(_LARGE_PSI, *(day[name] or 0 for day in days for name in ("own", "score")))
    plot = Plot("Drift by day", _over_days([day["day"] for day in days], 1), Scale.up_to(largest))
    for name, colour, words in (
        ("own", "blue", "Most changed column"),
        ("score", "amber", "Score"),
        ("shifted", "red", "Shifted beyond chance"),
    ):
        points = [(day["day"].toordinal(), day[name]) for day in days]
        if name != "shifted":
            plot.line(points, colour)
        for day, psi in points:
            if psi is not None:
                plot.dot((day, psi), colour, radius=5 if name == "shifted" else 2)
                plot.keys[colour] = words
    return plot.drawn()


def _over_days(starts: Sequence[date], days: int) -> Scale:
    first, last = starts[0].toordinal(), starts[-1].toordinal()
    step = days * ((last - first) // days // 4 + 1)
    ticks = [
        (float(day), formats.date(date.fromordinal(day), year=False))
        for day in range(first, last + 1, step)
    ]
    return Scale(first - days / 2, last + days / 2, ticks)
