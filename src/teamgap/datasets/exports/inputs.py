"""Turns what another tool keeps as an example's input into a task's."""

from typing import Any

from teamgap.datasets.chats import messages_in, turns_as_task, user_turns


def task_input(given: Any) -> dict[str, Any]:
    """Return `input` and any `turns`. An object with one key stands for its value, and a chat for the user's part."""
    value = only_value(given)
    if turns := user_turns(messages_in(value)):
        return turns_as_task(turns)
    return {"input": value}


def only_value(given: Any) -> Any:
    """Return the value of an object's only key, None for an empty object, and anything else as it is."""
    return next(iter(given.values()), None) if isinstance(given, dict) and len(given) <= 1 else given
