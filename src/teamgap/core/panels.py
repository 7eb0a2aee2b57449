"""Plain data that an environment hands to the report. The report knows how to draw each kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

_MOST_IN_A_KEY, _MOST_IN_A_COLUMN = 12, {"heat": 6, "ranks": 16}


@dataclass(frozen=True)
class Cite:
    """Text that links to an event of an episode."""

    text: str
    episode: str
    event: int = 0


@dataclass(frozen=True)
class Alert:
    """Text that marks something broken."""

    text: str


Value = str | float | Cite | Alert | None


@dataclass(frozen=True)
class Line:
    """A note of the rules in words, which a page shows among the messages."""

    heading: str
    text: str
    seat: int | None = None


@dataclass(frozen=True)
class Rows:
    """A table. With `shade`, larger numbers get a darker cell. With `folded`, it opens on a click."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    note: str = ""
    shade: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Board:
    """A grid of characters, with a path through it and the cell where that path failed."""

    title: str
    rows: Sequence[str]
    solid: str = ""
    faint: str = ""
    path: Sequence[Sequence[int]] = ()
    fault: Sequence[int] | None = None
    legend: Mapping[str, str] = field(default_factory=dict)
    """What each character stands for. The keys `path` and `fault` stand for those marks."""


@dataclass(frozen=True)
class Point:
    series: str
    x: float | str
    y: float
    low: float | None = None
    high: float | None = None
    label: str = ""
    context: bool = False
    """Not measured in this run, or only a reference: drawn more faintly."""
    start: float | None = None
    """In `steps`, the value that y fell or rose from."""


@dataclass(frozen=True)
class Chart:
    """A plot. `marks` are reference values of y.

    `ranks` has one row for each value of x, and draws y sideways. `steps` has a bar for each point. `heat` is a square
    of cells, with a point's series as its row and its x as its column.
    """

    title: str
    kind: Literal["ranks", "lines", "scatter", "steps", "heat"]
    x: str
    y: str
    points: Sequence[Point]
    marks: dict[str, float] = field(default_factory=dict)
    note: str = ""
    outlines: Sequence[str] = ()
    """In a scatter, the series that are drawn as bare steps through their points, since nothing lies between them."""
    models: Sequence[str] = ()
    """The run's models. A series with one of these names looks the same in every chart."""

    def as_plate(self) -> "Plate":
        return Plate(self.title, [replace(self, title="")], self.note, self.models)


@dataclass(frozen=True)
class Plate:
    """A paper's figure: charts of one kind, side by side over one key."""

    title: str
    charts: Sequence[Chart]
    note: str = ""
    models: Sequence[str] = ()

    @property
    def is_wide(self) -> bool:
        """Whether it needs a page's width, and not a column's."""
        kind, points = self.charts[0].kind, self.charts[0].points
        names = {point.x if kind == "ranks" else point.series for point in points}
        return len(self.charts) > 1 or len(names) > _MOST_IN_A_COLUMN.get(kind, _MOST_IN_A_KEY)


@dataclass(frozen=True)
class Node:
    name: str
    facts: Sequence[str] = ()
    weight: float = 0
    """From 0 to 1, how strongly it is marked as at fault."""


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""


@dataclass(frozen=True)
class Graph:
    """Boxes, and arrows between them."""

    title: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    note: str = ""


Drawing = Chart | Graph | Plate
Panel = Rows | Board | Drawing
