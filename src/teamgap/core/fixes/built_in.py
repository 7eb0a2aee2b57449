"""The built-in fixes. An entry here is listed, can be named as `NAME:SEAT`, and is tried by `diagnose`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from teamgap.core.conditions import Condition
from teamgap.core.fixes.interventions import (
    AddInstructions,
    AgentId,
    Intervention,
    Mute,
    PassTask,
    ShareToolResults,
    SwapModel,
    TakeVote,
    title_of,
)
from teamgap.core.patterns import Pattern

# Plans hold this text, so rewording it would have stored runs play the fix again.
FOUR_STEPS = (
    "Work by these four steps. They change no rule of the task, and no form that a reply must take.\n"
    "1. State as fact only what you have been shown or told. If you must guess, do not pass it off as known.\n"
    "2. When you lack something that a teammate may have, ask for it wherever you may send a message.\n"
    "3. Before you decide, put together all that you were given and all that the others have told you.\n"
    "4. Before you accept an answer, your own or another's, check it once more against all that you know."
)


CHECK_BEFORE_ENDING = (
    "Before you end your work or hand it on, go through everything that the task asks for. "
    "If any of it is still open, deal with that first. Do not do again what is already done."
)


@dataclass(frozen=True)
class Weakness:
    """The agent at fault, and what its losing replies do."""

    agent: AgentId
    pattern: Pattern | None = None
    winning_replies: Sequence[tuple[str, str, int]] = ()
    """The task, the episode and the event of each."""


@dataclass(frozen=True)
class TeamProfile:
    """What is known of a team before fixes are chosen for it."""

    agents: Sequence[AgentId]
    """The busiest first."""
    with_tools: Collection[AgentId] = ()
    """Those that got a tool's result from outside."""
    heard: Collection[AgentId] = ()
    """Those whose words reached another."""
    weakness: Weakness | None = None

    def shows(self, *patterns: Pattern) -> bool:
        return self.weakness is not None and self.weakness.pattern in patterns


@dataclass(frozen=True)
class BuiltInFix:
    about: str
    """It may hold `{agent}` and `{strong}`."""
    change: Callable[[AgentId | None, str], Sequence[Intervention]]
    """Returns what it does to an agent, given the strong model."""
    suits: Callable[[AgentId, TeamProfile], bool]
    """Whether a diagnosis tries it on this agent of a program."""
    is_for_teams: bool = False
    """It also goes on all agents at once, under its bare name, in games too."""
    needs_strong: bool = False

    def condition(self, agent: AgentId | None, strong: str = "") -> Condition:
        interventions = tuple(self.change(agent, strong))
        about, carry = self.about.format(agent=title_of(agent), strong=strong), [each.step() for each in interventions]
        return Condition(about, interventions=interventions, carry="\n".join(carry))


BUILT_IN_FIXES = {
    "pass-on": BuiltInFix(
        "code attaches the tool results of {agent} to its messages",
        lambda agent, _: [ShareToolResults(agent)],
        suits=lambda agent, team: agent in team.with_tools and agent in team.heard,
    ),
    "pass-task": BuiltInFix(
        "code adds the user's task, word for word, to whatever {agent} sends to another agent",
        lambda agent, _: [PassTask(agent)],
        suits=lambda agent, team: team.shows("leaves-out", "changes-answer", "other") and agent in team.heard,
    ),
    "check-before-ending": BuiltInFix(
        "{agent} is told to check the task's every demand before it stops",
        lambda agent, _: [AddInstructions(agent, CHECK_BEFORE_ENDING, "check-before-ending", is_built_in=True)],
        suits=lambda agent, team: team.shows("stops-early", "leaves-out", "repeats"),
    ),
    "vote": BuiltInFix(
        "{agent} is asked five times, and its commonest decision counts",
        lambda agent, _: [TakeVote(agent)],
        suits=lambda agent, team: team.weakness is not None and team.weakness.pattern is not None,
    ),
    "mute": BuiltInFix(
        "the messages of {agent} are replaced by a neutral line",
        lambda agent, _: [Mute(agent)],
        suits=lambda agent, team: team.shows("changes-answer", "other") and agent in team.heard,
    ),
    "four-steps": BuiltInFix(
        "{agent} is told to claim only what it knows, ask, combine and recheck",
        lambda agent, _: [AddInstructions(agent, FOUR_STEPS, "four-steps", is_built_in=True)],
        suits=lambda agent, team: len(team.agents) > 1 or team.weakness is not None,
        is_for_teams=True,
    ),
    "strong": BuiltInFix(
        "{strong} plays {agent}",
        lambda agent, strong: [SwapModel(agent, strong)],
        suits=lambda agent, team: True,
        needs_strong=True,
    ),
}


def team_fixes() -> dict[str, Condition]:
    """Return the fixes that every environment has, unless it or a user gives the name another meaning."""
    return {name: fix.condition(None) for name, fix in BUILT_IN_FIXES.items() if fix.is_for_teams}
