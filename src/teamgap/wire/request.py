"""A request in no provider's form."""

from dataclasses import dataclass
from typing import Any, Literal

from teamgap.core.events import Tool, ToolCall
from teamgap.core.rules.chat import Message, reply_message

Body = dict[str, Any]
"""A request as the program sent it. No function changes one in place."""


@dataclass(frozen=True, slots=True)
class Item:
    """One piece of a request's history."""

    role: Literal["user", "assistant", "tool"]
    text: str
    tool: str = ""
    """For a tool's result, the tool's name, where the request tells it."""
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """For a tool's result, the id of the call that it answers."""

    def message(self) -> Message:
        if self.role == "assistant":
            return reply_message(self.text, self.tool_calls)
        if self.role == "tool":
            return {"role": "tool", "content": self.text, "tool_call_id": self.call_id, "name": self.tool}
        return {"role": "user", "content": self.text}


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    system: str
    """The instructions that open it."""
    items: tuple[Item, ...]
    tools: tuple[Tool, ...] = ()
    stream: bool = False
    max_tokens: int | None = None
    """The most output that it can be billed for, over all the choices that it asks for."""
    follows: str | None = None
    """The id of an earlier response, whose history the provider holds."""
    conversation: str = ""
    """The id of a conversation that the provider holds, and adds this turn to."""
    references: tuple[str, ...] = ()
    """The ids that stand in its history for items which the provider holds."""
    held_system: str = ""
    """The part of `system` that the provider holds with the history."""
    schema: Body | None = None
    """The JSON Schema that the reply's text must follow. It is empty if any JSON object will do."""
    one_of: tuple[str, ...] = ()
    """The texts of which the reply must be one, with no quotes around it."""
    must_call: tuple[str, ...] = ()
    """The tools of which the reply must call one, if it may not be text."""
    choices: int = 1
    thinks_at_length: bool = False
    """It asks for more than brief reasoning, which counts towards a cap."""

    def messages(self) -> list[Message]:
        """Return its instructions and its history as a chat."""
        opening: list[Message] = [{"role": "system", "content": self.system}] if self.system else []
        return [*opening, *(item.message() for item in self.items)]
