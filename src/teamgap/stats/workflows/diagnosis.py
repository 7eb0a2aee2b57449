"""The record of a diagnosis, as a run stores it and `diagnose --json` prints it."""

from typing import Literal

from pydantic import BaseModel

from teamgap.core.patterns import Pattern, Source
from teamgap.stats.cells import Contrast, Team
from teamgap.stats.intervals import Interval
from teamgap.stats.sequential import Looks
from teamgap.stats.vote import SOLO_VOTE, Vote

MATTERS, NEGLIGIBLE = 0.05, 0.10

DiagnosisOutcome = Literal["cause", "no-gap", "spread", "unplaced", "missing", "too-small"]
TeamLoss = Literal["shown", "none", "open"]
Limit = Literal["calls", "instances", "stopped"]


class Amount(BaseModel):
    """A mean paired difference. Its interval holds however many looks were taken."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    instances: int = 0
    missing: int = 0
    missing_span: tuple[float, float] | None = None
    """The mean with the missing episodes at their worst, and at their best."""
    measurable: bool = True

    @classmethod
    def of(cls, contrast: Contrast, interval: Interval | None) -> "Amount":
        amount = cls(missing=contrast.missing, missing_span=contrast.span())
        if interval:
            amount.mean, amount.low, amount.high = interval.mean, interval.low, interval.high
            amount.instances = interval.n
        return amount

    def interval(self) -> Interval | None:
        if self.mean is None or self.low is None or self.high is None:
            return None
        return Interval(self.mean, self.low, self.high, self.instances)


class Trial(BaseModel):
    """A fix against the plain team. Calls and cost are for one episode with the fix on."""

    fix: str
    about: str
    gain: Amount
    calls: float | None
    tokens: float | None
    cost: float | None
    seat: int | str | None = None
    """The one seat that it changes."""
    score: float | None = None
    plain_score: float | None = None
    """The mean score with the fix and without it, on the instances of `gain`. Older records have neither."""
    plays: int = 0
    is_cut_short: bool = False
    """Its test on fresh plays ran out of calls, or was stopped, before it could rule."""

    @property
    def reach(self) -> int:
        """How far it got in its sample. Older records have one play of each instance."""
        return self.plays or self.gain.instances + self.gain.missing


class Attempt(BaseModel):
    """A fix's trial on fresh instances. Each further fix that gets one must pass a stricter test."""

    fix: str
    looks: Looks = Looks()


class Control(BaseModel):
    """The team against one agent that votes with itself at the team's cost."""

    name: str = SOLO_VOTE
    outcome: Literal["team-better", "vote-better", "open", "not-countable", "not-played"]
    vote: Vote | None = None
    score: float | None = None
    advantage: Amount = Amount()
    """The team's score minus the vote's."""
    always_same: bool = False
    """Asked again, the agent repeated every answer, so the other votes were not played."""


class Repeats(BaseModel):
    """The plain team's plays in the search for an agent."""

    tasks: int
    plays: int
    """Of each task."""
    score: float
    is_all_or_nothing: bool
    is_finished: bool
    best_swap: Amount | None = None
    """What the best stronger player in one place gained, if any was tried."""
    unscored: dict[str, int] = {}
    """The search's plays and continuations that got no score, counted by their status."""
    is_gappy: bool = False
    """So many got none that they could hide an agent's fault."""
    left_to_guess: str | None = None
    """An agent whose replies settle plays that were spoilt before its turn."""
    unanswered: int = 0
    """The tasks that were left out, since a play lacked a recorded response. They are not among `tasks`."""


class AgentLoss(BaseModel):
    """The points of the team's score that one agent loses."""

    name: str
    loss: Amount
    shown_by: Literal["replay", "swap"] = "replay"
    """`swap` is what the team gains with a stronger player in its place."""


class QuotedReply(BaseModel):
    episode: str
    event: int
    text: str
    score: float
    """The mean of the fresh plays on from it."""


class DecidingRequest(BaseModel):
    """A request that got a losing reply in one play, and a winning reply in another."""

    seat: int | str
    task: str
    lost: QuotedReply
    won: QuotedReply
    pattern: Pattern
    left_out_of: Source | None = None
    """For `leaves-out`, where the agent had it from."""


class Diagnosis(BaseModel):
    """The row that `diagnose --json` prints, and that a run stores."""

    env: str
    cause: str | None = None
    causes: list[str] = []
    """Every loss that is shown: the team's, largest first, and then the model's own."""
    team_loss: TeamLoss | None = None
    """Whether the team is shown to lose against one agent, shown not to, or neither."""
    seat: int | str | None = None
    """The agent to mend."""
    seats: list[AgentLoss] = []
    """The largest loss first."""
    pattern: Pattern | None = None
    """What the losing replies that cost that agent most have in common."""
    examples: list[DecidingRequest] = []
    """That agent's, those of its pattern first."""
    never_won: list[str] = []
    never_won_loss: float | None = None
    """The points that even each task's best play lost. It is None if no task was repeated."""
    repeated: Repeats | None = None
    losses: dict[str, Amount] = {}
    not_measurable: dict[str, str] = {}
    """The reason for each rung, loss or fix of a program that could not be measured."""
    crashes: dict[str, int] = {}
    """The tasks of the ladder on which the program gave no answer, counted by what happened."""
    fix: str | None = None
    outcome: DiagnosisOutcome = "too-small"
    team: Team
    variant: str
    gap: Amount = Amount()
    alone: float | None = None
    together: float | None = None
    best_member: str | None = None
    instances: int = 0
    looks: Looks = Looks()
    more_instances: int | None = None
    tried: list[Trial] = []
    screened: int = 0
    """The instances that the fixes were tried on."""
    screening: Looks = Looks()
    confirmation: Trial | None = None
    attempts: list[Attempt] = []
    fresh_instances: list[str] = []
    carry: str | None = None
    control: Control | None = None
    limit: Limit | None = None
    """What ended it before its answer was whole."""
    episodes: int = 0
    calls: int = 0
    cost: float | None = 0.0
