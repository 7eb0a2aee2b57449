"""Draws a paper's figure at a column's or a page's width. Shapes and fills say all that colours say.

Sizes are in points.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil, isfinite

from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy import array_split

from teamgap.core.panels import Chart, Plate, Point
from teamgap.core.wording import number
from teamgap.reporting.charts.figures import COLOURS, DASHES, GRID, INK, SHAPES, Look, label_points, laid_out, ring_size
from teamgap.reporting.charts.lettering import width, wrap

COLUMN, PAGE = 234, 486
_SIZE, _LINE, _MARKER = 7.5, 9.5, 5.2
_TEXT: Look = {"size": _SIZE, "color": INK, "parse_math": False}
_FILLS = ("full", "none", "left")
# Translucent, so that one colour of text suits every cell, on a light page and on a dark one.
_SHADES = ListedColormap([to_rgba(COLOURS[0], 0.06 + 0.74 * step / 47) for step in range(48)])
_PLOT_HEIGHT, _BESIDE_AN_AXIS, _KEY_HANDLE = 130, 34, 34
_TALLEST_RANKS = 480
_MOST_PANELS_ACROSS, _MOST_TICKS, _NARROWEST_NUMBERED_CELL = 4, 7, 19


def plate(declared: Plate, titled: bool) -> Figure:
    """Draw the panels side by side over one key. The figure grows taller until every name fits."""
    charts, across = declared.charts, PAGE if declared.is_wide else COLUMN
    kind, columns = charts[0].kind, min(len(charts), _MOST_PANELS_ACROSS)
    rows = _row_names(charts, 0.42 * COLUMN if across == COLUMN else 0.33 * PAGE)
    looks = _series_looks(declared) if kind != "heat" else {}
    marks = {name: _mark_look(place) for place, name in enumerate(dict.fromkeys(n for c in charts for n in c.marks))}
    numbers = {}
    # Once shapes and colours come round again, a lone point cannot be matched to the key by eye.
    if kind == "scatter" and len(looks) > len(SHAPES):
        numbers = {name: place for place, name in enumerate(looks, 1)}
    key = {
        name: (_wrapped(f"{numbers[name]}. {name}" if name in numbers else name, across - _KEY_HANDLE), look)
        for name, look in (looks | marks).items()
    }
    key_columns = _key_columns([text for text, _ in key.values()], across)
    room = (across - max([_BESIDE_AN_AXIS, *map(_width, rows.values())])) / columns - 14
    titles = [_wrapped(chart.title, room) for chart in charts]
    heading = _wrapped(declared.title, across - 8) if titled else ""
    panel_rows = ceil(len(charts) / columns)
    height = panel_rows * (_plot_height(kind, rows, len(looks)) + _BESIDE_AN_AXIS + max(map(_height, titles)))
    height += ceil(len(key) / key_columns) * max([0, *(_height(text) + 2 for text, _ in key.values())])
    drawn = Figure(figsize=(across / 72, (height + _height(heading) + 8) / 72), dpi=72)
    if heading:
        drawn.suptitle(heading, **_TEXT)
    _draw_key(drawn, list(key.values()), key_columns)
    first = None
    for place, (chart, title) in enumerate(zip(charts, titles, strict=True)):
        is_alike = first is not None and kind != "scatter"
        axes = drawn.add_subplot(panel_rows, columns, place + 1, sharey=first if is_alike else None, axisbelow=True)
        if first and kind == "ranks":
            axes.sharex(first)
        first = first or axes
        _frame(axes, chart, title, room, is_first=place % columns == 0)
        for name, value in chart.marks.items():
            (axes.axvline if kind == "ranks" else axes.axhline)(value, zorder=1.5, **marks[name])
        if kind == "ranks":
            _draw_ranks(axes, chart, rows, looks, declared.models)
        elif kind == "heat":
            _draw_heat(axes, chart, rows, room, _shades(charts))
        else:
            _draw_series(axes, chart, looks)
    assert first is not None
    laid_out(first)
    if numbers:
        for axes, chart in zip(drawn.axes, charts, strict=True):
            _number_points(axes, chart, looks, numbers)
    return drawn


def _wrapped(text: str, room: float) -> str:
    return "\n".join(wrap(text, room, _SIZE))


def _width(text: str) -> float:
    return max(width(line, _SIZE) for line in text.split("\n"))


def _height(text: str) -> float:
    return _LINE * len(text.splitlines())


def _row_names(charts: Sequence[Chart], room: float) -> dict[str, str]:
    """Return each row's name as it is written. Where the columns are the same names, both go by number."""
    points = [point for chart in charts for point in chart.points]
    if charts[0].kind == "ranks":
        return {str(point.x): _wrapped(str(point.x), room) for point in points}
    if charts[0].kind != "heat":
        return {}
    if not _is_square(charts[0]):
        return {point.series: _wrapped(point.series, room) for point in points}
    names = dict.fromkeys([*(point.series for point in points), *(str(point.x) for point in points)])
    return {name: _wrapped(f"{place}. {name}", room) for place, name in enumerate(names, 1)}


def _is_square(heat_map: Chart) -> bool:
    return all(isinstance(point.x, str) for point in heat_map.points)


def _plot_height(kind: str, rows: dict[str, str], series: int) -> float:
    if not rows:
        return _PLOT_HEIGHT + 2 * series
    least = min(4 * series + 4, _TALLEST_RANKS / len(rows)) if kind == "ranks" else min(24, 240 / len(rows))
    return max(50, len(rows) * max(least, *(_height(name) + 2 for name in rows.values())))


def _series_looks(declared: Plate) -> dict[str, Look]:
    """A model's look follows from its place in the run. Any other series has the colour of the text."""
    points = [point for chart in declared.charts for point in chart.points]
    kind, names = declared.charts[0].kind, list(dict.fromkeys(point.series for point in points))
    models = [name for name in declared.models if name in names and kind != "ranks"]
    references = list(dict.fromkeys(point.series for point in points if point.context))
    others = [name for name in names if name not in models and name not in references]
    line: Look = {"linewidth": 1, "linestyle": "-" if kind == "lines" else "none"}
    looks = {name: line | _marker(declared.models.index(name)) for name in models}
    for place, name in enumerate(others):
        if kind == "ranks":
            looks[name] = line | _marker(place) | {"color": INK, "fillstyle": _FILLS[place % 2]}
        else:
            looks[name] = line | _marker(len(declared.models) + place) | {"color": INK, "linewidth": 1.6}
    # The first dashes go to the marks.
    marks = len({name for chart in declared.charts for name in chart.marks})
    return looks | {name: _mark_look(marks + place) for place, name in enumerate(references)}


def _marker(place: int) -> Look:
    """11 shapes and 3 fills tell 33 series apart with no colour."""
    return {
        "color": COLOURS[place % len(COLOURS)],
        "marker": SHAPES[place % len(SHAPES)],
        "fillstyle": _FILLS[place % len(_FILLS)],
        "markersize": _MARKER,
        "markeredgewidth": 0.7,
    }


def _mark_look(place: int) -> Look:
    return {"color": INK, "linewidth": 0.7, "linestyle": DASHES[place % len(DASHES)]}


def _key_columns(names: Sequence[str], across: float) -> int:
    """Return the most columns that fit. matplotlib fills them one after the other, the first ones longest."""

    def needed(columns: int) -> float:
        return sum(max(map(_width, column)) + _KEY_HANDLE for column in array_split(list(names), columns))

    return max((columns for columns in range(1, len(names) + 1) if needed(columns) <= across), default=1)


def _draw_key(drawn: Figure, key: Sequence[tuple[str, Look]], columns: int) -> None:
    if not key:
        return
    handles = [Line2D([], [], **look) for _, look in key]
    spacing: Look = {"borderpad": 0, "labelspacing": 0.35, "columnspacing": 1, "handlelength": 2.6}
    legend = drawn.legend(
        handles, [""] * len(key), loc="outside lower center", ncols=columns, frameon=False, fontsize=_SIZE, **spacing
    )
    # matplotlib would leave out a name that begins with an underscore, so the names go in afterwards.
    for text, (name, _) in zip(legend.texts, key, strict=True):
        text.set(text=name, **_TEXT)


def _frame(axes: Axes, chart: Chart, title: str, room: float, is_first: bool) -> None:
    below, beside = (chart.y, "") if chart.kind == "ranks" else (chart.x, chart.y)
    axes.set_title(title, pad=4, **_TEXT)
    axes.set_xlabel(_wrapped(below, room), **_TEXT)
    if is_first:
        axes.set_ylabel(_wrapped(beside, _PLOT_HEIGHT), **_TEXT)
    axes.tick_params(length=2, width=0.5, pad=2, labelsize=_SIZE, color=GRID, labelcolor=INK)
    axes.tick_params(labelleft=is_first or chart.kind == "scatter")
    for side, spine in axes.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=GRID, linewidth=0.5)
    if chart.kind != "heat":
        axes.grid(visible=True, axis="x" if chart.kind == "ranks" else "y", color=GRID, alpha=0.25, linewidth=0.5)
    axes.xaxis.set_major_locator(MaxNLocator(max(2, min(5, int(room // 24))), steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:,g}")


def _draw_ranks(axes: Axes, chart: Chart, rows: dict[str, str], looks: dict[str, Look], models: Sequence[str]) -> None:
    places, series = list(rows), list(looks)
    axes.update_datalim([(0, 0)])
    for point in chart.points:
        at = places.index(str(point.x)) + (series.index(point.series) + 1) / (len(series) + 1)
        colour = _marker(models.index(str(point.x)))["color"] if point.x in models else INK
        if point.low is not None and point.high is not None:
            axes.plot([point.low, point.high], [at, at], color=colour, linewidth=0.7)
        look: Look = looks[point.series] | {"color": colour, "markersize": _MARKER - 1.4}
        axes.plot([point.y], [at], **look)
    for row in range(0, len(rows), 2):
        axes.axhspan(row, row + 1, color=GRID, alpha=0.1, linewidth=0)
    axes.set_yticks([row + 0.5 for row in range(len(rows))], rows.values(), **_TEXT)
    axes.set_ylim(len(rows), 0)


def _draw_series(axes: Axes, chart: Chart, looks: dict[str, Look]) -> None:
    """Draw each point at its own x. One that would hide another is drawn as an outline around it."""
    lines: dict[str, list[Point]] = defaultdict(list)
    for point in sorted((each for each in chart.points if isfinite(each.y)), key=lambda each: float(each.x)):
        lines[point.series].append(point)
    placed: Counter[tuple[float, float]] = Counter()
    for name, points in lines.items():
        look = looks[name]
        bare: Look = look | {"marker": ""}
        axes.plot([float(point.x) for point in points], [point.y for point in points], **bare)
        if "marker" not in look:
            continue
        for point in points:
            x, spot = float(point.x), (round(float(point.x), 3), round(point.y, 3))
            if point.low is not None and point.high is not None:
                axes.plot([x, x], [point.low, point.high], color=look["color"], linewidth=0.6, alpha=0.6)
            ring: Look = {"markersize": ring_size(placed[spot], _MARKER), "fillstyle": "none"} if placed[spot] else {}
            axes.plot([x], [point.y], clip_on=False, **look | ring)
            placed[spot] += 1
    axes.margins(0.08)
    xs = sorted({float(point.x) for point in chart.points})
    closest = min((right - left for left, right in pairwise(xs)), default=1)
    if chart.kind == "lines" and len(xs) <= _MOST_TICKS and closest * (_MOST_TICKS + 1) >= xs[-1] - xs[0]:
        axes.set_xticks(xs)
    elif chart.kind == "lines" and xs[0] > 0 and xs[-1] >= 100 * xs[0]:
        axes.set_xscale("log")
        axes.minorticks_off()


def _number_points(axes: Axes, chart: Chart, looks: dict[str, Look], numbers: dict[str, int]) -> None:
    # The lines that lead to the numbers must not move the scales.
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    points = [replace(point, label=str(numbers[point.series])) for point in chart.points if isfinite(point.y)]
    label_points(axes, [(point, looks[point.series]["color"]) for point in points], _SIZE)


def _shades(charts: Sequence[Chart]) -> Normalize:
    values = [point.y for chart in charts for point in chart.points if isfinite(point.y)]
    return Normalize(min([0, *values]), max([1, *values]))


def _draw_heat(axes: Axes, chart: Chart, rows: dict[str, str], room: float, scale: Normalize) -> None:
    """Write each cell's value in it. Where they are too narrow for that, a bar beside them gives the shades."""
    values = {(point.series, point.x): point.y for point in chart.points if isfinite(point.y)}
    columns: dict[float | str, str] = {name: str(place) for place, name in enumerate(rows, 1)}
    if not _is_square(chart):
        columns = {x: f"{x:g}" for x in sorted({float(point.x) for point in chart.points})}
    grid = [[values.get((row, column), float("nan")) for column in columns] for row in rows]
    has_numbers = room / len(columns) >= _NARROWEST_NUMBERED_CELL
    shades = _SHADES if has_numbers else "YlGnBu"
    mesh = axes.pcolormesh(grid, cmap=shades, norm=scale, edgecolors=to_rgba(GRID, 0.4), linewidth=0.3)
    step = ceil((max(map(_width, columns.values())) + 4) * len(columns) / room)
    axes.set_xticks([place + 0.5 for place in range(len(columns))][::step], list(columns.values())[::step])
    axes.set_yticks([place + 0.5 for place in range(len(rows))], rows.values(), **_TEXT)
    axes.set(xlim=(0, len(columns)), ylim=(len(rows), 0))
    if not has_numbers:
        bar = axes.figure.colorbar(mesh, cax=axes.inset_axes((1.02, 0, 0.025, 1)))
        bar.ax.tick_params(labelsize=_SIZE, labelcolor=INK)
        return
    for (row, column), value in values.items():
        text = number(value) if abs(value) < 10 else f"{value:.0f}"
        x, y = list(columns).index(column) + 0.5, list(rows).index(row) + 0.5
        axes.text(x, y, text, ha="center", va="center", **_TEXT)
