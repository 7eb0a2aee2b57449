"""Reads what one span was given."""

import re
from dataclasses import dataclass, field
from typing import Any

from teamgap.datasets.chats import messages_in, own_words, user_turns
from teamgap.datasets.data import decoded, fields_of, items_of

_CHAT_KEYS = ("messages", "contents", "input")
# Where a function takes the user's words, the surest name first.
_REQUEST_KEYS = (
    *("messages", "contents", "newmessage", "usermessage", "userinput", "userprompt", "userquery", "usermsg"),
    *("question", "query", "input", "task", "message", "prompt", "request", "text", "content", "inputs", "kwargs"),
)
_NOT_THE_USERS = re.compile(r"(?:^|_)(?:ids?|system|instructions?|model)(?:_|$)|[a-z]Ids?$|^system[A-Z]")
_CUT_JSON = re.compile(r'\A\s*[\[{][\s\[{]*"\w+"\s*:|"role"\s*:\s*"system"')
_PRINTED_OBJECT = re.compile(r"\s*(?:[\[{(]+'\w+'[:,]|\[?[A-Z]\w+\(\w+=|<[\w.]+ object at )")


@dataclass(frozen=True, slots=True)
class Input:
    turns: list[str] = field(default_factory=list)
    arguments: dict[str, str] = field(default_factory=dict)
    """Texts under names that do not say which of them the user wrote."""
    is_cut: bool = False


def model_input(recorded: Any) -> Input:
    """Read a model's request. A prompt with no roles may hold the system's words, so it gives no turns."""
    value = decoded(recorded)
    fields = fields_of(value)
    chat = messages_in([value, *(fields.get(key) for key in _CHAT_KEYS)])
    if "model" in fields and isinstance(fields.get("input"), str):  # OpenAI's Responses
        return Input(_request_turns(fields["input"]))
    return Input(user_turns(chat), is_cut=_is_cut(value))


def step_input(recorded: Any) -> Input:
    """Read what an agent or a function was called with."""
    value = decoded(recorded)
    if turns := _request_turns(value):
        return Input(turns)
    return Input(arguments=_arguments(value), is_cut=_is_cut(value))


def _request_turns(value: Any) -> list[str]:
    if isinstance(value, str):
        words = "" if _is_cut(value) or _PRINTED_OBJECT.match(value) else own_words(value)
        return [words] if words else []
    if chat := messages_in(value):
        return user_turns(chat)
    if not (fields := fields_of(value)):
        return []
    earlier = user_turns(messages_in(fields.get("chathistory") or fields.get("history")))
    positional = [item for item in items_of(fields.get("args")) if not isinstance(item, str)]
    for inner in [*(fields.get(key) for key in _REQUEST_KEYS), *positional]:
        if turns := _request_turns(inner):
            # Some programs add the new message to the history before the call.
            return earlier if earlier[-len(turns) :] == turns else earlier + turns
    return []


def _arguments(value: Any) -> dict[str, str]:
    if not isinstance(value, dict) or messages_in(value):
        return {}
    named = {f"args.{place}": item for place, item in enumerate(items_of(value.get("args")))} | value
    texts = {
        name: words
        for name, item in named.items()
        if isinstance(item, str) and not _NOT_THE_USERS.search(name) and (words := "".join(_request_turns(item)))
    }
    return texts | _arguments(value.get("kwargs")) | _arguments(value.get("inputs"))


def _is_cut(value: Any) -> bool:
    return isinstance(value, str) and isinstance(decoded(value), str) and bool(_CUT_JSON.search(value))
