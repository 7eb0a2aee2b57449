"""A lost episode, and the plans that play on from its points."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from teamgap.core.events import Event, Reply
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.planning.cuts import Cut, cut_before, playing_on, reply_turns
from teamgap.stats.workflows.drops import Draw
from teamgap.targets.target import AnyTarget

LogOf = Callable[[str], Mapping[int, Event]]
# Far from the repeats of a user's own forks, which must not be taken for continuations.
_FIRST_SEARCH_REPEAT, _FIRST_CONFIRMING_REPEAT = 1_000_000, 2_000_000


@dataclass(frozen=True)
class Step:
    """One reply of an episode."""

    event: int
    turn: int
    reply: Reply


@dataclass(frozen=True)
class Case:
    """An episode whose loss is to be placed."""

    target: AnyTarget
    result: Result
    score: float
    log: Mapping[int, Event]

    @cached_property
    def steps(self) -> list[Step]:
        """The replies that can be blamed. Those that a fork took from its parent, or from the user, cannot."""
        plan, steps = self.result.plan, steps_in(self.log)
        if plan.parent is None:
            return steps
        own = set(self.target.own_replies(plan, self.log))
        return [step for step in steps if step.event in own]

    def turn_name(self, step: Step) -> str:
        return self.target.env.turn_name(step.turn, len(self.result.plan.team))

    def continuation(self, draw: Draw, number: int) -> Plan:
        """Return the plan of a draw. `number` tells it from the earlier draws that are equal to it."""
        cut, repeat = self.cut_at(draw.point), _FIRST_SEARCH_REPEAT + number
        if draw.confirms is not None:
            cut = replace(cut, also_kept=cut_before(self.log, self.steps[draw.confirms].event).also_kept)
            repeat = _FIRST_CONFIRMING_REPEAT + 2 * number
            if draw.point > draw.confirms:
                # Odd, since the next reply's confirmation has its `before` at this very point.
                repeat += 1
        return replace(playing_on(self.result.plan, cut), repeat=repeat)

    def cut_at(self, point: int) -> Cut:
        """Return the cut that keeps so many steps."""
        if point < len(self.steps):
            return Cut(self.steps[point].turn, self.steps[point].event)
        return Cut(self.steps[-1].turn + 1, self.steps[-1].event + 1)

    def cut_after(self, step: Step, same: Collection[str] = ()) -> Cut:
        """Return the cut just after a step. Of a fork's other replies, it keeps those to the requests in `same`."""
        others = [each for each in self.steps if each != step and each.reply.answers not in same]
        if self.result.plan.parent is None:
            return self.cut_at(self.steps.index(step) + 1)
        if not others:
            return self.cut_at(len(self.steps))
        # Parallel calls end in any order.
        own = {each.event for each in others}
        kept = (each.event for each in steps_in(self.log) if each.event > others[0].event and each.event not in own)
        return Cut(others[0].turn, others[0].event, tuple(kept))

    def answer_to(self, step: Step, log: Mapping[int, Event]) -> Step | None:
        """Return the reply that a continuation gave in place of `step`."""
        alike = [each for each in steps_in(log) if each.reply.answers == step.reply.answers and not each.reply.replayed]
        # Parallel calls end in any order, so the request tells the place where the index does not.
        return min(alike, key=lambda each: each.event != step.event, default=None)


def steps_in(log: Mapping[int, Event]) -> list[Step]:
    """Return every reply of a log, with the turn of its question."""
    turns = reply_turns(log)
    return [Step(index, turns[index], event) for index, event in log.items() if isinstance(event, Reply)]
