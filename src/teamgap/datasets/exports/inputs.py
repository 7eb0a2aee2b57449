"""Turns what another tool keeps as an example's input into a task's."""

from collections.abc import Sequence
from typing import Any

from teamgap.datasets.chats import messages_in, turns_as_task, user_turns


def task_inputs(inputs: Sequence[Any]) -> list[dict[str, Any]]:
    """Return each task's `input` and any `turns`. A chat stands for the user's part of it.

    An object with one key stands for its value, unless another has more keys: a program expects one form.
    """
    if not any(isinstance(given, dict) and len(given) > 1 and not messages_in(given) for given in inputs):
        inputs = [only_value(given) for given in inputs]
    return [turns_as_task(turns) if (turns := user_turns(messages_in(given))) else {"input": given} for given in inputs]


def only_value(given: Any) -> Any:
    """Return the value of an object's only key, None for an empty object, and anything else as it is."""
    return next(iter(given.values()), None) if isinstance(given, dict) and len(given) <= 1 else given
