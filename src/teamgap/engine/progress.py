"""How far a command has got."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from teamgap.core.results import Spend
from teamgap.stats.cells import Team


@dataclass(frozen=True)
class Activity:
    """What is being done now, in words for someone who has not read the manual."""

    about: str
    """It stays the same while a sample grows."""
    size: str = ""
    """As in `18 tasks`."""
    env: str = ""
    team: Team = ()

    def in_words(self, team_name: str = "") -> str:
        words = self.about
        if self.size:
            words += f" ({self.size})"
        if subject := ", ".join(filter(None, (self.env, team_name))):
            return f"{subject}: {words}"
        return words


@dataclass
class Progress:
    budget: float | None = None
    spend: Spend = field(default_factory=Spend)
    """Earlier commands count too, as they do against the budget."""
    activities: Sequence[Activity] = ()
    """One for each of the procedures that take a round together."""
    total: int | None = None
    """The episodes to do, where they are a fixed list."""
    finished: int = 0
    has_human: bool = False
    """A person answers at the terminal."""
