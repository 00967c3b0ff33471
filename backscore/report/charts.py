"""Charts as inline SVG.

Each is narrow enough for a phone, and the page sets them side by side. Only numbers and fixed words are drawn: titles,
legends and users' names are HTML, where `$` means nothing and the browser finds a font for any script.
"""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from backscore.core.wording import harmless
from backscore.maps.volumes import Volume
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.evidence import Bin
from backscore.numerics.calibration.thresholds import Threshold
from backscore.report.timeline import Timeline, Use

COLOURS = {
    "raw": "#c2610c",
    "mapped": "#1f62b3",
    "plateau": "#d6bdf0",
    "clipped": "#e6e9ee",
    "guide": "#8a94a3",
    "precision": "#0b7a66",
    "recall": "#7a3fb0",
    Use.OPENED: "#1f62b3",
    Use.UNUSED: "#a9c8ee",
    Use.SPENT: "#0b7a66",
    Use.LOCKED: "#9aa3b0",
}
_INK = "#465061"
_STYLE = {
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "lines.solid_capstyle": "butt",
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": "#c5cbd4",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef2",
    "xtick.color": _INK,
    "ytick.color": _INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
}
_WIDTH_INCHES = 4.6
_UNIT_RANGE = (-0.02, 1.02)
_COUNT_PARTS = ("estimate", "low", "high")
_NARROWEST_PLATEAU = 0.02
# An isotonic map is usually blended with a little of a smooth one, so its plateaus are not quite level.
_STEEPEST_PLATEAU = 0.03


@dataclass(frozen=True)
class _Sheet:
    figure: Figure
    description: str

    def svg(self) -> Markup:
        written = io.StringIO()
        self.figure.savefig(written, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        drawing = written.getvalue().partition("<svg")[2].partition(">")[2]
        # Every chart numbers its groups from 1, and nothing refers to them.
        drawing = re.sub(r'<g id="[^"]*"', "<g", drawing)
        width, height = self.figure.get_size_inches() * 72
        opening = Markup('<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
        return opening.format(width, height, harmless(self.description)) + Markup(drawing)


@contextmanager
def _sheet(description: str, height: float) -> Iterator[_Sheet]:
    """The description must be unique on the page: it seeds the SVG's ids, which are otherwise random."""
    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": description}]):
        figure = Figure(figsize=(_WIDTH_INCHES, height))
        # Fixed margins take half the time of a layout engine, and line neighbours up.
        figure.subplots_adjust(left=0.17, right=0.955, top=1 - 0.22 / height, bottom=0.52 / height, hspace=0.12)
        yield _Sheet(figure, description)


def reliability_chart(description: str, bins: Sequence[Bin], score: str, beside: Sequence[Bin]) -> Markup:
    """`score` is raw or mapped. The histogram shares its scale with that of the bins `beside` it."""
    colour = COLOURS[score]
    with _sheet(description, 4.3) as sheet:
        diagram, histogram = sheet.figure.subplots(2, sharex=True, height_ratios=(3.4, 1))
        _draw_diagonal(diagram)
        stated, observed = [each.mean_p for each in bins], [each.observed for each in bins]
        lows, highs = [each.observed_low for each in bins], [each.observed_high for each in bins]
        counts, most = [each.count for each in bins], max(each.count for each in (*bins, *beside))
        diagram.vlines(stated, lows, highs, color=colour, alpha=0.35, linewidth=2)
        # Sized and not joined, so that a bin of five tickets does not catch the eye.
        areas = 16 + 150 * np.sqrt(np.array(counts) / most)
        diagram.scatter(stated, observed, areas, color=colour, edgecolors="white", zorder=3, clip_on=False)
        _in_percent(diagram, "", "How often it came true")

        centres = [(each.low + each.high) / 2 for each in bins]
        bars = histogram.bar(centres, counts, width=0.9 * (bins[0].high - bins[0].low), color=colour, alpha=0.55)
        histogram.bar_label(bars, [_compact(count) for count in counts], fontsize=8, padding=1)
        histogram.set(ylim=(0, 1.3 * most), yticks=[], ylabel="Tickets")
        histogram.set_xlabel("Raw score" if score == "raw" else "Calibrated probability")
        histogram.grid(visible=False)
        return sheet.svg()


def plateaus(curve: Curve) -> list[slice]:
    """The knots of each flat stretch that is wide enough to see."""
    flat = np.diff(curve.y) <= _STEEPEST_PLATEAU * np.diff(curve.x)
    stretches = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [slice(first, last + 1) for first, last in stretches if curve.x[last] - curve.x[first] >= _NARROWEST_PLATEAU]


def curve_chart(description: str, curve: Curve) -> Markup:
    with _sheet(description, 3.6) as sheet:
        axes = sheet.figure.subplots()
        _draw_diagonal(axes)
        for start, end, height in ((0, curve.x[0], curve.y[0]), (curve.x[-1], 1, curve.y[-1])):
            if start < end:
                axes.axvspan(start, end, color=COLOURS["clipped"], linewidth=0, zorder=0)
                axes.plot([start, end], [height, height], ":", color=COLOURS["mapped"], linewidth=2)
        axes.plot(curve.x, curve.y, "o-", color=COLOURS["mapped"], linewidth=2, markersize=4, markevery=[0, -1])
        for knots in plateaus(curve):
            axes.plot(curve.x[knots], curve.y[knots], color=COLOURS["plateau"], linewidth=8, zorder=1.9)
        _in_percent(axes, "Raw score", "Calibrated probability")
        return sheet.svg()


def thresholds_chart(description: str, lines: Sequence[Threshold]) -> Markup:
    thresholds = [line.threshold for line in lines]
    with _sheet(description, 3.6) as sheet:
        axes = sheet.figure.subplots()
        for measure in ("precision", "recall"):
            # None becomes NaN, which leaves a gap.
            share, low, high = (
                np.array([getattr(line, measure + end) for line in lines], float) for end in ("", "_low", "_high")
            )
            axes.fill_between(thresholds, low, high, color=COLOURS[measure], alpha=0.15, linewidth=0)
            axes.plot(thresholds, share, color=COLOURS[measure], linewidth=2)
        axes.plot(thresholds, [line.share for line in lines], "--", color=COLOURS["guide"], linewidth=1.5)
        _in_percent(axes, "Threshold", "Share")
        return sheet.svg()


def volume_chart(description: str, volumes: Sequence[Volume], period: str, height: float = 3.2) -> Markup:
    """An arrow marks a change beyond chance."""
    days = np.array([volume.starts.toordinal() for volume in volumes])
    # None becomes NaN, which leaves a gap.
    estimates, lows, highs = (np.array([getattr(each, part) for each in volumes], float) for part in _COUNT_PARTS)
    with _sheet(description, height) as sheet:
        axes = sheet.figure.subplots()
        axes.fill_between(days, lows, highs, color=COLOURS["mapped"], alpha=0.18, linewidth=0)
        axes.plot(days, estimates, "o-", color=COLOURS["mapped"], linewidth=2, markersize=3.5, clip_on=False)
        for change, marker in (("up", "^"), ("down", "v")):
            changed = [volume.change == change for volume in volumes]
            axes.scatter(days[changed], estimates[changed], 90, COLOURS["raw"], marker=marker, zorder=3, clip_on=False)
        axes.set(ylim=(0, 1.1 * max(np.nanmax([*estimates, *highs, 0]), 1)), ylabel=f"Tickets per {period}")
        ticks = [volume.starts for volume in volumes[:: math.ceil(len(volumes) / 5)]]
        axes.set_xticks([tick.toordinal() for tick in ticks], [f"{tick.day} {tick:%b}\n{tick.year}" for tick in ticks])
        _in_counts(axes)
        return sheet.svg()


def timeline_chart(description: str, timeline: Timeline) -> Markup:
    edges, cutoff = np.array([edge.timestamp() for edge in timeline.edges]), timeline.cutoff.timestamp()
    with _sheet(description, 3.2) as sheet:
        axes = sheet.figure.subplots()
        stacked = np.zeros(len(edges) - 1)
        for use, counts in timeline.counts.items():
            filled = np.flatnonzero(counts)
            centres, widths = (edges[:-1] + np.diff(edges) / 2)[filled], 0.86 * np.diff(edges)[filled]
            axes.bar(centres, np.array(counts)[filled], widths, stacked[filled], color=COLOURS[use])
            stacked += counts
        if edges[0] <= cutoff <= edges[-1]:
            axes.axvline(cutoff, color=_INK, linestyle="--", linewidth=1.2)
            axes.text(cutoff, 1.015, "cutoff", transform=axes.get_xaxis_transform(), horizontalalignment="center")
        axes.set(ylim=(0, 1.08 * stacked.max()), ylabel=f"Labels per {timeline.period}")
        ticks = timeline.edges[:: math.ceil(len(edges) / 5)]
        axes.set_xticks([tick.timestamp() for tick in ticks], [f"{tick.day} {tick:%b}\n{tick.year}" for tick in ticks])
        _in_counts(axes)
        return sheet.svg()


def _in_counts(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter(lambda count, _: _compact(round(count)))
    axes.grid(visible=False, axis="x")


def _draw_diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], "--", color=COLOURS["guide"], linewidth=1)


def _in_percent(axes: Axes, across: str, up: str) -> None:
    axes.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE, xlabel=across, ylabel=up)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(np.linspace(0, 1, 5))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _compact(count: int) -> str:
    return f"{count:,}" if count < 10_000 else f"{count / 1000:.0f}k"
