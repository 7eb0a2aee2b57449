"""How a game and a user's program differ, for code that has only a stored plan. `Target` has how they behave."""

from dataclasses import dataclass

PROGRAM = "program"
"""The one agent in the plans of a user's program."""


@dataclass(frozen=True)
class Traits:
    unit: str
    """The word for one problem."""
    lone_agent: str
    """How a verdict opens on the score of one agent alone."""
    solo_split: str
    """What must be said of that rung's agent, where it is set against the team."""
    price_remedy: str
    is_seated_by_user: bool
    """A plan's `team` names who plays. If not, the models are known only from the calls."""
    can_be_rehearsed: bool
    """Its calls can be foreseen at no cost. If not, a dry run needs a pilot."""
    is_fixed_by_its_calls: bool
    """A fork that makes no call is its parent over again. A program runs anew, and may end otherwise."""


_GAME = Traits(
    unit="instance",
    lone_agent="One agent that is shown everything",
    solo_split="",
    price_remedy="add ,price=INPUT/OUTPUT to {agent}",
    is_seated_by_user=True,
    can_be_rehearsed=True,
    is_fixed_by_its_calls=True,
)
_PROGRAM = Traits(
    unit="task",
    lone_agent="One agent with all the tools",
    solo_split=", handed the team's tool results,",
    price_remedy="add `prices` to the system file",
    is_seated_by_user=False,
    can_be_rehearsed=False,
    is_fixed_by_its_calls=False,
)


def traits_of(*teams: tuple[str, ...]) -> Traits:
    """Return what these teams have in common. For a mixture, it is a game's."""
    return _PROGRAM if set(teams) == {(PROGRAM,)} else _GAME


def instance_word(*teams: tuple[str, ...]) -> str:
    return traits_of(*teams).unit
