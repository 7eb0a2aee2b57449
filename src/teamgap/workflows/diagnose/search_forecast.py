"""What naming a program's agent and confirming its fix will take, and the size of loss that a limit can name."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from teamgap.cost.preview import SearchReach
from teamgap.experiment.screening import FIRST_SCREENED, FRESH_PLAYS
from teamgap.stats.naming_power import WON_WITHOUT_THE_FAULT, Repeating
from teamgap.stats.power import POWER
from teamgap.stats.workflows.trials import confirmation_tail
from teamgap.targets.target import Approach
from teamgap.workflows.diagnose.agents import EFFORTS, MORE_PLAYS_FOR_A_WIN, MOST_TASKS, Effort
from teamgap.workflows.diagnose.forecast import looks_within

USUAL_LOSS = 0.3
"""The calls of a search and of a confirmation are quoted for an agent that loses so much."""
_CONTINUATIONS_ONCE_FOUND = 6
"""Of one searched play: two for a rival reply, and four to measure the two replies."""
_CALLS_FOR_AN_EARLIER_HARM = 240
_USUAL_FIXES, _NOISE_OF_A_GAIN = 6, 0.6
_STEP = 100
"""An advised limit is a multiple of this."""


@dataclass(frozen=True)
class ProgramForecast:
    approach: Approach
    available: int
    calls_a_play: float
    calls_a_ladder: float
    """For one task on every rung."""

    @property
    def tasks(self) -> int:
        return min(self.available, MOST_TASKS)

    def reach(self, most_calls: int, power: float = POWER) -> SearchReach:
        first = self._repeating(EFFORTS[0], USUAL_LOSS)
        # A loss that is nearly whole leaves few wins to replay, so the chance does not rise all the way.
        losses = (hundredths / 100 for hundredths in range(10, round(100 * WON_WITHOUT_THE_FAULT), 2))
        return SearchReach(
            tasks=self.tasks,
            plays=first.plays,
            ladder_calls=round(self._ladder_plays(most_calls) * self.calls_a_ladder),
            search_calls=round(self._search_calls(first, most_calls)),
            fix_calls=round(self._fix_calls(USUAL_LOSS)),
            loss=next((loss for loss in losses if self.chance(loss, most_calls) >= power), None),
        )

    def chance(self, loss: float, most_calls: int) -> float:
        """Return the chance that an agent that loses so much is named, by the efforts that the limit covers."""
        efforts = (self._repeating(effort, loss) for effort in EFFORTS)
        return max((each.chance for each in efforts if self._calls_to_name(each, most_calls) <= most_calls), default=0)

    def calls_needed(self, loss: float, power: float) -> int | None:
        """Return the limit that names such an agent with this chance, and then covers a fix. None if no limit does."""
        efforts = (self._repeating(effort, loss) for effort in EFFORTS)
        enough = next((each for each in efforts if each.chance >= power), None)
        if enough is None:
            return None
        limit = _STEP
        # The ladder's share grows with the limit.
        while (calls := self._calls_to_name(enough, limit) + self._fix_calls(loss)) > limit:
            limit = math.ceil(calls / _STEP) * _STEP
        return limit

    def _repeating(self, effort: Effort, loss: float) -> Repeating:
        plays = effort.plays_of_each(self.tasks, self.calls_a_play)
        return Repeating(loss, self.tasks, plays, MORE_PLAYS_FOR_A_WIN, effort.examined)

    def _ladder_plays(self, most_calls: int) -> int:
        return looks_within(self.available, self.approach, most_calls, self.calls_a_ladder).last

    def _calls_to_name(self, search: Repeating, most_calls: int) -> float:
        return self._ladder_plays(most_calls) * self.calls_a_ladder + self._search_calls(search, most_calls)

    def _search_calls(self, search: Repeating, most_calls: int) -> float:
        """The ladder has played the team once on its tasks. A continuation takes half of a play's calls."""
        plays = search.all_plays - min(self.tasks, self._ladder_plays(most_calls))
        continuations = 2 * math.log2(max(1, self.calls_a_play)) + _CONTINUATIONS_ONCE_FOUND
        return (plays + search.searched_plays * continuations / 2) * self.calls_a_play + _CALLS_FOR_AN_EARLIER_HARM

    def _fix_calls(self, gain: float) -> float:
        """Return the calls that screen the fixes, and confirm one that gains so much."""
        # A test that ends early has spent only about half of its error.
        errors = NormalDist().inv_cdf(1 - confirmation_tail(0) / 2) + NormalDist().inv_cdf(POWER)
        fresh = min((errors * _NOISE_OF_A_GAIN / gain) ** 2, max(self.available, FRESH_PLAYS))
        return (_USUAL_FIXES * FIRST_SCREENED + 2 * fresh) * self.calls_a_play
