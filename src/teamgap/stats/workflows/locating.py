"""Guesses at which reply each of many lost plays was lost, from as few continuations as it can.

This only chooses where to look. What is then claimed of a reply rests on fresh continuations.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_SURE = 0.75
_MOST_DRAWS = 16
_PLAYS_OF_DOUBT = 3
"""The weight of the view that any reply is as likely as any other."""
_CALLS_BESIDE_THE_STEPS = 1.5
"""Each continuation also takes a run of the program, so a short one is not as cheap as its calls."""


class Sounding(NamedTuple):
    """What one continuation showed."""

    start: int
    parted: int
    """The point at which it first replied otherwise than the play did."""
    win: float
    """How far it won, from 0 to 1."""


@dataclass
class Whereabouts:
    """What is known of one play. Point k lies before reply k, and the chance of winning falls at one reply."""

    agents: Sequence[str]
    """Who gave each reply that is in question."""
    length: int
    """All of the play's replies."""
    before: float
    after: float
    """The chances of winning on the two sides of that reply."""
    soundings: list[Sounding] = field(default_factory=list)
    draws: int = 0
    chances: list[float] = field(default_factory=list)
    """For each reply, that it is the one."""

    @property
    def likeliest(self) -> int:
        return max(range(len(self.chances)), key=self.chances.__getitem__)

    @property
    def roles(self) -> list[tuple[str, int]]:
        """Each reply's agent, and how many that agent gave before it."""
        return [(agent, self.agents[:place].count(agent)) for place, agent in enumerate(self.agents)]

    def next_point(self) -> int | None:
        """Return the point that tells most for its calls, or None if enough is known."""
        if max(self.chances) >= _SURE or self.draws >= _MOST_DRAWS:
            return None

        def worth(point: int) -> float:
            later = sum(self.chances[point:])
            either = _entropy(later * self.before + (1 - later) * self.after)
            learnt = either - later * _entropy(self.before) - (1 - later) * _entropy(self.after)
            return learnt / (self.length - point + _CALLS_BESIDE_THE_STEPS)

        return max(range(1, len(self.agents)), key=worth)

    def weigh(self, prior: Sequence[float]) -> None:
        weights = []
        for reply, weight in enumerate(prior):
            for start, parted, win in self.soundings:
                chance = self.before if parted <= reply else self.after
                weight *= chance**win * (1 - chance) ** (1 - win)
                if start <= reply < parted:
                    # The reply came out the same again, which a deciding one does only so often.
                    weight *= self.before if self.after > self.before else 1 - self.before
            weights.append(weight)
        self.chances = [weight / sum(weights) for weight in weights]


def weigh_together(plays: Sequence[Whereabouts]) -> None:
    """Update each play's chances. A reply is likelier if other plays were lost at its like."""
    own = [dict(zip(play.roles, play.chances, strict=False)) for play in plays]
    totals: dict[object, float] = defaultdict(float)
    for chances in own:
        for role, chance in chances.items():
            totals[role] += chance
            totals[role[0]] += chance
    for play, chances in zip(plays, own, strict=True):
        replies = Counter(play.agents)
        prior = []
        for role in play.roles:
            agent = role[0]
            of_agent = totals[agent] - sum(chance for other, chance in chances.items() if other[0] == agent)
            elsewhere = totals[role] - chances.get(role, 0) + of_agent / replies[agent]
            prior.append(_PLAYS_OF_DOUBT / len(play.agents) + max(0.0, elsewhere) / 2)
        play.weigh(prior)


def _entropy(chance: float) -> float:
    return -chance * math.log(chance) - (1 - chance) * math.log(1 - chance)
