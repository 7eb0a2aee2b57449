"""Reads the keys that make a task a conversation."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from teamgap.core.text import as_text
from teamgap.programs.expected import UnscorableError

CONVERSATION_KEYS = ("turns", "user", "max_turns")
_NAME_OR_NUMBER = re.compile(r"[\w.@+-]*", re.ASCII)


def conversation_in(values: Mapping[str, Any], max_turns: int) -> dict[str, Any]:
    """Return a task's `input` and its fields for a conversation, or nothing if it is none.

    A file may well have a user's id or a count of turns beside its `input`, and those stay data.
    """
    opening, turns, goal = values["input"], values["turns"], values["user"]
    if opening is not None:
        turns = None if re.fullmatch(r"[\d.]*", str(turns)) else turns
        goal = goal if isinstance(goal, str) and not _NAME_OR_NUMBER.fullmatch(goal) else None
    if turns is None and goal is None:
        return {}
    messages = [] if turns is None else _messages(turns)
    if opening is not None and as_text(opening) not in messages:
        messages.insert(0, as_text(opening))
    if goal is None:
        return {"input": messages[0], "turns": messages}
    most = max_turns if values["max_turns"] is None else _count(values["max_turns"])
    return {"input": [*messages, as_text(goal)][0], "turns": messages, "user": as_text(goal), "max_turns": most}


def _messages(turns: Any) -> list[str]:
    """A table's cell holds the list as JSON. Of a chat with roles, the user's messages count."""
    if isinstance(turns, str):
        with suppress(ValueError, RecursionError):
            turns = json.loads(turns)
    if isinstance(turns, list):
        own = [each for each in turns if not isinstance(each, dict) or each.get("role", "user") == "user"]
        messages = [each.get("content") if isinstance(each, dict) else each for each in own]
        if messages and all(isinstance(each, str | int | float) and str(each).strip() for each in messages):
            return list(map(as_text, messages))
    raise UnscorableError('`turns` must be a list of the user\'s messages, such as ["Hello", "Yes, please"]')


def _count(given: Any) -> int:
    if not (whole := re.fullmatch(r"\s*([1-9]\d{0,5})(?:\.0*)?\s*", str(given))):
        raise UnscorableError(f"`max_turns` must be a whole number of 1 or more, not {as_text(given)[:40]}")
    return int(whole[1])
