"""Draws the steps of a ladder.

Sizes are in points. Fills are translucent, so they suit a light and a dark page.
"""

from math import isfinite

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from teamgap.core.panels import Chart, Point
from teamgap.core.wording import number
from teamgap.reporting.charts.figures import EDGE, GRID, TEXT, WIDTH, frame, height_of, laid_out
from teamgap.reporting.charts.lettering import wrapped

SCORE, LOSS, _GAIN = "#2b87c8", "#e0662b", "#12a877"
_BAR = 15


def steps(chart: Chart, titled: bool) -> Figure:
    """Draw a bar for each point, under its name. What it lost or gained since its `start` has a colour of its own."""
    points = [point for point in chart.points if isfinite(point.y)]
    room = WIDTH - 2 * EDGE
    names = [wrapped(f"{point.x}: {number(point.y)}", 0.48 * room) for point in points]
    labels = [wrapped(point.label, 0.5 * room) for point in points]
    heights = [max(map(height_of, texts)) + _BAR + 13 for texts in zip(names, labels, strict=True)]
    height = sum(heights) or 1
    axes = frame([chart.title if titled else ""], height, chart.y)
    ends = [0, 1, *(value for point in points for value in (point.y, point.start) if value is not None)]
    axes.set(xlim=(min(ends), max(ends)), ylim=(height, 0), yticks=[])
    axes.grid(visible=False)
    top = 0.0
    for point, name, label, row in zip(points, names, labels, heights, strict=True):
        axes.text(min(ends), top, name, va="top", **TEXT)
        axes.text(max(ends), top, label, va="top", ha="right", **TEXT)
        top += row
        _draw_step(axes, point, top - 10 - _BAR / 2)
    return laid_out(axes)


def _draw_step(axes: Axes, point: Point, at: float) -> None:
    start = point.y if point.start is None else point.start
    low, high = axes.get_xlim()
    axes.barh(at, high - low, _BAR, low, color=GRID, alpha=0.15, linewidth=0)
    axes.barh(at, min(start, point.y), _BAR, color=SCORE, linewidth=0)
    if point.y > start:
        axes.barh(at, point.y - start, _BAR, start, color=_GAIN, linewidth=0)
    elif point.y < start:
        # A loss is hollow, so that it differs from a gain by more than its colour.
        axes.barh(at, start - point.y, _BAR - 1, point.y, color=to_rgba(LOSS, 0.3), edgecolor=LOSS, clip_on=False)
