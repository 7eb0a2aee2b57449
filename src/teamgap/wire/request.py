"""A request in no provider's form."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from teamgap.core.events import Reply, Tool, ToolCall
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
    speaker: str = field(default="", compare=False)
    """For another agent's message, that agent's name, where the request tells it."""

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


class HeldHistories:
    """The histories that a provider holds, so that a request need only name the response which it follows."""

    def __init__(self) -> None:
        self._histories: dict[str, tuple[Item, ...]] = {}

    def add(self, response_id: str, whole: Request, reply: Reply) -> None:
        if response_id:
            self._histories[response_id] = (*whole.items, Item("assistant", reply.text, tool_calls=reply.tool_calls))

    def whole(self, request: Request) -> Request:
        """Return a request with the history that it follows."""
        history = self._histories.get(request.follows or "", ())
        if not history:
            return request
        names = {call.id: call.name for item in history for call in item.tool_calls}
        items = (replace(item, tool=item.tool or names.get(item.call_id, "")) for item in request.items)
        return replace(request, items=(*history, *items))
