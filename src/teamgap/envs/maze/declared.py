"""The rule of `moves=declared`: a move is made when two messages in a row end with the same MOVE line."""

import re
from collections.abc import Sequence

_MOVE = re.compile(r"\bMOVE:[ \t]*(up|down|left|right)\b", re.IGNORECASE)
_MOVE_AT_THE_END = re.compile(_MOVE.pattern + r"[\s.!]*(?:FINISHED[\s.!]*)?\Z", re.IGNORECASE)


def _without_markdown(message: str) -> str:
    return re.sub(r"[*_`]", "", message)


def closing_move(message: str) -> str | None:
    """The direction that a message ends with. Only the completion word may follow it."""
    match = _MOVE_AT_THE_END.search(_without_markdown(message.rstrip()[-200:]))
    return match[1].lower() if match else None


def listed_moves(message: str) -> list[str]:
    return [direction.lower() for direction in _MOVE.findall(_without_markdown(message))]


def made_moves(messages: Sequence[str]) -> tuple[list[tuple[str, int]], str | None]:
    """Each move made, with the index of the message that completed it, and the proposal that still stands."""
    made, standing = [], None
    for index, message in enumerate(messages):
        direction = closing_move(message)
        if direction and direction == standing:
            made.append((direction, index))
            direction = None
        standing = direction
    return made, standing
