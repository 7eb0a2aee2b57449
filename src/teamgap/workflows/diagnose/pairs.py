"""A lost play and a won play of one task, and what is known of the reply that parts them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamgap.core.events import wording_of
from teamgap.core.results import Result
from teamgap.stats.workflows.agents import Credit, share_due
from teamgap.targets.continuations import Case, Step


class Placed(NamedTuple):
    """A reply in its play."""

    case: Case
    step: Step


@dataclass(eq=False)
class PlayPair:
    """One of the two is searched: that with the rarer ending, since its continuations change most at the reply."""

    lost: Case
    wins: Sequence[Case]
    """The task's best plays. The first is the one that may be searched."""
    chance: float
    """Of winning the task, as far as its plays tell."""
    searches_the_win: bool
    point: int = 0
    """The number of the searched play's reply that is taken to decide it."""
    rivals: dict[int, Placed] = field(default_factory=dict)
    """By the point, another reply to the request there, in a continuation that ended the other way."""
    after_lost: list[float] = field(default_factory=list)
    after_won: list[float] = field(default_factory=list)
    """The scores of fresh continuations from the two replies."""
    has_gaps: bool = False
    """A continuation lacked a recorded response. Those that have a score may then be the worse ones, or the better."""

    @property
    def searched(self) -> Case:
        return self.wins[0] if self.searches_the_win else self.lost

    @property
    def agents(self) -> list[str]:
        return agents_in(self.searched)

    @property
    def agent(self) -> str:
        return self.agents[self.point]

    @property
    def rival(self) -> Placed | None:
        return self.rivals.get(self.point)

    @property
    def replies(self) -> tuple[Placed, Placed] | None:
        """The losing reply and the winning one, once both are known."""
        if self.rival is None:
            return None
        own = Placed(self.searched, self.searched.steps[self.point])
        return (self.rival, own) if self.searches_the_win else (own, self.rival)

    @property
    def credit(self) -> Credit:
        share = 0.0 if self.has_gaps else share_due(self.wins[0].score, self.after_lost, self.after_won)
        return Credit(self.lost.result.plan.instance, self.agent if self.rival else None, share)

    def win_of(self, result: Result) -> float | None:
        """Return how far a continuation got from the lost play's score to the best, from 0 to 1."""
        if result.score is None:
            return None
        return min(1.0, max(0.0, (result.score - self.lost.score) / (self.wins[0].score - self.lost.score)))

    def take_in(self, continuation: Case, point: int) -> int:
        """Return the point at which a continuation parts from the searched play. It may repeat some replies first."""
        for step in self.searched.steps[point:]:
            other = self.searched.answer_to(step, continuation.log)
            if other is None:
                break
            if wording_of(other.reply) != wording_of(step.reply):
                if ((self.win_of(continuation.result) or 0) >= 0.5) != self.searches_the_win:
                    self.rivals.setdefault(point, Placed(continuation, other))
                break
            point += 1
        return point

    def like_points_in(self, *cases: Case) -> list[int]:
        """Return each play's point before its like of the deciding reply, or the latest that all have."""
        turns = [[point for point, agent in enumerate(agents_in(case)) if agent == self.agent] for case in cases]
        if not all(turns):
            return [min(self.point, len(case.steps) - 1) for case in cases]
        earlier = min(self.agents[: self.point].count(self.agent), *(len(own) - 1 for own in turns))
        return [own[earlier] for own in turns]

    def start_over_before_its_reply(self) -> None:
        """Turn to the lost play, and forget what was measured."""
        (self.point,) = self.like_points_in(self.lost)
        if self.searches_the_win:
            self.rivals.clear()
        self.searches_the_win, self.after_lost, self.after_won = False, [], []


def agents_in(case: Case) -> list[str]:
    return [case.target.member(case.result.plan, step.reply.seat) for step in case.steps]
