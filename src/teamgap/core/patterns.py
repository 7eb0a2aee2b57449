"""The ways in which a losing reply differs from a winning one."""

from typing import Literal

Pattern = Literal["wrong-choice", "stops-early", "repeats", "leaves-out", "changes-answer", "bad-format", "other"]
Source = Literal["tool", "request"]
"""Where an agent had something from: a tool's result, or the rest of what it was sent."""
