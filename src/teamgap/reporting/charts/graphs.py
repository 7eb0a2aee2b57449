"""Draws a team as boxes and arrows. Sizes are in points. Fills are translucent, so they suit light and dark."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from teamgap.core.panels import Graph
from teamgap.reporting.charts.diagrams import LOSS, SCORE
from teamgap.reporting.charts.figures import EDGE, GRID, TEXT, WIDTH, Look, height_of
from teamgap.reporting.charts.lettering import LINE, SIZE, wrap, wrapped

_Span = tuple[float, float]
"""A node's top and bottom."""
_SMALL: Look = TEXT | {"size": 9.5}
_NODE_WIDTH, _BETWEEN_NODES = 190, 24
_FIRST_LANE, _ROOM_FOR_LANES = 50, 44
_MOST_WITHOUT_A_LANE = _MOST_LABELS_A_SIDE = 2
_LEFT, _RIGHT = -1, 1
_ALIGNED = {_LEFT: "right", _RIGHT: "left"}


def graph(team: Graph, titled: bool) -> Figure:
    """Draw the nodes in a column. A neighbour gets a straight arrow, and other edges run in lanes at the sides."""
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
        colour = LOSS if node.weight else SCORE
        fill = to_rgba(colour, 0.1 + 0.25 * node.weight)
        box = FancyBboxPatch((left, top), _NODE_WIDTH, bottom - top, "round,pad=0,rounding_size=5")
        box.set(facecolor=fill, edgecolor=colour, linewidth=1 + node.weight)
        axes.add_patch(box)
        axes.text(left + 8, top + 7, "\n".join(name), va="top", weight="bold", **TEXT)
        axes.text(left + 8, top + 7 + LINE * len(name), "\n".join(lines), va="top", **TEXT)
    _draw_edges(axes, team, spans)
    return drawn


def _draw_edges(axes: Axes, team: Graph, spans: Sequence[_Span]) -> None:
    """All of a busy node's edges share one lane: on the left those that leave it, on the right those that reach it."""
    places = {node.name: place for place, node in enumerate(team.nodes)}
    sent, heard = Counter(edge.source for edge in team.edges), Counter(edge.target for edge in team.edges)
    lanes: dict[int, dict[int, dict[int, str]]] = {_LEFT: defaultdict(dict), _RIGHT: defaultdict(dict)}
    for edge in team.edges:
        source, target = places[edge.source], places[edge.target]
        if abs(source - target) == 1 and max(sent[edge.source], heard[edge.target]) <= _MOST_WITHOUT_A_LANE:
            _draw_straight(axes, spans[source], spans[target], edge.label)
        elif sent[edge.source] > heard[edge.target]:
            lanes[_LEFT][source][target] = edge.label
        else:
            lanes[_RIGHT][target][source] = edge.label
    for side, hubs in lanes.items():
        _draw_lanes(axes, spans, side, hubs)


def _draw_straight(axes: Axes, source: _Span, target: _Span, label: str) -> None:
    side, start, end = (_RIGHT, source[1], target[0]) if target > source else (_LEFT, source[0], target[1])
    x = WIDTH / 2 + side * 30
    _draw_arrow(axes, (x, start), (x, end))
    axes.text(x + side * 7, (start + end) / 2, label, ha=_ALIGNED[side], va="center", **_SMALL)


def _draw_lanes(axes: Axes, spans: Sequence[_Span], side: int, hubs: Mapping[int, Mapping[int, str]]) -> None:
    """Draw a lane for each hub, with a branch to it and to each of its partners."""
    lanes_at = [[hub for hub, partners in hubs.items() if node in (hub, *partners)] for node in range(len(spans))]
    edge = WIDTH / 2 + side * _NODE_WIDTH / 2
    for number, (hub, partners) in enumerate(hubs.items()):
        x = edge + side * (_FIRST_LANE + number * min(12, _ROOM_FOR_LANES / len(hubs)))
        heights = []
        for node in (hub, *partners):
            (top, bottom), own = spans[node], lanes_at[node]
            y = top + (bottom - top) * (own.index(hub) + 0.8) / (len(own) + 0.6)
            heights.append(y)
            if (node == hub) == (side == _RIGHT):
                _draw_arrow(axes, (x, y), (edge, y))
            else:
                axes.plot([edge, x], [y, y], color=GRID, linewidth=1)
            if node != hub and len(own) <= _MOST_LABELS_A_SIDE:
                axes.text(edge + side * 9, y - 1, partners[node], ha=_ALIGNED[side], va="bottom", **_SMALL)
        axes.plot([x] * len(heights), sorted(heights), color=GRID, linewidth=1, marker="o", markersize=3)


def _draw_arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.add_patch(FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=SIZE, color=GRID, shrinkA=0, shrinkB=0))
