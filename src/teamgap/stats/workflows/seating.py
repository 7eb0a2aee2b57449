"""Sets a seating's score and cost against the present team's. docs/methods.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from teamgap.core.results import Result
from teamgap.stats.cells import Cell, Contrast, contrast
from teamgap.stats.intervals import Interval, difference_interval
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.diagnosis import Amount, Attempt, Limit

DEFAULT_MARGIN = 0.05
LEAST_SAVING = 0.01
"""A change that saves a smaller share of the cost is not worth making."""

Unit = Literal["dollars", "tokens", "calls"]

_ERRORS_BEHIND, _ERRORS_CLEAR = 2.8, 1.8
_UNSEEN_DIFFERENCE = 0.5
"""Each standard error of a score allows for one more difference of this size, so that a few ties decide nothing."""


class Downgrade(BaseModel, frozen=True):
    """One way to save: a cheaper model in a seat, a muted seat, or a relay."""

    seat: str | None = None
    """None in a relay, which changes every seat."""
    model: str | None = None
    """None where the seat is muted."""
    after: int = 0
    """In a relay, the turns that the present team plays before the model takes over."""


Seating = tuple[Downgrade, ...]
"""What differs from the present team."""


class Tried(BaseModel):
    """A seating on the instances of one stage. Cost is for one episode."""

    seating: Seating
    stage: str
    instances: int
    score: float
    cost: float
    present_score: float
    present_cost: float
    """Both are of the present team on the same instances."""
    dropped: bool = False


class Savings(BaseModel):
    """What a search for a cheaper seating found."""

    margin: float
    outcome: Literal["confirmed", "none", "too-small"] = "too-small"
    unit: Unit = "dollars"
    tried: list[Tried] = []
    attempts: list[Attempt] = []
    last_attempt: Tried | None = None
    """The seating that was confirmed, or else the last that was tried on fresh instances."""
    change: Amount = Amount()
    """Its score minus the present team's."""
    saving: Amount = Amount()
    """The share of the present cost that it saves."""
    missing: int = 0
    """The search's episodes that got no score."""
    limit: Limit | None = None


def unit_of(results: Sequence[Result], present: Sequence[Result]) -> Unit:
    """Return dollars if every price is known and the present team costs any, else tokens if counted, else calls."""
    scored = [result for result in results if result.score is not None]
    is_priced = all(cost_of(result, "dollars") is not None for result in scored)
    if is_priced and any(cost_of(result, "dollars") for result in present):
        return "dollars"
    is_counted = all(cost_of(result, "tokens") for result in scored if cost_of(result, "dollars") != 0)
    if is_counted and any(cost_of(result, "tokens") for result in present):
        return "tokens"
    return "calls"


def cost_of(result: Result, unit: Unit) -> float | None:
    """Return what an episode would cost with nothing to replay. Its grading is not counted."""
    spend = result.play + result.prefix
    if unit == "dollars":
        return spend.cost
    if unit == "tokens":
        return spend.input_tokens + spend.output_tokens
    return spend.calls


@dataclass(frozen=True)
class SeatingComparison:
    """A seating's episodes and the present team's, on the same instances."""

    seated: Sequence[Result]
    present: Sequence[Result]
    unit: Unit

    @cached_property
    def contrast(self) -> Contrast:
        return contrast(Cell("", list(self.seated)), Cell("", list(self.present)), cap=1)

    @property
    def change(self) -> float:
        """The mean change in score, with every missing episode set against the seating."""
        return fmean(self.contrast.extremes[0])

    @cached_property
    def error(self) -> float:
        changes, mean = self.contrast.extremes[0], self.change
        squares = math.fsum((each - mean) ** 2 for each in changes) + _UNSEEN_DIFFERENCE**2
        return math.sqrt(squares) / len(changes)

    @cached_property
    def scored(self) -> list[tuple[Result, Result]]:
        """The pairs with both scores and both costs. An episode that broke off is not a cheap one."""
        return [
            pair
            for pair in zip(self.seated, self.present, strict=True)
            if all(each.score is not None and cost_of(each, self.unit) is not None for each in pair)
        ]

    @cached_property
    def _costs(self) -> list[tuple[float, float]]:
        return [(cost_of(ours, self.unit) or 0, cost_of(theirs, self.unit) or 0) for ours, theirs in self.scored]

    @cached_property
    def saving(self) -> float:
        """The share of the present team's cost that is saved."""
        present = math.fsum(theirs for _, theirs in self._costs)
        return 1 - math.fsum(ours for ours, _ in self._costs) / present if present else 0.0

    @cached_property
    def saving_error(self) -> float:
        """The standard error of that ratio of means, by the delta method."""
        count, present = len(self._costs), math.fsum(theirs for _, theirs in self._costs)
        if count < 2 or not present:
            return 0.0
        squares = math.fsum((ours - (1 - self.saving) * theirs) ** 2 for ours, theirs in self._costs)
        return math.sqrt(squares * count / (count - 1)) / present

    @property
    def cost_of_a_call(self) -> float:
        """It varies far less than an episode's cost, which depends on how long the episode is."""
        calls = sum(cost_of(ours, "calls") or 0 for ours, _ in self.scored)
        return math.fsum(ours for ours, _ in self._costs) / calls if calls else math.inf

    def saving_interval(self, level: float) -> Interval | None:
        """Return an interval with a one-sided `level` at each end."""
        from scipy.special import stdtrit

        if len(self._costs) < 2:
            return None
        half = -float(stdtrit(len(self._costs) - 1, level)) * self.saving_error
        return Interval(self.saving, self.saving - half, min(1.0, self.saving + half), len(self._costs))

    def tried(self, seating: Seating, stage: str, dropped: bool = False) -> Tried | None:
        """Sum it up, if any instance has both scores."""
        if not self.scored:
            return None
        return Tried(
            seating=seating,
            stage=stage,
            instances=len(self.scored),
            score=fmean(min(1.0, ours.score or 0) for ours, _ in self.scored),
            cost=fmean(ours for ours, _ in self._costs),
            present_score=fmean(min(1.0, theirs.score or 0) for _, theirs in self.scored),
            present_cost=fmean(theirs for _, theirs in self._costs),
            dropped=dropped,
        )


def is_hopeless(match: SeatingComparison, margin: float) -> bool:
    """Whether to give a seating up: it clearly saves nothing, or clearly loses and seems past the margin."""
    if match.saving + _ERRORS_BEHIND * match.saving_error < LEAST_SAVING:
        return True
    return match.change < -margin and match.change + _ERRORS_BEHIND * match.error < 0


def is_promising(match: SeatingComparison, margin: float) -> bool:
    """Whether a seating is clear enough of a large loss to be worth a confirmation."""
    return match.change - _ERRORS_CLEAR * match.error > -1.5 * margin


def is_doubtful(match: SeatingComparison, margin: float) -> bool:
    """Whether a seating is more likely past the margin than not, when no more can be learnt of it."""
    return match.change + match.error / 2 < -margin


def may_save(match: SeatingComparison) -> bool:
    return match.saving + match.saving_error >= LEAST_SAVING


def change_interval(changes: Sequence[float], looks: Looks, tail: float) -> Interval | None:
    """Return an interval that holds at every look. A t interval would not, where a seating fails rarely but wholly."""
    return difference_interval(changes, 2 * looks.level(tail)) if changes else None


def is_confirmed(match: SeatingComparison, margin: float, looks: Looks, tail: float) -> bool:
    """Whether it saves and is within the margin, even with every missing episode against it."""
    least = change_interval(match.contrast.extremes[0], looks, tail)
    saving = match.saving_interval(looks.level(tail))
    return least is not None and saving is not None and least.low > -margin and saving.low > 0


def fewest_to_confirm(margin: float) -> int:
    """Return the fresh instances that it takes where the seating ties with the present team on every one."""
    return math.ceil(round(3.5 / margin, 6))


def usual_to_confirm(margin: float) -> int:
    """Return the fresh instances that confirm an equally good seating 19 times in 20, at a model's noise.

    That noise is a standard deviation of 0.39 in the difference between two scores on one instance.
    """
    return max(fewest_to_confirm(margin), math.ceil(round(2.5 / margin**2, 6)))


def frontier(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the (cost, score) points that score more than every cheaper one, cheapest first."""
    best: list[tuple[float, float]] = []
    for cost, score in sorted(points, key=lambda point: (point[0], -point[1])):
        if not best or score > best[-1][1]:
            best.append((cost, score))
    return best
