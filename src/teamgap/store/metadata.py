"""All that a run stores beside its episodes. Each field is one row of the table `meta`."""

from typing import Any

from pydantic import BaseModel

from teamgap.core.stored_programs.seats import Seat
from teamgap.models.record import AgentRecord
from teamgap.stats.shape import Shape
from teamgap.stats.vote import Vote
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.stats.workflows.improvement import Improvement


class Command(BaseModel):
    """One command that added to the run."""

    name: str
    at: float
    """When it began to spend, in seconds since 1970."""
    versions: dict[str, str]
    """Of teamgap, Python, and the libraries that write requests and price replies."""


class Metadata(BaseModel, frozen=True):
    origin: str = ""
    """A hash of the machine, the user and the file that the run was begun in."""
    commands: list[Command] = []
    episodes: int = 0
    study: dict[str, Any] | None = None
    """The resolved study. Dialogues that were played elsewhere have none."""

    versions: dict[str, int] = {}
    """The version of each environment's rules that the run began with."""
    sources: dict[str, str] = {}
    """Where each environment came from that is not installed."""
    definitions: dict[str, dict[str, str]] = {}
    """For each program of the user's, hashes of its system file's keys, and of the files that it ran or read."""
    shapes: dict[str, Shape] = {}
    """Each environment's ladder, so that the run can be read without its code."""
    seats: dict[str, list[Seat]] = {}
    """The seats found in each program of the user's, by environment. A seat's number is its place in the list."""
    seat_doubts: dict[str, list[str]] = {}
    """Sentences that say where a program's seats are unclear, by environment."""

    agents: dict[str, str] = {}
    """The stored spelling of each agent, by label."""
    agent_records: dict[str, AgentRecord] = {}
    default_judge: str | None = None
    functions: dict[str, str] = {}
    """A hash of each `py:` agent's source when it first played."""
    inline_reasoners: list[str] = []
    """The agents that were seen to write their reasoning into their text."""
    routes: dict[str, str] = {}
    """A hash of the query in each agent's address, which is not stored itself."""
    shortened_urls: list[str] = []
    """The agents whose address lost a login or a query when it was stored."""

    votes: list[Vote] = []
    """The control `solo-vote` of each team, where `run` was asked for it."""
    answers: dict[str, str | None] = {}
    """A hash of each vote's answer, by episode and grader, so that votes are counted without the rules' code."""
    diagnoses: list[Diagnosis] = []
    episodes_when_diagnosed: int | None = None
    improvements: list[Improvement] = []
    blames: list[Blame] = []
    labels: dict[str, float] = {}
    """The user's own score of some episodes, by id, which the judges are set against."""

    def seat_names(self, env_name: str) -> list[str]:
        """Return the names of a program's seats. A game's have none."""
        return [seat.name for seat in self.seats.get(env_name, [])]

    @property
    def aliases(self) -> dict[str, str]:
        """The study's own names for agents, each with the agent's stored spelling."""
        return dict((self.study or {}).get("agents", {}))

    @property
    def groups(self) -> dict[str, list[str]]:
        return dict((self.study or {}).get("groups", {}))

    @property
    def system_prompts(self) -> dict[str, str]:
        """The texts behind agents' `system=` options."""
        return dict((self.study or {}).get("system_prompts", {}))
