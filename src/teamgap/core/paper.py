"""What an environment declares of its paper: the tables and figures that have a row or a point for each model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Printed = float | tuple[float, float] | None
"""A number as a paper prints it, with its margin if it has one."""


@dataclass(frozen=True)
class Measure:
    """The mean of the score, or of a metric, in one condition."""

    heading: str
    metric: str = "score"
    condition: str = "team"
    minus: str | None = None
    """A condition to subtract, instance by instance."""
    percent: bool = False
    """Shown as a percentage. With `minus`, it is of that condition's mean."""
    decimals: int = 2


@dataclass(frozen=True)
class ModelTable:
    """A row for each model, and a column for each measure that was played."""

    name: str
    title: str
    measures: Sequence[Measure]
    sort_by: Measure | None = None
    """The largest comes first."""
    note: str = ""
    reference: str | None = None
    """A condition that a script plays, which gets a row of its own."""


@dataclass(frozen=True)
class ModelChart:
    """A row for each model, with a point for each measure along one axis."""

    name: str
    title: str
    axis: str
    measures: Sequence[Measure]
    sort_by: Measure | None = None
    note: str = ""


@dataclass(frozen=True)
class ModelScatter:
    """A point for each model."""

    name: str
    title: str
    x: Measure
    y: Measure
    note: str = ""


@dataclass(frozen=True)
class Published:
    """Another's results. They are shown only with their `source`, and with how their prompts and rules differ."""

    source: str
    differences: str
    measures: Sequence[Measure]
    models: Mapping[str, Sequence[Printed]]
    """For each model, a value of each of the measures."""
    pairs: Mapping[tuple[str, str], Sequence[Printed]] = field(default_factory=dict)
    """The same for ordered pairs."""
    agreement: Sequence[tuple[str, str, float, float]] = ()
    """The judges, the games, ICC(2,1) and kappa."""
    correlation: str = ""
    """A sentence on capability against the score."""
    game: str = ""
    """Where several games share a paper, the one that was played."""

    @property
    def note(self) -> str:
        return f"Published figures are from {self.source}. {self.differences}"


@dataclass(frozen=True)
class Paper:
    """Games that have the same one share its tables. Pairs, relays and sweeps need no declaring."""

    name: str
    exhibits: Sequence[ModelTable | ModelChart | ModelScatter]
    headline: Measure = Measure("score")
    """What pairs and sweeps show."""
    published: Published | None = None
