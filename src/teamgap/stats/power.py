"""The chance that a sample shows a loss, worked out from the tests that it will face. See docs/methods.md."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import NormalDist, stdev

from teamgap.stats.cells import Cells, Team
from teamgap.stats.intervals import ALPHA, corrected
from teamgap.stats.sequential import Looks
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE

POWER = 0.8
USUAL_NOISE = 0.45
"""The standard deviation of the difference between two rungs' scores on one instance, where no pilot gives it."""
_LEAST_NOISE = 0.01
_GRID_POINTS, _GRID_REACH = 80, 6.0


@dataclass(frozen=True)
class Outlook:
    """What is known of one team's ladder before it is played. Each pair is the least and the most."""

    tail: float
    """The chance of showing a loss that is not there."""
    noise: float
    calls: tuple[float, float]
    """For one instance, on every rung."""
    dollars: tuple[float, float] | None
    """For the same. None if a price is unknown."""
    available: int | None = None
    """How many instances there are, if they come from a file."""


def noise_in(cells: Cells, shape: Shape, team: Team) -> float | None:
    """Return the noise of a team's noisiest loss, if two rungs were both scored on two instances or more."""
    between_rungs = [loss for loss in shape.losses if loss.above is not None]
    for losses in (between_rungs, [shape.gap]):
        contrasts = cells.losses(team, losses, shape.solo).values()
        spreads = [stdev(each.differences) for each in contrasts if len(each.differences) > 1]
        if spreads:
            return max(spreads)
    return None


def chance_over_looks(loss: float, noise: float, looks: Looks, tail: float, available: int | None = None) -> float:
    """Return the chance that some look shows a loss, before one finds it negligible.

    The sum of the differences is taken as a normal random walk, and integrated from look to look. The boundaries are
    the means at which `looked_interval` would lie above 0, or below NEGLIGIBLE. Plays beyond the `available` instances
    are repeats. They are taken to lessen the noise as new instances would, but the instance stays the unit.
    """
    import numpy as np
    from scipy.special import ndtr, stdtrit

    noise = max(noise, _LEAST_NOISE)
    sums, chances, shown, before = np.zeros(1), np.ones(1), 0.0, 0
    for size in looks.sizes:
        units = min(size, available or size)
        if units < 2:
            continue
        half = -float(stdtrit(units - 1, looks.level(tail, size))) * noise / math.sqrt(size)
        unseen = 1 - (ALPHA / 2) ** (1 / units)
        shows = size * max(half, unseen / (1 - unseen))
        dismisses = size * min(NEGLIGIBLE - half, (NEGLIGIBLE - unseen) / (1 - unseen))
        centres, spread = sums + loss * (size - before), noise * math.sqrt(size - before)
        shown += float(chances @ ndtr((centres - shows) / spread))
        reach = _GRID_REACH * noise * math.sqrt(size)
        low, high = max(dismisses, loss * size - reach), min(shows, loss * size + reach)
        if low >= high:
            break
        edges = np.linspace(low, high, _GRID_POINTS + 1)
        chances = np.diff(ndtr((edges[:, None] - centres[None, :]) / spread) @ chances)
        sums, before = (edges[1:] + edges[:-1]) / 2, size
    return min(1.0, shown)


def chance_at_one_size(loss: float, noise: float, instances: int, comparisons: int) -> float:
    """Return the chance that a plain run shows a loss, among so many whose intervals hold together."""
    noise = max(noise, _LEAST_NOISE)
    # The moments of `difference_interval`, which allows for half an unseen difference of -1.
    weight = instances + 0.5
    mean = (instances * loss - 0.5) / weight
    square = (instances * loss**2 + (instances - 1) * noise**2 + 0.5) / weight
    half = NormalDist().inv_cdf(1 - corrected(comparisons) / 2) * math.sqrt((square - mean**2) / (weight + 1))
    return NormalDist().cdf((mean - half) / (noise / math.sqrt(instances)))


def least_loss(chance: Callable[[float], float]) -> float | None:
    """Return the smallest loss, in hundredths, whose chance of being shown is POWER. None if no loss has it."""
    hundredths = least(range(1, 101), lambda each: chance(each / 100) >= POWER)
    return None if hundredths is None else hundredths / 100


def least(numbers: Iterable[int], is_enough: Callable[[int], bool]) -> int | None:
    """Return the first of some rising numbers that is enough, by bisection."""
    rising = list(numbers)
    place = bisect_left(rising, True, key=is_enough)
    return rising[place] if place < len(rising) else None
