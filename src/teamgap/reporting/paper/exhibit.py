"""A paper's table or figure under its name, and the wording that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from teamgap.core.panels import Plate, Point, Rows
from teamgap.core.paper import Measure, Printed
from teamgap.core.wording import NONE, Figure, counted
from teamgap.stats.cells import Cells
from teamgap.stats.intervals import Interval

PAIRED = "A difference is over the instances that both sides have."
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Exhibit:
    name: str
    """For its files and its label."""
    panel: Rows | Plate


@dataclass(frozen=True)
class Variant:
    """One game at one choice of settings."""

    name: str
    cells: Cells
    models: Sequence[str]
    """The agents that held every seat of a game, leaving out the scripts that a condition seats."""


def slug(text: str) -> str:
    """Return a name that is safe for a file and for LaTeX."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:_LONGEST_NAME].strip("-") or "table"


def plus_minus(found: Interval | None, decimals: int = 2, signed: bool = False) -> str:
    """Write a mean with its margin, as in `161.0 \u00b1 2.9`. One instance gives no margin."""
    if found is None:
        return Figure(NONE, value=None, low=None, high=None)
    mean = _rounded(found.mean, decimals, signed)
    if found.n < 2:
        return Figure(mean, value=found.mean, low=None, high=None)
    text = f"{mean} \u00b1 {_rounded(found.high - found.mean, decimals)}"
    return Figure(text, value=found.mean, low=found.low, high=found.high)


def as_published(value: Printed, measure: Measure) -> str:
    if value is None:
        return ""
    signed = measure.minus is not None
    if not isinstance(value, tuple):
        return Figure(_rounded(value, measure.decimals, signed), value=value)
    mean, margin = value
    return plus_minus(Interval(mean, mean - margin, mean + margin, 2), measure.decimals, signed)


def published_name(model: str) -> str:
    return f"{model} (published)"


def _rounded(value: float, decimals: int, signed: bool = False) -> str:
    return f"{round(value, decimals) + 0.0:{'+' if signed else ''}.{decimals}f}"


def point(series: str, x: float | str, found: Interval, context: bool = False) -> Point:
    low, high = (found.low, found.high) if found.n > 1 else (None, None)
    return Point(series, x, found.mean, low, high, context=context)


def sample_note(estimates: Iterable[Interval | None], with_intervals: bool = True) -> str:
    """Say how many instances the means rest on, and what their intervals are. One instance gives none."""
    sizes = [each.n for each in estimates if each] or [0]
    fewest = f"{min(sizes):,} to " if min(sizes) < max(sizes) else ""
    intervals = " with 95% t intervals," if with_intervals and max(sizes) > 1 else ""
    return f"Means{intervals} over {fewest}{counted(max(sizes), 'instance')}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
