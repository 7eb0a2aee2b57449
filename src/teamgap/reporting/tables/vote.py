"""The table of the control `solo-vote`."""

from collections.abc import Sequence

from teamgap.core.panels import Rows
from teamgap.core.wording import Figure, whole
from teamgap.reporting.wording import CONTRAST_COLUMNS, Names, difference_values
from teamgap.stats.cells import Cells, contrast, joint_differences
from teamgap.stats.shape import Shape
from teamgap.stats.vote import MOST_VOTES, SOLO_VOTE, Vote


def vote_table(cells: Cells, votes: Sequence[Vote], shape: Shape, names: Names) -> Rows:
    contrasts = {}
    for place, vote in enumerate(votes):
        together, voted = cells.get(shape.gap.below, vote.team), cells.get(SOLO_VOTE, vote.team)
        if together and voted:
            contrasts[place] = contrast(together, voted)
    rows = []
    for place, difference in joint_differences(contrasts).items():
        vote = votes[place]
        cost = Figure(f"{vote.cost_ratio:,.1f} solo games, in {vote.measure}", value=vote.cost_ratio)
        rows.append(
            [names(vote.team), names.agent(vote.voter), cost, whole(vote.votes), *difference_values(difference)]
        )
    note = (
        "The team's score minus that of the top rung's commonest answer, paired by task. "
        f"It votes as often as the team's cost allows, up to {MOST_VOTES} times."
    )
    return Rows("The team minus solo-vote", ["team", "voter", "team's cost", "votes", *CONTRAST_COLUMNS], rows, note)
