"""Finds the user's own words in a chat, as any provider or framework writes it down."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from teamgap.datasets.data import decoded, fields_of, items_of

_USER = ("user", "human")
_ROLES = (*_USER, "assistant", "ai", "model", "system", "developer", "tool", "function")
_TEXT_PARTS = ("text", "input_text")
_TOOL_PARTS = ("tool_result", "tool_call_response", "function_call_output")
_REDACTED = re.compile(r"[_\[<]+(?:redacted|elided)[_\]>]+", re.IGNORECASE)
# What frameworks put around the user's words.
_WRAPPERS = (
    re.compile(r"New task:\n(.*)", re.DOTALL),  # smolagents
    re.compile(r"Current Task: (.*?)\n+This is the expect(?:ed)? criteria.*", re.DOTALL),  # CrewAI
    re.compile(r"(?:<system-reminder>.*</system-reminder>)(.*)", re.DOTALL),  # Claude's agent SDK
)
# How ReAct agents, Google's ADK and Pydantic AI speak in the user's role, later in a chat.
_NOT_THE_USER = ("Observation:", "For context:", "Validation feedback:")


class Message(NamedTuple):
    role: str
    content: Any
    name: Any = None


def messages_in(value: Any) -> list[Message]:
    """Return a chat's messages, or none if the value is neither a chat nor one message."""
    if message := _message(value):
        return [message]
    return [message for item in items_of(value) for message in messages_in(item)]


def user_turns(chat: Sequence[Message]) -> list[str]:
    """Return what the user said before each reply."""
    turns: list[str] = []
    user, is_same_turn = None, False
    for message in chat:
        words = own_words(_text(message.content)) if message.role in _USER else ""
        # In a group chat the other agents have the user's role, under their own names.
        if turns and (message.name != user or words.startswith(_NOT_THE_USER)):
            words = ""
        if words and is_same_turn:
            turns[-1] += f"\n\n{words}"
        elif words:
            turns.append(words)
            user = message.name
        is_same_turn = bool(words)
    return turns


def own_words(text: str) -> str:
    """Return a user's message without a framework's text around it. A redacted one has no words."""
    text = text.strip()
    for wrapper in _WRAPPERS:
        if wrapped := wrapper.fullmatch(text):
            return wrapped[1].strip()
    return "" if _REDACTED.fullmatch(text) else text


def turns_as_task(turns: Sequence[str]) -> dict[str, Any]:
    """Return the keys of the task in which the user says these."""
    return {"input": turns[0], "turns": list(turns)} if len(turns) > 1 else {"input": turns[0]}


def _message(value: Any) -> Message | None:
    if isinstance(value, list):  # LangChain's pairs
        return Message(*value) if len(value) == 2 and value[0] in _ROLES else None
    fields = fields_of(value)
    if "lc" in fields:  # LangChain's serialised classes
        inner, kind = fields_of(fields.get("kwargs")), "".join(map(str, items_of(fields.get("id"))[-1:]))
        return Message(kind.removesuffix("Message").lower(), inner.get("content"), inner.get("name"))
    role = str(fields.get("role") or fields.get("type") or "").lower()
    if role in _ROLES:
        fields = fields_of(fields.get("data")) | fields
    if "parts" in fields:  # Gemini lets the user's role go unsaid.
        return Message(role or "user", fields["parts"], fields.get("name"))
    if (role in _ROLES or "role" in fields) and fields.keys() & {"content", "toolcalls"}:
        return Message(role, fields.get("content"), fields.get("name"))
    return None


def _text(content: Any) -> str:
    if isinstance(content, str):
        parts = items_of(decoded(content))
        # Only a list of parts is opened: other JSON is what the user wrote.
        if not (parts and all(map(_is_part, parts))):
            return content
    else:
        parts = content if isinstance(content, list) else [content]
    if any(map(_is_tool_result, parts)):
        return ""
    return "\n".join(text for part in parts if (text := _part_text(part)))


def _is_part(part: Any) -> bool:
    fields = fields_of(part)
    is_typed = fields.get("type") in (*_TEXT_PARTS, "image", "image_url", "input_image")
    return is_typed or fields.keys() == {"text"} or _is_tool_result(part)


def _is_tool_result(part: Any) -> bool:
    fields = fields_of(part)
    return fields.get("type") in _TOOL_PARTS or bool(fields.get("functionresponse") or fields.get("toolresult"))


def _part_text(part: Any) -> str:
    fields = {"text": part} if isinstance(part, str) else fields_of(part)
    text = fields.get("text") or fields.get("content")
    return text if isinstance(text, str) and fields.get("type", "text") in _TEXT_PARTS else ""
