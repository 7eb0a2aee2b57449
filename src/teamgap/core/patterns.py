"""The ways in which a losing reply differs from a winning one."""

from typing import Literal

Pattern = Literal["wrong-choice", "stops-early", "repeats", "leaves-out", "changes-answer", "bad-format", "other"]
Source = Literal["tool", "request"]
"""Where an agent had something from: a tool's result, or the rest of what it was sent."""

HABITS = {
    "wrong-choice": "It picks the wrong tool, agent or option",
    "stops-early": "It stops before the work is done",
    "repeats": "It goes back over what is already done",
    "leaves-out": "It leaves out something that it was given",
    "changes-answer": "It changes a value or an answer",
    "bad-format": "It replies in a form that the program cannot use",
}
