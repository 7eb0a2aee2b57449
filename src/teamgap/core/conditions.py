"""The ways in which a team can be played, and the ladder of them that games share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from teamgap.core.fixes.interventions import AgentId, Intervention
from teamgap.core.rules.table import Sight


@dataclass(frozen=True)
class Condition:
    """A way of seating a game or, with no `sight`, a fix that goes on top of one."""

    about: str
    sight: Sight | None = None
    solo: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    prompts: Mapping[str, str] = field(default_factory=dict)
    agent: str | None = None
    """Takes every seat, whoever was named."""
    carry: str = ""
    """For a fix: the wording or rule to take into one's own system."""
    interventions: tuple[Intervention, ...] = ()
    """For a fix: what it does to the agents."""

    @property
    def seat(self) -> AgentId | None:
        """The one seat that it changes, or None if it changes more."""
        reached = {each.agent for each in self.interventions}
        if self.settings or self.prompts or len(reached) != 1:
            return None
        return reached.pop()


@dataclass(frozen=True)
class Loss:
    """The drop from one condition to another. With nothing `above`, it is from the ceiling."""

    name: str
    above: str | None
    below: str


LADDER = {
    "solo-full": Condition("one agent, one merged view", "full", solo=True),
    "solo-split": Condition("one agent, all the partial views", "pooled", solo=True),
    "team-pooled": Condition("a team, each agent has all the partial views", "pooled"),
    "team": Condition("a team, each agent has its own view", "own"),
    "team-full": Condition("a team, each agent has the merged view", "full"),
}
GAP = Loss("collaboration gap", "solo-full", "team")
LOSSES = (
    Loss("competence", None, "solo-full"),
    Loss("integration", "solo-full", "solo-split"),
    Loss("coordination", "solo-split", "team-pooled"),
    Loss("sharing", "team-pooled", "team"),
)
