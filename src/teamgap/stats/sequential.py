"""Intervals for a sample that is looked at several times as it grows. docs/methods.md gives the method."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from teamgap.stats.intervals import ALPHA, Interval

if TYPE_CHECKING:
    import numpy as np

# The error that a test may make is spent over its looks (Lan and DeMets, 1983). These are shares of it.
_FOR_EARLY_LOOKS, _BY_THE_HORIZON = 0.12, 0.9
_EARLY_INSTANCES = 36
_GRID_POINTS, _GRID_REACH = 160, 7.0


class Looks(BaseModel, frozen=True):
    """The sample sizes at which a result was looked at. A resumed run takes the same looks, and then more."""

    sizes: tuple[int, ...] = ()
    horizon: int = 0
    """The size that the first limit on calls was expected to buy. Most of the error is spent by then."""

    @classmethod
    def single(cls, size: int) -> "Looks":
        return cls(sizes=(size,), horizon=size)

    @property
    def last(self) -> int:
        return self.sizes[-1] if self.sizes else 0

    def then(self, size: int) -> "Looks":
        """Return these looks with one more."""
        return Looks(sizes=(*self.sizes, size), horizon=self.horizon)

    def level(self, tail: float, size: int | None = None) -> float:
        """Return the one-sided level to test at, at the last look up to `size`, for an error of `tail` over all."""
        from scipy.special import ndtr

        sizes = tuple(each for each in self.sizes if size is None or each <= size) or self.sizes[:1]
        return float(ndtr(-_crossing(sizes, self.horizon, tail).boundary))


def _spent(size: int, horizon: int) -> float:
    """Return the share of the error that is spent by this size. The rest lasts for any larger limit."""
    if size >= horizon:
        return 1 - (1 - _BY_THE_HORIZON) * math.sqrt(horizon / size)
    early = _FOR_EARLY_LOOKS * min(1.0, size / min(horizon, _EARLY_INSTANCES))
    return early + (_BY_THE_HORIZON - _FOR_EARLY_LOOKS) * (size / horizon) ** 3


class _Crossing(NamedTuple):
    boundary: float
    """The z value past which the last look shows an effect."""
    sums: "np.ndarray"
    chances: "np.ndarray"
    """With no effect, the chance of each of those sums of the standardised values, without crossing so far."""


@lru_cache(maxsize=2048)
def _crossing(sizes: tuple[int, ...], horizon: int, tail: float) -> _Crossing:
    """Work out the boundary at the last look by numerical integration (Armitage, McPherson and Rowe, 1969)."""
    import numpy as np
    from scipy.special import ndtr

    size = sizes[-1]
    if len(sizes) == 1:
        earlier, step, share = _Crossing(0.0, np.zeros(1), np.ones(1)), size, _spent(size, horizon)
    else:
        earlier, step = _crossing(sizes[:-1], horizon, tail), size - sizes[-2]
        share = _spent(size, horizon) - _spent(sizes[-2], horizon)
    spread = math.sqrt(step)
    low, high = 0.0, _GRID_REACH
    while high - low > 1e-4:
        middle = (low + high) / 2
        if earlier.chances @ ndtr((earlier.sums - middle * math.sqrt(size)) / spread) > share * tail:
            low = middle
        else:
            high = middle
    edges = np.linspace(-_GRID_REACH, high, _GRID_POINTS + 1) * math.sqrt(size)
    below = ndtr((edges[:, None] - earlier.sums[None, :]) / spread) @ earlier.chances
    return _Crossing(high, (edges[1:] + edges[:-1]) / 2, np.diff(below))


def looked_interval(
    values: Sequence[float], level: float, bounds: tuple[float, float] = (-1, 1), scale: float = 1
) -> Interval:
    """Return a t interval with a one-sided `level` at each end, kept inside the possible range.

    Values that hardly vary give a t interval of no width. So each end is at least as far out as a value at that
    bound could put it, if it were just rare enough to have gone unseen. With `scale`, it is the interval that so many
    times the same values would give.
    """
    from scipy.special import stdtrit

    mean, size = fmean(values), len(values) * scale
    floor, ceiling = bounds
    # One game can score below 0, as in the maze. The range grows only where the mean itself is outside it.
    if not floor <= mean <= ceiling:
        floor, ceiling = min(floor, *values), max(ceiling, *values)
    if len(values) < 2:
        return Interval(mean, floor, ceiling, len(values))
    half = -float(stdtrit(size - 1, level)) * _deviation(values, mean) / math.sqrt(size)
    unseen = 1 - (ALPHA / 2) ** (1 / size)
    low = max(floor, mean - max(half, unseen * (mean - floor)))
    high = min(ceiling, mean + max(half, unseen * (ceiling - mean)))
    return Interval(mean, float(low), float(high), len(values))


def _deviation(values: Sequence[float], mean: float) -> float:
    # The standard library's is exact, and a hundred times slower.
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))
