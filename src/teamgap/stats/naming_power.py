"""The chance that repeats and replay name the agent at fault, in a usual program. See docs/methods.md."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

from teamgap.stats.intervals import ALPHA
from teamgap.stats.workflows.agents import ORDINARY
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE

WON_WITHOUT_THE_FAULT = 0.85
"""The other plays are lost to slips that any agent makes."""
_CORRELATION = 0.4
"""Of the fault's strikes in two plays of one task. GPT-4o's wins in tau-bench's airline tasks have this."""
_OWN_SLIPS, _EARLIER_SLIPS = 0.03, 0.07
"""The plays that are lost to the agent's ordinary slips, and to another's before its fault can strike."""
_FOUND = 0.95
"""The share of the agent's lost plays in which the search finds its reply."""
_RATES = 24


class _Ending(NamedTuple):
    """One way in which a task's plays can turn out, if some are won and some lost."""

    chance: float
    plays: int
    lost: int
    due: float
    """The chance that a search of one of its plays ends at the agent."""


@dataclass(frozen=True)
class Repeating:
    """A search that plays each task so often, in a team that one agent's fault costs `loss` of its score."""

    loss: float
    tasks: int
    plays: int
    further: int
    """A task that is not won by then gets up to so many more."""
    examined: int
    """The most of a task's plays that are searched."""

    @property
    def all_plays(self) -> float:
        further = sum((1 - won) ** (self.plays + more) for won, _ in self._tasks for more in range(self.further))
        return self.tasks * (self.plays + further / _RATES)

    @property
    def searched_plays(self) -> float:
        return self.tasks * sum(each.chance * self._searched(each) for each in self._endings())

    @property
    def chance(self) -> float:
        """That the loss is shown, by the test of `is_at_fault`."""
        from scipy.special import stdtrit

        values = list(self._values())
        mean = sum(chance * value for chance, value in values)
        variance, third, fourth = (sum(chance * (value - mean) ** n for chance, value in values) for n in (2, 3, 4))
        if self.tasks < 2 or variance <= 0:
            return 0.0
        deviation, root = math.sqrt(variance), math.sqrt(self.tasks)
        reach = float(stdtrit(self.tasks - 1, 1 - ALPHA / 2)) / root
        # The values are skewed, so a high mean comes with a wide interval, and its low end varies less than it does.
        spread = variance - reach * third / deviation + reach**2 * (fourth - variance**2) / (4 * variance)
        clears = NormalDist(mean - reach * deviation, math.sqrt(max(spread, 1e-9)) / root)
        least_mean = max(NEGLIGIBLE, ORDINARY / (ALPHA / 2) ** (1 / self.tasks))
        return 1 - max(clears.cdf(ORDINARY), NormalDist(mean, deviation / root).cdf(least_mean))

    @cached_property
    def _tasks(self) -> list[tuple[float, float]]:
        """For tasks from the easiest to the hardest, the chance of a win, and that a lost play is put to the agent."""
        from scipy.special import betaincinv

        strikes, size = min(0.99, self.loss / WON_WITHOUT_THE_FAULT), 1 / _CORRELATION - 1
        tasks = []
        for place in range(_RATES):
            rate = float(betaincinv(strikes * size, (1 - strikes) * size, (place + 0.5) / _RATES))
            won = WON_WITHOUT_THE_FAULT * (1 - rate)
            lost_by_it = rate * (1 - _EARLIER_SLIPS) + (1 - rate) * _OWN_SLIPS
            tasks.append((won, _FOUND * lost_by_it / (1 - won)))
        return tasks

    def _endings(self) -> Iterator[_Ending]:
        for won, due in self._tasks:
            for lost in range(1, self.plays):
                yield _Ending(_binomial(lost, self.plays, 1 - won) / _RATES, self.plays, lost, due)
            for lost in range(self.plays, self.plays + self.further):
                yield _Ending((1 - won) ** lost * won / _RATES, lost + 1, lost, due)

    def _searched(self, ending: _Ending) -> int:
        """Only plays with the rarer ending are searched."""
        return min(self.examined, ending.lost, ending.plays - ending.lost)

    def _values(self) -> Iterator[tuple[float, float]]:
        """Yield what one task can put to the agent, each value after its chance."""
        rest = 1.0
        for ending in self._endings():
            rest -= ending.chance
            searched = self._searched(ending)
            for hits in range(searched + 1):
                chance = ending.chance * _binomial(hits, searched, ending.due)
                yield chance, ending.lost / ending.plays * hits / searched
        yield rest, 0.0


def _binomial(hits: int, tries: int, chance: float) -> float:
    return math.comb(tries, hits) * chance**hits * (1 - chance) ** (tries - hits)
