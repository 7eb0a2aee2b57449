"""What is said of one team, and the sentences that all verdicts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from teamgap.stats.cells import Team
from teamgap.stats.workflows.diagnosis import DecidingRequest

Tone = Literal["loss", "clear", "open"]
MEANINGS = {
    "competence": "It falls short on the task itself, before any teamwork is needed.",
    "retrieval": "The team does not fetch what one agent with all the tools does.",
    "integration": "Given all the parts, it does not put them together.",
    "coordination": "Even when every agent knows everything, they do not come to act on it together.",
    "sharing": "The agents do not pass on what the others need.",
}
LIMITS = {
    "calls": "Raise --max-calls and run the same command to go on.",
    "instances": "The file has no more {unit}s.",
    "stopped": "The budget or a model stopped it early. Mend that, and run the command again.",
    None: "",
}


@dataclass(frozen=True)
class Verdict:
    """What is said of one team in one variant."""

    subject: str
    headline: str
    sentences: Sequence[str] = ()
    tone: Tone = "open"
    fix: str = ""
    carry: str = ""
    section: str = ""
    """The title of the section that holds its evidence."""
    team: Team = ()
    cause: str | None = None
    standing: str = ""
    """How the team does. Where there is one, it is said first, and names the subject."""
    habit: str = ""
    """What the agent at fault does."""
    example: DecidingRequest | None = None
