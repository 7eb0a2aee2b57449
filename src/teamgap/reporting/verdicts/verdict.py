"""What is said of one team, and the words that all verdicts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from teamgap.core.traits import traits_of
from teamgap.core.wording import Estimated, counted, hundredths
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Team
from teamgap.stats.workflows.diagnosis import Amount, DecidingRequest

Tone = Literal["loss", "clear", "open"]

SCALE = "A point is 1% of the full score. A range is a 95% interval for the true figure."
_MEANINGS = {
    "competence": "It falls short on the task itself, before any teamwork is needed.",
    "retrieval": "The team does not fetch what one agent with all the tools does.",
    "integration": "Given all the parts, it does not put them together.",
    "coordination": "Even when every agent knows everything, they do not come to act on it together.",
    "sharing": "The agents do not pass on what the others need.",
}
_IN_A_PROGRAM = {"coordination": "It loses even when every agent is shown all of the tools' results."}
LIMITS = {
    "calls": "Raise --max-calls and run the same command to go on.",
    "instances": "The file has no more tasks.",
    "stopped": "The budget or a model stopped it early. Mend that, and run the command again.",
    None: "",
}


@dataclass(frozen=True)
class Edit:
    """One thing for the reader to change."""

    step: str
    text: str = ""
    """What is to be pasted in, exactly as it was tested."""


@dataclass(frozen=True)
class Verdict:
    """What is said of one team in one variant, in the order in which it is said."""

    standing: str
    """Who played, and how well."""
    headline: str
    tone: Tone = "open"
    habit: str = ""
    """What the agent or the team at fault does."""
    example: DecidingRequest | None = None
    fix: str = ""
    edits: Sequence[Edit] = ()
    notes: Sequence[str] = ()


def in_points(share: float | None) -> int:
    """Round as the tables do, so that their 0.93 is never 92 here."""
    return round(100 * hundredths(share or 0))


def points(amount: Amount | Estimated) -> str:
    return f"{counted(in_points(amount.mean), 'point')} ({in_points(amount.low)} to {in_points(amount.high)})"


def points_the_other_way(amount: Amount | Estimated) -> str:
    """Word a negative difference as a positive one."""
    return points(Amount(mean=-(amount.mean or 0), low=-(amount.high or 0), high=-(amount.low or 0)))


def signed_points(amount: Amount | Estimated) -> str:
    mean = in_points(amount.mean)
    return f"{mean:+} {'point' if abs(mean) == 1 else 'points'}, {in_points(amount.low)} to {in_points(amount.high)}"


def subject_of(names: Names, team: Team, env: str, variant: str) -> str:
    """Open a sentence on a team. A program goes by its own name."""
    return f"In {variant}, a team of {names(team)}" if traits_of(team).is_seated_by_user else env


def meaning_of(loss: str | None, team: Team) -> str:
    """Say what a loss of the ladder means. A game of the user's own may have others."""
    meanings = _MEANINGS if traits_of(team).is_seated_by_user else _MEANINGS | _IN_A_PROGRAM
    return meanings.get(loss or "", "")
