"""The ladder of a user's program."""

from teamgap.core.conditions import Condition
from teamgap.core.stored_programs.names import ONE_CALL, SOLO

RUNGS = {
    "solo-full": Condition("your one agent with all the tools", "full", solo=True, settings={"who": SOLO}),
    "solo-split": Condition(
        "one call, with every tool result that the team got", "pooled", solo=True, settings={"who": ONE_CALL}
    ),
    "team-pooled": Condition("the program, each request also carrying the other agents' tool results", "pooled"),
    "team": Condition("the program as it is", "own"),
}
