"""Tests a change on fresh instances, look by look. Each further one in a folder must pass a stricter test."""

from collections.abc import Callable
from typing import Literal

from teamgap.core.plan import Plan
from teamgap.experiment.rounds import Procedure
from teamgap.experiment.sampling import Sample
from teamgap.stats.cells import Contrast
from teamgap.stats.intervals import Interval
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.diagnosis import Attempt
from teamgap.stats.workflows.trials import confirmation_tail, gain_interval, is_confirmed, is_hopeless

Ruling = Literal["confirmed", "given-up"]


class Confirmation:
    def __init__(self, attempts: list[Attempt], fix: str) -> None:
        """`attempts` are all of the folder's, in order. This one is entered among them, and kept up to date."""
        if fix not in [each.fix for each in attempts]:
            attempts.append(Attempt(fix=fix))
        self._attempts, self._fix, self._place = attempts, fix, [each.fix for each in attempts].index(fix)
        self.earlier = attempts[self._place].looks
        """The looks of an earlier command. They are taken again, since evidence that is stored is never dropped."""
        self.tail = confirmation_tail(self._place)
        self.looks = Looks()

    def run(
        self, next_look: Callable[[], Procedure[Looks | None]], decide: Callable[[], Ruling | None]
    ) -> Procedure[Ruling | None]:
        """Take looks until one decides, or there is no next one."""
        while (looks := (yield from next_look())) is not None:
            if looks.last < self.earlier.last:
                continue
            self.looks, self._attempts[self._place] = looks, Attempt(fix=self._fix, looks=looks)
            if decision := decide():
                return decision
        if not self.looks.last:
            del self._attempts[self._place]
        return None

    def of_a_gain(
        self, sample: Sample, plans_for: Callable[[range], list[Plan]], gain: Callable[[], Contrast], keep: float = 0
    ) -> Procedure[Ruling | None]:
        """Grow a sample until its `gain` is shown or hopeless, and leave `keep` calls unspent."""

        def next_look() -> Procedure[Looks | None]:
            has_grown = yield from sample.grow(f"testing {self._fix} on fresh plays", plans_for, keep)
            return sample.looks if has_grown else None

        def decide() -> Ruling | None:
            so_far = gain()
            if is_confirmed(so_far, self.looks, self.tail):
                return "confirmed"
            return "given-up" if is_hopeless(so_far, self.looks, self.tail) else None

        return self.run(next_look, decide)

    def interval(self, gain: Contrast) -> Interval | None:
        return gain_interval(gain.differences, self.looks, self.tail)
