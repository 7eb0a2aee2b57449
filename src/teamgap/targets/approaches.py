"""How a team is diagnosed, for code that has only a stored plan."""

from teamgap.core.traits import PROGRAM
from teamgap.stats.cells import Team
from teamgap.targets.game import GameTarget
from teamgap.targets.program import ProgramTarget
from teamgap.targets.target import Approach


def approach_of(team: Team) -> Approach:
    return ProgramTarget.approach if team == (PROGRAM,) else GameTarget.approach
