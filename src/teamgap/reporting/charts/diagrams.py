"""Draws the figures that are no plots of x against y: the steps of a ladder, and a graph of a team.

Sizes are in points. Fills are translucent, so they suit a light and a dark page.
"""

from collections.abc import Sequence
from math import isfinite

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from teamgap.core.panels import Chart, Graph, Point
from teamgap.core.wording import number
from teamgap.reporting.charts.figures import EDGE, GRID, TEXT, WIDTH, Look, frame, height_of, laid_out
from teamgap.reporting.charts.lettering import LINE, SIZE, wrap, wrapped

_SCORE, _LOSS, _GAIN = "#2b87c8", "#e0662b", "#12a877"
_BAR = 15
_SMALL: Look = TEXT | {"size": 9.5}
_NODE_WIDTH, _BETWEEN_NODES = 190, 34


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
    axes.barh(at, min(start, point.y), _BAR, color=_SCORE, linewidth=0)
    if point.y > start:
        axes.barh(at, point.y - start, _BAR, start, color=_GAIN, linewidth=0)
    elif point.y < start:
        # A loss is hollow, so that it differs from a gain by more than its colour.
        axes.barh(at, start - point.y, _BAR - 1, point.y, color=to_rgba(_LOSS, 0.3), edgecolor=_LOSS, clip_on=False)


def graph(team: Graph, titled: bool) -> Figure:
    """Draw the nodes in a column. Arrows that lead down pass on the right, and those that lead up on the left."""
    room = _NODE_WIDTH - 16
    names = [wrap(node.name, 0.87 * room) for node in team.nodes]
    facts = [[line for fact in node.facts for line in wrap(fact, room)] for node in team.nodes]
    spans, top = [], 2.0
    for name, lines in zip(names, facts, strict=True):
        spans.append((top, top + LINE * (len(name) + len(lines)) + 12))
        top = spans[-1][1] + _BETWEEN_NODES
    height = max(1, top - _BETWEEN_NODES + 3)
    title = wrapped(team.title, WIDTH - EDGE) if titled else ""
    above = height_of(title) + 8 if title else 0
    drawn = Figure(figsize=(WIDTH / 72, (above + height) / 72), dpi=72)
    # matplotlib lays out no graphs, so these axes count points from the top left.
    axes = drawn.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, -above))
    axes.set_axis_off()
    axes.text(2, 2 - above, title, va="top", **TEXT)
    left = (WIDTH - _NODE_WIDTH) / 2
    for node, name, lines, (top, bottom) in zip(team.nodes, names, facts, spans, strict=True):
        colour = _LOSS if node.weight else _SCORE
        fill = to_rgba(colour, 0.1 + 0.25 * node.weight)
        box = FancyBboxPatch((left, top), _NODE_WIDTH, bottom - top, "round,pad=0,rounding_size=5")
        box.set(facecolor=fill, edgecolor=colour, linewidth=1 + node.weight)
        axes.add_patch(box)
        axes.text(left + 8, top + 7, "\n".join(name), va="top", weight="bold", **TEXT)
        axes.text(left + 8, top + 7 + LINE * len(name), "\n".join(lines), va="top", **TEXT)
    places = {node.name: place for place, node in enumerate(team.nodes)}
    for edge in team.edges:
        _draw_arrow(axes, spans, places[edge.source], places[edge.target], edge.label)
    return drawn


def _draw_arrow(axes: Axes, spans: Sequence[tuple[float, float]], source: int, target: int, label: str) -> None:
    side, apart = (1 if target > source else -1), abs(target - source)
    (top, bottom), (target_top, target_bottom) = spans[source], spans[target]
    if apart == 1:
        x = WIDTH / 2 + side * 30
        start, end = (bottom, target_top) if side > 0 else (top, target_bottom)
        path = Path([(x, start), (x, end)])
        label_at = (x + side * 7, (start + end) / 2)
    else:
        # The further an arrow goes, the wider it swings, and the nearer to a node's far corner it starts and ends.
        reach = (apart - 1) / max(2, len(spans) - 2)
        x = WIDTH / 2 + side * _NODE_WIDTH / 2
        start = (top + bottom) / 2 + side * (bottom - top) * (0.45 - 0.4 * reach)
        end = (target_top + target_bottom) / 2 - side * (target_bottom - target_top) * (0.45 - 0.4 * reach)
        swing = side * max(14, 88 * reach)
        corners = [(x, start), (x + swing, start), (x + swing, end), (x, end)]
        path = Path(corners, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
        label_at = (x + 0.75 * swing + side * 2, (start + end) / 2)
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=SIZE, color=GRID))
    axes.text(*label_at, label, ha="left" if side > 0 else "right", va="center", **_SMALL)
