"""All that a workflow needs and that a game and a program do in different ways."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Generic, TypeVar

from teamgap.core.conditions import Condition
from teamgap.core.environment import AnyEnvironment
from teamgap.core.events import Event
from teamgap.core.fixes.built_in import TeamProfile
from teamgap.core.fixes.interventions import AgentId
from teamgap.core.plan import Plan
from teamgap.cost.estimate import Rate
from teamgap.cost.pilot import Pilot
from teamgap.cost.preview import Preview
from teamgap.engine.session import Session
from teamgap.experiment.sampling import Account
from teamgap.experiment.screening import Candidate
from teamgap.experiment.subject import Subject
from teamgap.stats.workflows.seating import Downgrade

EnvironmentT = TypeVar("EnvironmentT", bound=AnyEnvironment, covariant=True)
COUNTED_IN_TOKENS = "so cost is counted in tokens, or else in calls, which says little of what a cheaper model saves"


@dataclass(frozen=True, kw_only=True)
class Approach:
    """How a diagnosis shares its calls between the ladder, the search for an agent, and the fixes."""

    replay_leads: bool
    """The answer rests on the agent that replay finds. If not, it rests on the ladder, and swaps go before replay."""
    kept_from_the_ladder: float
    """The share of the calls that the ladder leaves, while there may be something to mend."""
    search_share: float
    """The share of what is left then that the search may take."""
    ladder_passes: int
    """How often the ladder may go through a small file."""


class Target(ABC, Generic[EnvironmentT]):
    approach: ClassVar[Approach]

    def __init__(self, session: Session, env: EnvironmentT) -> None:
        self.session, self.setup, self.env = session, session.setup, env

    @abstractmethod
    def check_replay(self, what: str) -> None:
        """Raise InputError if `what` may not play a task a second time."""

    @abstractmethod
    def model_named(self, name: str) -> str:
        """Return how plans name a model that a user offers for a seat, or raise InputError."""

    # Its agents and their fixes

    @abstractmethod
    def survey(self, subject: Subject, account: Account, preview: Callable[[], Preview]) -> TeamProfile:
        """Find out who is in a team. If that takes play, `preview` is announced first."""

    @abstractmethod
    def check_fixes(self, subject: Subject, team: TeamProfile, strong: str | None) -> None:
        """Raise InputError for a fix that could never be played, before the ladder is paid for."""

    @abstractmethod
    def candidates(self, subject: Subject, team: TeamProfile, strong: str | None) -> list[Candidate]:
        """Return the fixes that a diagnosis tries."""

    @abstractmethod
    def may_differ(self, subject: Subject, team: TeamProfile) -> bool:
        """Return whether one of a team's members can be more at fault than the others."""

    @abstractmethod
    def swaps(self, subject: Subject, team: TeamProfile, strong: str | None) -> dict[str, Candidate]:
        """Return, for each member, the team with a player in its place that may be stronger."""

    @abstractmethod
    def member(self, plan: Plan, seat: int) -> str:
        """Return the name under which a seat's replies are counted."""

    @abstractmethod
    def seat_of(self, subject: Subject, member: str) -> AgentId: ...

    @abstractmethod
    def downgrades(self, subject: Subject, agents: Sequence[AgentId], models: Sequence[str]) -> list[Downgrade]:
        """Return the changes that a search for a cheaper team tries."""

    # Its cost

    @abstractmethod
    def own_pilot(self) -> Pilot | None:
        """Return the run to take figures from where the user names none."""

    @abstractmethod
    def fixes_to_price(self, subject: Subject, strong: str | None) -> list[Plan]:
        """Return the fixes' plans on one instance, as far as they are known before any play."""

    @abstractmethod
    def rate(
        self, subject: Subject, conditions: Sequence[str], fixes: Sequence[Plan], pilot: Pilot | None
    ) -> Rate | None:
        """Return what one instance takes under these conditions, or None if only playing can tell."""

    @abstractmethod
    def usual_calls(self, subject: Subject) -> float:
        """Return calls enough for one episode of the plain team."""

    @abstractmethod
    def check_cheaper(self, subject: Subject, models: Sequence[str]) -> list[str]:
        """Return warnings about the prices of a team and of cheaper models. Raise InputError for what cannot work."""

    # Its stored episodes

    @abstractmethod
    def check_fork(self, parent: Plan, reseated: Collection[int]) -> None:
        """Raise InputError if an episode cannot be played on from, with other agents in these seats."""

    @abstractmethod
    def own_replies(self, fork: Plan, log: Mapping[int, Event]) -> list[int]:
        """Return the indices of the replies that a fork took neither from its parent nor from the user."""

    @abstractmethod
    def agent_id(self, seat: int) -> AgentId: ...

    @abstractmethod
    def agent_title(self, seat: int) -> str: ...


AnyTarget = Target[AnyEnvironment]


def as_candidates(subject: Subject, fixes: Mapping[str, Condition]) -> list[Candidate]:
    return [
        Candidate(label, fix.about, fix.carry or fix.about, partial(subject.under, label), fix.seat)
        for label, fix in fixes.items()
    ]
