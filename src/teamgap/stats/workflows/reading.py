"""Reads a ladder: how much is lost where, and whether that is clear yet. docs/methods.md gives the rules."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from teamgap.core.conditions import Loss
from teamgap.stats.cells import Cells, Contrast, Team, contrast
from teamgap.stats.intervals import ALPHA, Interval
from teamgap.stats.measurable import measurable_part
from teamgap.stats.sequential import Looks, looked_interval
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.diagnosis import MATTERS, NEGLIGIBLE, Amount, DiagnosisOutcome, TeamLoss

FAILS_ALONE, SURELY_FAILS_ALONE = 0.5, 0.3
"""A model fails alone where it loses more than the first of the ceiling, and is shown to lose more than the second."""
MOST_FORESEEN = 5000


def tail_for(shape: Shape, team: Team) -> float:
    """Return each loss's share of the chance of naming a team loss or a gap that is not there."""
    comparisons = 1 + sum(loss.above is not None for loss in shape.losses)
    # A mixed team's best member is picked on the same data, so each pick is a comparison too.
    picks = len(set(team)) if shape.solo else 1
    return ALPHA / max(2, comparisons) / picks


@dataclass(frozen=True)
class Ladder:
    """One team's losses, on the instances played so far."""

    shape: Shape
    contrasts: Mapping[Loss, Contrast]
    looks: Looks
    tail: float
    falls_short: bool = True
    """The team's own score leaves something to explain."""
    scale: float = 1
    """Reads it as if there were this many times the same evidence."""
    _intervals: dict[tuple[Loss, int], Interval | None] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, cells: Cells, shape: Shape, team: Team, looks: Looks | None = None) -> "Ladder":
        """With no `looks`, this is the only one."""
        tail, shape = tail_for(shape, team), measurable_part(shape, cells)
        found = cells.losses(team, [*shape.losses, shape.gap], shape.solo)
        contrasts = {loss: found[loss.name] for loss in (*shape.losses, shape.gap)}
        size = max(len(each.extremes[0]) for each in contrasts.values())
        together = cells.get(shape.gap.below, team)
        shortfalls = contrast(None, together, cap=1).extremes[1] if together else []
        return cls(shape, contrasts, looks or Looks.single(size), tail, fmean(shortfalls or [1]) > MATTERS)

    @property
    def own_losses(self) -> list[Loss]:
        """The drops from the ceiling, which one agent suffers too."""
        return [loss for loss in self.shape.losses if loss.above is None]

    @property
    def team_losses(self) -> list[Loss]:
        return [loss for loss in self.shape.losses if loss.above is not None]

    @property
    def fails_alone(self) -> bool:
        least = (self._at_least(loss) for loss in self.own_losses if self.falls_short)
        return any(each and each.mean > FAILS_ALONE and each.low > SURELY_FAILS_ALONE for each in least)

    def is_shown(self, loss: Loss) -> bool:
        """Whether a loss is there, even with every missing episode set against it."""
        least = self._at_least(loss)
        # No score passes the ceiling, so a drop from it is never 0 on average.
        return least is not None and least.low > (MATTERS if loss.above is None else 0)

    def is_negligible(self, loss: Loss) -> bool:
        most = self._interval(loss, self.contrasts[loss].extremes[1])
        return most is not None and most.high < NEGLIGIBLE

    @property
    def causes(self) -> list[Loss]:
        """Every loss that is shown: the team's, largest first, and then the model's own."""
        shown = sorted(filter(self.is_shown, self.team_losses), key=lambda loss: -self._mean(loss))
        # Where the team makes up for its members, what they lose alone causes nothing.
        return [*shown, *(loss for loss in self.own_losses if self.falls_short and self.is_shown(loss))]

    @property
    def team_loss(self) -> TeamLoss:
        if any(map(self.is_shown, self.team_losses)):
            return "shown"
        if self._gap_is_shown:
            # With no one agent to set it against, a shortfall may be the tasks' and not the teamwork's.
            return "open" if self.shape.is_partial and self.shape.gap.above is None else "shown"
        if all(map(self.is_negligible, self.team_losses)) and not self._gap_is_open:
            return "none"
        return "open"

    @property
    def is_losing(self) -> bool:
        """Whether a loss is shown that a change to the team might win back."""
        return self.team_loss == "shown" or self._gap_is_shown

    def reading(self) -> tuple[DiagnosisOutcome, str | None]:
        """Return the outcome, and the cause if there is one."""
        causes = self.causes
        if self.fails_alone:
            return "cause", causes[-1].name
        if causes and causes[0].above is not None:
            return ("missing", None) if self._could_be_overtaken(causes[0]) else ("cause", causes[0].name)
        if any(self._is_seen(loss) for loss in self.team_losses):
            return "missing", None
        if self._gap_is_shown:
            is_spread = not self.shape.is_partial and all(map(self.is_negligible, self.team_losses))
            return ("spread" if is_spread else "unplaced"), None
        if causes:
            return "cause", causes[0].name
        return ("no-gap" if self.is_settled else "too-small"), None

    @property
    def is_settled(self) -> bool:
        """Whether more instances would no longer change the answer."""
        if self.fails_alone:
            return True
        shown = [loss for loss in self.causes if loss.above is not None]
        if shown:
            return not self._could_be_overtaken(shown[0])
        return not self.open_losses

    @property
    def open_losses(self) -> list[Loss]:
        """The losses that more instances could still tell of. Only their rungs need be played on."""
        losses = [loss for loss in self.team_losses if not self.is_negligible(loss)]
        for loss in self.own_losses:
            found = self.interval(loss)
            is_narrow = found is not None and found.high - found.low < NEGLIGIBLE and not self.contrasts[loss].missing
            if not (self.is_shown(loss) or self.is_negligible(loss) or is_narrow):
                losses.append(loss)
        if self._gap_is_open:
            losses.append(self.shape.gap)
        return losses

    @property
    def has_rival(self) -> bool:
        """Whether a team loss that is not shown yet looks about as large as the one that is."""
        shown = [self._mean(loss) for loss in self.team_losses if self.is_shown(loss)]
        rest = [self._mean(loss) for loss in self.team_losses if not self.is_shown(loss)]
        return bool(shown and rest) and not self.fails_alone and max(rest) > max(NEGLIGIBLE, max(shown) * 2 / 3)

    def more_instances(self) -> int | None:
        """Return about how many more would settle it, if they are like these. None if no number would."""
        size = self.looks.last

        def settles(total: int) -> bool:
            return replace(self, looks=self.looks.then(total), scale=total / size).is_settled

        totals = range(size + 1, MOST_FORESEEN + 1)
        place = bisect_left(totals, True, key=settles)
        return totals[place] - size if place < len(totals) else None

    def interval(self, loss: Loss) -> Interval | None:
        return self._interval(loss, self.contrasts[loss].differences)

    def amount(self, loss: Loss) -> Amount:
        return Amount.of(self.contrasts[loss], self.interval(loss))

    def amounts(self) -> dict[str, Amount]:
        """Return each loss by name. Where the model fails alone, too little is left to measure the others."""
        hidden = [loss for loss in self.team_losses if self.fails_alone and not self.is_shown(loss)]
        return {
            loss.name: Amount(measurable=False) if loss in hidden else self.amount(loss) for loss in self.shape.losses
        }

    @property
    def _gap_is_the_teams(self) -> bool:
        """Whether the gap tells of the team. One from the ceiling holds the model's own loss too."""
        return self.shape.gap.above is not None or not any(map(self.is_shown, self.own_losses))

    @property
    def _gap_is_shown(self) -> bool:
        if self.shape.gap.above is None and not all(map(self.is_negligible, self.own_losses)):
            return False
        return self.is_shown(self.shape.gap)

    @property
    def _gap_is_open(self) -> bool:
        return self._gap_is_the_teams and not self._gap_is_shown and not self.is_negligible(self.shape.gap)

    def _is_seen(self, loss: Loss) -> bool:
        """Whether the scored episodes alone show a loss."""
        found = self.interval(loss)
        return found is not None and found.low > 0

    def _could_be_overtaken(self, cause: Loss) -> bool:
        """Whether the missing episodes could make another team loss the larger."""
        least = fmean(self.contrasts[cause].extremes[0])
        for loss in self.team_losses:
            most = self._interval(loss, self.contrasts[loss].extremes[1])
            if loss != cause and not self.is_shown(loss) and most and most.mean > least and most.low > 0:
                return True
        return False

    def _mean(self, loss: Loss) -> float:
        return fmean(self.contrasts[loss].differences or [0])

    def _at_least(self, loss: Loss) -> Interval | None:
        return self._interval(loss, self.contrasts[loss].extremes[0])

    def _interval(self, loss: Loss, differences: Sequence[float]) -> Interval | None:
        key = (loss, id(differences))
        if key not in self._intervals:
            self._intervals[key] = self._work_out(loss, differences) if differences else None
        return self._intervals[key]

    def _work_out(self, loss: Loss, differences: Sequence[float]) -> Interval:
        size = None
        played = len(self.contrasts[loss].extremes[0])
        if self.scale == 1 and any(played < len(each.extremes[0]) for each in self.contrasts.values()):
            # A rung that was settled stopped at an earlier look. A look may hold fewer instances than its size.
            size = next((each for each in self.looks.sizes if each >= played), None)
        bounds = (0, 1) if loss.above is None else (-1, 1)
        return looked_interval(differences, self.looks.level(self.tail, size), bounds, self.scale)
