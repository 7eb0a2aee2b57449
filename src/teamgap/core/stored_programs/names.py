"""The names in a program's stored episodes that are read without the program."""

from teamgap.core.conditions import Loss
from teamgap.core.results import Result

SCORERS = ("exact", "contains", "number", "judge")
TOOL_RESULTS, CHANGED = "tool_results", "change_applied"
CRASHED, DID_NOT_END = "program-crashed", "program-did-not-end"
NOT_AS_PLANNED, NOT_NEUTRAL = "not-played-as-planned", "mute-not-neutral"

SHORTFALL = Loss("shortfall", None, "team")
"""What stands for the gap where there is no one agent to set the program against."""
SOLO, ONE_CALL = "solo", "one-call"
"""What a plan's change `who` may be, in place of the whole program."""
ASKED_ALONE = "You have no tools and no teammates now. Give your final answer to the task."
"""It closes the question of `solo-split`."""
POOLED_RESULTS = "Your teammates' tool results so far:"
"""It opens the note that gives an agent the results of others."""
SIMULATED_USER = "simulated-user"
"""The seat of the model that plays a task's user. It is no part of the program."""
RECORDED_TOOLS = "tools: recorded"
"""A part of the definition of a system whose tools act only in a task's first play."""
FIRST_PLAY = "first-play"
"""The kind of note which says that a task has had that play."""
NO_RECORDED_RESPONSE = "`tools: recorded` has no response"
"""It opens the problem of an episode that has no score for that reason."""


def finding_of(result: Result, kind: str) -> str:
    """Return the note of an episode's finding of this kind, or "" if it has none."""
    return next((finding.note for finding in result.grade.findings if finding.kind == kind), "")


def failure_of(result: Result) -> str:
    """Return how the program failed to give an answer, or "" if it gave one."""
    return finding_of(result, CRASHED) or finding_of(result, DID_NOT_END)


def lacks_a_response(result: Result) -> bool:
    """Whether a play was ended at a write that could be neither sent nor answered."""
    return result.problem.startswith(NO_RECORDED_RESPONSE)
