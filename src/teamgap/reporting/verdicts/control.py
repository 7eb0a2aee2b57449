"""Words whether a team beats one agent that spends as much."""

from collections.abc import Iterator

from teamgap.core.traits import traits_of
from teamgap.core.wording import counted
from teamgap.reporting.verdicts.verdict import points, points_the_other_way
from teamgap.stats.workflows.diagnosis import Control


def control_in_words(control: Control | None) -> Iterator[str]:
    if control is None:
        return
    if control.outcome == "not-countable":
        yield "Answers cannot be counted here, so the team was not set against one agent at the same cost."
        return
    vote = control.vote
    if control.outcome == "not-played" or vote is None:
        yield "Too few calls or scores were left to set the team against one agent at the same cost."
        return
    agent = "one agent" + (traits_of(vote.team).solo_split if vote.rung == "solo-split" else "")
    if control.always_same:
        asked = counted(vote.asked_again, "task")
        yield f"For {agent} more tries are no help: asked again on {asked}, it gave the same answers."
    else:
        cost = "the same cost"
        if round(vote.cost_ratio) != vote.votes:
            cost = f"{vote.votes / vote.cost_ratio:.0%} of the team's cost"
        spends = "answer only once" if vote.votes == 1 else f"answer {vote.votes} times and keep its commonest answer"
        yield f"For {cost}, {agent} can {spends}."
    if vote.rung != "solo-split" and (control.always_same or vote.votes == 1):
        return  # That is the one agent whose score the verdict has already given.
    lead, tasks = control.advantage, counted(control.advantage.instances, "task")
    if control.outcome == "team-better":
        yield f"The team beats that agent by {points(lead)}, on {tasks}."
    elif control.outcome == "vote-better":
        yield f"That agent beats the team by {points_the_other_way(lead)}, on {tasks}."
    else:
        yield f"The team is not shown to beat that agent: it is {points(lead)} ahead, on {tasks}."
