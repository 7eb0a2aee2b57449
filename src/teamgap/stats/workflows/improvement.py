"""The record of a search for a better or cheaper team, as a run stores it and `improve --json` prints it."""

from typing import Literal

from pydantic import BaseModel

from teamgap.stats.cells import Team
from teamgap.stats.workflows.diagnosis import Amount, Attempt, Limit
from teamgap.stats.workflows.seating import Savings

SearchOutcome = Literal["confirmed", "none", "too-small"]
Fate = Literal["kept", "no-better", "holds-an-answer", "unreadable", "repeated", "unfinished"]
"""What became of a proposed text. `kept` means that it went on to the instances that choose."""

PROPOSE, CHOOSE, CONFIRM = STAGES = ("propose", "choose", "confirm")
"""The stages of a search's episodes, one for each set of instances. They are in none of a run's ordinary means."""


class Proposal(BaseModel):
    """One answer of the reflecting model."""

    seat: str
    text: str
    fate: Fate


class Sizes(BaseModel):
    """How many instances a search for texts plays."""

    proposing: int
    batch: int
    """Each step reads so many of those that propose."""
    choosing: int


class TextSearch(BaseModel):
    """What the search for better instructions did. Only `gain` comes from instances that played no part in it."""

    reflector: str
    outcome: SearchOutcome = "too-small"
    sizes: Sizes | None = None
    proposals: list[Proposal] = []
    chosen: dict[str, str] = {}
    """The texts that `gain` is about, by seat: those that were confirmed, or else the first that was tested."""
    gain: Amount = Amount()
    left_out: dict[str, str] = {}
    """The texts that were found together with the confirmed ones, and were not shown to add to them."""
    limit: Limit | None = None


class Improvement(BaseModel):
    env: str
    outcome: SearchOutcome = "too-small"
    prompts: dict[str, str] = {}
    """The confirmed text to add to a seat's instructions, for the seats that change."""
    seating: dict[str, str] = {}
    """The confirmed model of a seat, or `muted`, for the seats that change."""
    gain: Amount = Amount()
    """What the confirmed change adds to the score, on the instances that confirm."""
    saving: Amount = Amount()
    """The share of the cost that the confirmed seating saves."""
    fixes: str | None = None
    """A `fixes:` block that plays the confirmed change again."""
    team: Team
    variant: str
    available: int | None = None
    """How many instances the three sets were cut from, if they come from a file."""
    text_search: TextSearch | None = None
    seating_search: Savings | None = None
    text_attempts: list[Attempt] = []
    """Every change of texts that the folder has tested afresh, whichever command did."""
    limit: Limit | None = None
    """What ended it before its answer was whole."""
    max_calls: int = 0
    """The largest limit that it has been given."""
    episodes: int = 0
    calls: int = 0
    cost: float | None = 0.0
