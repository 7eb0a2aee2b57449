"""A change to one agent of a team, or to all, in a game or a program. A fix is made of these.

A plan holds them as plain data, and its id is a hash of that, so the stored keys never change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from teamgap.core.fixes.instructions import built_in_key, seat_key, seat_of, templates_in
from teamgap.core.plan import Plan

AgentId = int | str
"""A seat's number in a game, and its name in a program."""
EVERY_AGENT = "*"
"""How users, and a program's plans, write the agent None."""
VOTES = 5
MUTED = "I have nothing to add."
"""It takes the place of a muted agent's replies."""
TASK_AS_GIVEN = "The task, in the user's own words:"
"""It opens the note of `pass-task`."""


@dataclass(frozen=True)
class AddInstructions:
    agent: AgentId | None
    """None stands for every agent, here and below."""
    text: str
    fix: str = ""
    """The name of its fix, which keeps apart the texts that several fixes add."""
    is_built_in: bool = False

    def step(self) -> str:
        """Say how to make the change by hand."""
        return f"Add to the instructions of {title_of(self.agent)}: {self.text}"


@dataclass(frozen=True)
class SwapModel:
    agent: AgentId | None
    model: str
    """In a game, any agent's spelling. In a program, the name that a request gives a model."""

    def step(self) -> str:
        return f"Let {self.model} play {title_of(self.agent)}."


@dataclass(frozen=True)
class Mute:
    """A neutral line takes the place of its replies."""

    agent: AgentId | None

    def step(self) -> str:
        return f'In your code, do not call {title_of(self.agent)}, and use this in place of its reply: "{MUTED}"'


@dataclass(frozen=True)
class ShareToolResults:
    """What its tools returned goes to whoever hears from it."""

    agent: AgentId | None

    def step(self) -> str:
        return (
            f"In your code, where the reply of {title_of(self.agent)} is handed to another agent, append the raw "
            "results of its tool calls to that reply. Do not leave it to the model to repeat them."
        )


@dataclass(frozen=True)
class PassTask:
    """The task's own words go to whoever hears from it."""

    agent: AgentId | None

    def step(self) -> str:
        return (
            f"In your code, wherever {title_of(self.agent)} calls or answers another agent, add the user's task to "
            f'what that agent is sent, under the line "{TASK_AS_GIVEN}"'
        )


@dataclass(frozen=True)
class TakeVote:
    """It is asked several times, and the reply that is most like the others counts."""

    agent: AgentId | None

    def step(self) -> str:
        return f"In your code, send each request of {title_of(self.agent)} {VOTES} times, and use its commonest reply."


Intervention = AddInstructions | SwapModel | Mute | ShareToolResults | PassTask | TakeVote
# Those that hold nothing but their agent, by their keys in a program's plan.
_SWITCHES: dict[str, type[Mute | ShareToolResults | PassTask | TakeVote]] = {
    "mute": Mute,
    "pass-on": ShareToolResults,
    "pass-task": PassTask,
    "vote": TakeVote,
}
Some = TypeVar("Some", bound=Intervention)


def title_of(agent: AgentId | None) -> str:
    if agent is None:
        return "every agent"
    return f"seat {agent}" if isinstance(agent, int) else agent


def only(kind: type[Some], interventions: Iterable[Intervention]) -> list[Some]:
    return [each for each in interventions if isinstance(each, kind)]


def reaching(agent: AgentId, interventions: Sequence[Some]) -> list[Some]:
    """Return those for every agent, and then those for this one."""
    return [each for wanted in (None, agent) for each in interventions if each.agent == wanted]


def as_prompts(interventions: Iterable[Intervention]) -> dict[str, str]:
    """Return the texts as a game's plan holds them. One seat's are joined; of a user's for all, the last wins."""
    prompts: dict[str, str] = {}
    for each in only(AddInstructions, interventions):
        if each.agent is None:
            prompts[built_in_key(each.fix) if each.is_built_in else seat_key(None)] = each.text
        else:
            key = seat_key(int(each.agent))
            prompts[key] = f"{prompts[key]}\n\n{each.text}" if key in prompts else each.text
    return prompts


def as_changes(interventions: Iterable[Intervention]) -> dict[str, Any]:
    """Return the interventions as a program's plan holds them."""
    changes: dict[str, Any] = {}
    for each in interventions:
        agent = EVERY_AGENT if each.agent is None else each.agent
        match each:
            case AddInstructions():
                changes[f"tell|{agent}|{each.fix}"] = each.text
            case SwapModel():
                changes[f"model|{agent}"] = each.model
            case _:
                key = next(key for key, kind in _SWITCHES.items() if isinstance(each, kind))
                changes[f"{key}|{agent}"] = True
    return changes


def interventions_of(plan: Plan) -> list[Intervention]:
    """Read back what a plan holds. A game's swapped models are in its `team`."""
    templates = templates_in(plan.prompts)
    found: list[Intervention] = [
        AddInstructions(seat_of(key), text) for key, text in plan.prompts.items() if key not in templates
    ]
    for key, value in plan.changes.items():
        kind, is_one, rest = key.partition("|")
        name, _, fix = rest.partition("|")
        agent = None if name == EVERY_AGENT else name
        if not is_one:
            continue
        if kind == "tell":
            found.append(AddInstructions(agent, value, fix))
        elif kind == "model":
            found.append(SwapModel(agent, value))
        else:
            found.append(_SWITCHES[kind](agent))
    return found


def named_agents(plan: Plan) -> set[str]:
    """Return the names of the agents that a plan changes. A game's have none."""
    return {each.agent for each in interventions_of(plan) if isinstance(each.agent, str)}
