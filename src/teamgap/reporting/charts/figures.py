"""Turns a Chart into a matplotlib Figure. Sizes are in points."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from math import isfinite
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from teamgap.core.panels import Chart, Point
from teamgap.reporting.charts.lettering import LINE, SIZE, width, wrap, wrapped

INK, GRID = "#3b4652", "#8793a1"
# Okabe and Ito's colours, which stay apart for colour-blind readers, on light and on dark.
COLOURS = ["#2b87c8", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8f7ad6", "#a39b1f"]
COLOURS += ["#7d8793", "#a0643c", "#5fbf4a", "#e0457b"]
# 11 shapes and 12 colours give 132 different looks.
SHAPES = "osD^vPX<>p*"
DASHES = [(0, (2, 3)), (0, (7, 3)), (0, (9, 3, 2, 3)), (0, (9, 3, 2, 3, 2, 3))]
WIDTH, EDGE, _PLOT_HEIGHT = 380, 14, 230
_ROW_NAME_WIDTH, _KEY_WIDTH = 125, 44
_MARKER, _LABEL_SIZE, _FAINT = 7.0, 9.0, 0.6
_MOST_MARKERS = 12

Look = dict[str, Any]
TEXT: Look = {"size": SIZE, "color": INK, "parse_math": False}


@dataclass(frozen=True)
class _Series:
    name: str
    points: list[Point]
    look: Look


def figure(chart: Chart, titled: bool = True) -> Figure:
    """Draw a chart. It grows taller until every name fits."""
    chart = replace(chart, points=[point for point in chart.points if isfinite(point.y)])
    series, marks = _series(chart), _marks(chart)
    key = [(each.name, each.look) for each in series] + [(name, look) for name, _, look in marks]
    rows = {point.x: wrapped(str(point.x), _ROW_NAME_WIDTH) for point in chart.points}
    if chart.kind == "ranks":
        row_height = max([28, 10 * len(series) + 10, *(height_of(name) + 6 for name in rows.values())])
        height, above, below = row_height * max(1, len(rows)), chart.x, chart.y
    else:
        height, above, below = _PLOT_HEIGHT, chart.y, chart.x
    axes = frame([chart.title if titled else "", above], height, below, key)
    if chart.kind == "ranks":
        axes.set_yticks([row + 0.5 for row in range(len(rows))], rows.values(), **TEXT)
        _draw_ranks(axes, series, list(rows))
    else:
        _set_scales(axes, chart)
    for _, value, look in marks:
        rule = axes.axvline if chart.kind == "ranks" else axes.axhline
        rule(value, zorder=1.8, **look)
    drawn = laid_out(axes)
    # What covers what is known only once the axes have their size.
    if chart.kind != "ranks":
        (_draw_lines if chart.kind == "lines" else _draw_scatter)(axes, series)
        label_points(axes, [(point, each.look["color"]) for each in series for point in each.points])
    return drawn


def frame(
    headings: Sequence[str], height: float, caption: str, key: Sequence[tuple[str, Look]] = (), across: float = WIDTH
) -> Axes:
    """Return empty axes of about this height, in a figure that has room for the text above and below them."""
    above = "\n".join(wrapped(heading, across - EDGE) for heading in headings if heading)
    caption = wrapped(caption, across - _ROW_NAME_WIDTH - 2 * EDGE)
    names = [wrapped(name, across - _KEY_WIDTH) for name, _ in key]
    height += 30 + sum(height_of(text) + 4 for text in (above, caption, *names) if text)
    drawn = Figure(figsize=(across / 72, height / 72), dpi=72)
    if above:
        drawn.suptitle(above, x=2 / across, ha="left", **TEXT)
    if key:
        # matplotlib would leave out a name that begins with an underscore, so the names go in afterwards.
        handles = [Line2D([], [], **look) for _, look in key]
        legend = drawn.legend(
            handles, [""] * len(key), loc="outside lower left", frameon=False, borderpad=0, labelspacing=0.4
        )
        for text, name in zip(legend.texts, names, strict=True):
            text.set(text=name, **TEXT)
    axes = drawn.add_subplot(frame_on=False, axisbelow=True)
    axes.set_xlabel(caption, **TEXT)
    axes.tick_params(length=0, pad=6, labelsize=SIZE, labelcolor=INK, grid_color=GRID, grid_alpha=0.3)
    axes.grid(visible=True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:,g}")
    return axes


def laid_out(axes: Axes) -> Figure:
    """Fit the axes between the figure's texts, once, so that saving the figure moves nothing."""
    assert isinstance(axes.figure, Figure)
    ConstrainedLayoutEngine().execute(axes.figure)
    return axes.figure


def height_of(text: str) -> float:
    return LINE * len(text.split("\n"))


def _series(chart: Chart) -> list[_Series]:
    grouped = defaultdict(list)
    for point in chart.points:
        grouped[point.series].append(point)
    found = []
    order = list(dict.fromkeys([*chart.models, *grouped]))
    for name, points in grouped.items():
        place = order.index(name)
        look = {
            "color": COLOURS[place % len(COLOURS)],
            "marker": SHAPES[place % len(SHAPES)],
            "markersize": _MARKER,
            "markeredgewidth": 0,
            "linewidth": 1.8,
            "linestyle": "-" if chart.kind == "lines" else "none",
            "alpha": _FAINT if all(point.context for point in points) else 1,
        }
        if name in chart.outlines:
            look |= {"marker": "", "linestyle": "-", "drawstyle": "steps-post", "zorder": 1.9}
        found.append(_Series(name, points, look))
    return found


def _marks(chart: Chart) -> list[tuple[str, float, Look]]:
    return [
        (f"{name}: {value:.2f}", value, {"color": INK, "linewidth": 1, "linestyle": dashes})
        for (name, value), dashes in zip(chart.marks.items(), cycle(DASHES))
        if isfinite(value)
    ]


def _draw_ranks(axes: Axes, series: Sequence[_Series], rows: Sequence[float | str]) -> None:
    """Draw a row for each value of x. Within a row, the series stand in the order of the key."""
    axes.grid(visible=False, axis="y")
    axes.update_datalim([(0, 0)])
    for number, each in enumerate(series):
        places = [rows.index(point.x) + (number + 1) / (len(series) + 1) for point in each.points]
        for points, at, look in _measured_and_faint(each, places):
            axes.plot([point.y for point in points], at, **look)
            ends, across = _intervals(points, at)
            axes.plot(ends, across, **_as_interval(look, 1.8))
    for border in range(1, len(rows)):
        axes.axhline(border, color=GRID, alpha=0.7, linewidth=0.8)
    axes.set_ylim(max(1, len(rows)), 0)


def _measured_and_faint(series: _Series, places: Sequence[float]) -> Iterator[tuple[list[Point], list[float], Look]]:
    """Split a series into its measured points and its faint ones."""
    for context, alpha in ((False, 1), (True, _FAINT)):
        chosen = [(point, at) for point, at in zip(series.points, places, strict=True) if point.context == context]
        if chosen:
            look = series.look | {"alpha": alpha, "linestyle": "none"}
            yield [point for point, _ in chosen], [at for _, at in chosen], look


def _as_interval(look: Look, thickness: float) -> Look:
    return look | {"marker": "", "linestyle": "-", "linewidth": thickness}


def _intervals(points: Sequence[Point], places: Sequence[float]) -> tuple[list[float], list[float]]:
    """Return the intervals' ends and places, as one line that is broken between them."""
    ends: list[float] = []
    across: list[float] = []
    for point, at in zip(points, places, strict=True):
        if point.low is not None and point.high is not None:
            ends += [point.low, point.high, float("nan")]
            across += [at] * 3
    return ends, across


def _set_scales(axes: Axes, chart: Chart) -> None:
    xs = [float(point.x) for point in chart.points]
    if all(x.is_integer() for x in xs):
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    values = [0, *chart.marks.values()]
    values += [value for point in chart.points for value in (point.y, point.low, point.high) if value is not None]
    axes.set_xlim(_padded(xs, 0.08))
    axes.set_ylim(_padded(values, 0.06))


def _padded(values: Sequence[float], share: float) -> tuple[float, float]:
    finite = [value for value in values if isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    room = share * (high - low or abs(high) or 1)
    return low - room, high + room


def _draw_lines(axes: Axes, series: Sequence[_Series]) -> None:
    """Draw each series as a line.

    Series with equal values must all show, so long ones take turns at their markers, and short ones get rings.
    """
    drawn: Counter[tuple[float, ...]] = Counter()
    for number, each in enumerate(series):
        points = sorted(each.points, key=lambda point: float(point.x))
        xs, ys, look = [float(point.x) for point in points], [point.y for point in points], each.look
        if len(points) > _MOST_MARKERS:
            every = max(len(points) // 5, min(len(series), len(points)))
            look = look | {"markevery": (number % every, every)}
        elif covered := drawn[*xs, *ys]:
            look = look | {"markersize": ring_size(covered), "fillstyle": "none", "markeredgewidth": 1.3}
        drawn[*xs, *ys] += 1
        axes.plot(xs, ys, **look)
        ends, across = _intervals(points, xs)
        axes.plot(across, ends, **_as_interval(each.look, 1.2))


def _draw_scatter(axes: Axes, series: Sequence[_Series]) -> None:
    """Draw each point. One that would cover others is drawn as a ring around them."""
    placed: list[tuple[float, float]] = []
    for each in series:
        if not each.look["marker"]:
            axes.plot([float(point.x) for point in each.points], [point.y for point in each.points], **each.look)
            continue
        for point in each.points:
            x, y = axes.transData.transform((float(point.x), point.y))
            covered = sum(abs(x - other_x) < 3 and abs(y - other_y) < 3 for other_x, other_y in placed)
            placed.append((x, y))
            look: Look = each.look | {"alpha": _FAINT if point.context else 1, "clip_on": False}
            if covered:
                look |= {"markersize": ring_size(covered), "fillstyle": "none", "markeredgewidth": 1.3}
            axes.plot([float(point.x)], [point.y], **look)
        ends, across = _intervals(each.points, [float(point.x) for point in each.points])
        axes.plot(across, ends, **_as_interval(each.look, 1.2))


def ring_size(covered: int, marker: float = _MARKER) -> float:
    """Return the size of a marker that goes around `covered` others."""
    return float(marker * (1 + 0.8 * covered**0.5))


def label_points(axes: Axes, coloured: Sequence[tuple[Point, str]], size: float = _LABEL_SIZE) -> None:
    """Put each label in the nearest free place beside its point. One that had to move gets a line to it."""
    spots = [(point, colour, axes.transData.transform((float(point.x), point.y))) for point, colour in coloured]
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for _, _, (x, y) in spots]
    for point, colour, (x, y) in spots:
        if not point.label:
            continue
        lines = wrap(point.label, axes.bbox.width / 2 - 8, size)
        across, tall = max(width(line, size) for line in lines), (size + 2) * len(lines)
        covered = sum(abs(x - other_x) < 3 and abs(y - other_y) < 3 for _, _, (other_x, other_y) in spots) - 1
        gap = ring_size(covered) / 2 + 4
        places = [
            Bbox.from_bounds(left, y - tall / 2 + rise, across, tall)
            for rise in sorted(range(-120, 121, 6), key=abs)
            for left in (x + gap, x - gap - across)
        ]
        inside = [box for box in places if axes.bbox.contains(*box.p0) and axes.bbox.contains(*box.p1)] or places
        box = next((box for box in inside if not box.count_overlaps(taken)), None)
        if box is None:
            continue  # With no free place it is left out, since it would hide another.
        taken.append(box)
        side, edge = ("left", box.x0) if box.x0 > x else ("right", box.x1)
        middle = (box.y0 + box.y1) / 2
        at = axes.transData.inverted().transform((edge, middle))
        axes.text(at[0], at[1], "\n".join(lines), ha=side, va="center", size=size, color=INK, parse_math=False)
        if abs(middle - y) > 1:
            axes.plot([float(point.x), at[0]], [point.y, at[1]], color=colour, linewidth=0.6)
