"""Grows a sample look by look, within a procedure's limit on calls."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from statistics import fmean

from teamgap.core.plan import Plan
from teamgap.core.results import Result, Spend
from teamgap.core.wording import counted
from teamgap.experiment.rounds import Played, Procedure, Round
from teamgap.planning.jobs import Allowance, SideCall
from teamgap.stats.cells import Cells
from teamgap.stats.measurable import measured
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.diagnosis import Limit

FIRST_LOOK = 12
_FIRST_LOOKS = (FIRST_LOOK, 18, 26, 36)
_LEAST_HORIZON, _MOST_HORIZON = 30, 300
_GROWTH = 1.37
_WORTH_A_LOOK = 1.15
"""A look is left out if the limit would come before the sample has grown by this much again."""


class Account:
    """Counts one procedure's calls. Stored episodes count too, so that a resumed run takes the same decisions."""

    def __init__(self, most_calls: int, used: int = 0, within: Allowance | None = None) -> None:
        """`used` are the calls of earlier commands, and `within` is a limit that several procedures share."""
        self.most_calls, self.halted = most_calls, False
        self._used, self._allowance = used, Allowance(most_calls - used, within)
        self._results: dict[str, Result] = {}
        self._on_the_path, self._side_spend = 0, Spend()

    @property
    def left(self) -> int:
        return self.most_calls - self._on_the_path

    @property
    def calls(self) -> int:
        """All the calls so far, those of earlier commands too."""
        return max(self._on_the_path, self._used)

    @property
    def results(self) -> Collection[Result]:
        return self._results.values()

    @property
    def episodes(self) -> int:
        return len(self._results)

    @property
    def cost(self) -> float | None:
        return sum((result.play + result.judging for result in self._results.values()), self._side_spend).cost

    def usual_calls(self) -> dict[str, float]:
        """Return the mean calls of a finished episode, by its label."""
        calls = defaultdict(list)
        for result in self._results.values():
            if result.status != "pending":
                calls[result.plan.label].append(result.calls)
        return {label: fmean(each) for label, each in calls.items()}

    def play(
        self, about: str, stage: str, plans: Sequence[Plan] = (), calls: Sequence[SideCall] = (), size: str = ""
    ) -> Procedure[Played]:
        """Play one round."""
        counted_already = sum(self._results[plan.id].calls for plan in plans if plan.id in self._results)
        played = yield Round(about, stage, plans, calls, self.left + counted_already, self._allowance, size)
        for result in played.results:
            earlier = self._results.get(result.plan.id)
            self._on_the_path += result.calls - (earlier.calls if earlier else 0)
            self._results[result.plan.id] = result
        self._on_the_path += len(calls)
        self._side_spend = sum((Spend.of(reply) for reply in played.replies if reply), self._side_spend)
        self._used += played.new_calls
        self.halted = played.halted
        return played


@dataclass
class Sample:
    """The results of the first plays of a sequence, and the looks that were taken at them."""

    account: Account
    stage: str
    available: int | None
    """How many plays the sequence has, if it ends."""
    earlier: Looks = field(default_factory=Looks)
    """The looks that an earlier command took. They are taken again, from what is stored."""
    looks: Looks = field(default_factory=Looks)
    results: list[Result] = field(default_factory=list)
    limit: Limit | None = None
    """What kept it from growing."""
    _calls_an_instance: float = 0.0

    @property
    def size(self) -> int:
        return self.looks.last

    @property
    def cells(self) -> Cells:
        return Cells(measured(self.results))

    @property
    def is_behind(self) -> bool:
        """Whether an earlier command got further. Evidence that is stored is never dropped."""
        return self.size < self.earlier.last

    def grow(
        self, about: str, plans_for: Callable[[range], list[Plan]], keep: float = 0, to: int | None = None
    ) -> Procedure[bool]:
        """Play on to the next look, or `to` a size, and leave `keep` calls unspent. Return whether it grew."""
        size = self._next_size(keep, to)
        if size <= self.size:
            return False
        plans = plans_for(range(self.size, size))
        reach = counted(size, "play" if any(plan.repeat for plan in plans) else "task")
        played = yield from self.account.play(about, self.stage, plans, size=reach)
        instances = [list(group) for _, group in groupby(played.results, _play_of)]
        if not self.is_behind and not all(map(_is_finished, instances)):
            self.limit = "stopped" if played.halted else "calls"
            # A round that an outage cut short is no look: the same command will finish it.
            instances = [] if played.halted else list(takewhile(_is_finished, instances))
            size = self.size + len(instances)
        if size == self.size:
            return False
        new = [result for instance in instances for result in instance]
        self._calls_an_instance = sum(result.calls for result in new) / (size - self.size)
        self.results += new
        self.looks = self._looks_with(size, keep)
        return True

    def _next_size(self, keep: float, to: int | None) -> int:
        if self.is_behind:
            return next(size for size in self.earlier.sizes if size > self.size)
        if self.limit or self.account.halted:
            self.limit = self.limit or "stopped"
            return self.size
        most = self._most(self.size, keep)
        if most <= self.size:
            self.limit = "instances" if self.available is not None and self.available <= self.size else "calls"
            return self.size
        if to is not None:
            return min(to, most)
        wanted = next(
            (size for size in _FIRST_LOOKS if size > self.size * _WORTH_A_LOOK), math.ceil(self.size * _GROWTH)
        )
        if self.size < self.looks.horizon < wanted * _WORTH_A_LOOK:
            wanted = self.looks.horizon
        return most if most < wanted * _WORTH_A_LOOK else wanted

    def _most(self, size: int, keep: float) -> int:
        """Return the size that the calls and the instances allow."""
        spare = max(0.0, self.account.left - keep)
        # Until an instance has been played, each is taken to need one call.
        affordable = size + (int(spare / self._calls_an_instance) if self._calls_an_instance else math.ceil(spare))
        return affordable if self.available is None else min(affordable, self.available)

    def _looks_with(self, size: int, keep: float) -> Looks:
        """Return the looks with one more. The very first fixes how the error is spent."""
        if self.looks.horizon:
            return self.looks.then(size)
        if self.earlier.horizon:
            return self.earlier.model_copy(update={"sizes": (size,)})
        return Looks(sizes=(size,), horizon=self._horizon(size, keep))

    def _horizon(self, size: int, keep: float) -> int:
        # A first limit that is too small to tell must not use up the error that a larger one will need.
        least = _LEAST_HORIZON if self.available is None else min(_LEAST_HORIZON, self.available)
        return max(least, min(self._most(size, keep), _MOST_HORIZON))


def _play_of(result: Result) -> tuple[str, int]:
    return result.plan.instance, result.plan.repeat


def _is_finished(results: Sequence[Result]) -> bool:
    return all(result.status != "pending" for result in results)


def foreseen_looks(most_calls: int, calls_an_instance: float, available: int | None, keep: float) -> Looks:
    """Return the looks of a ladder that never settles, and that leaves `keep` calls unspent up to its horizon."""
    looks = Looks()

    def sample_at(size: int) -> Sample:
        account = Account(most_calls - math.ceil(size * calls_an_instance))
        return Sample(account, "", available, looks=looks, _calls_an_instance=calls_an_instance)

    while (size := sample_at(looks.last)._next_size(keep, None)) > looks.last:
        looks = sample_at(size)._looks_with(size, keep)
        if size >= looks.horizon:
            keep = 0
    return looks
