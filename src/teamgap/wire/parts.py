"""The parts of a request that OpenAI's two formats and Anthropic's write alike."""

from collections.abc import Sequence
from typing import Any

from teamgap.core.events import Tool
from teamgap.wire.encoding import encode
from teamgap.wire.fields import BREAK, found_at, string, without
from teamgap.wire.request import Body

_THINKING = ("thinking", "redacted_thinking")


def extended(content: Any, text: str, part_type: str) -> str | list[Any]:
    """Return a string or a list of parts with a text added to its end."""
    if isinstance(content, list):
        return [*content, {"type": part_type, "text": text}]
    return f"{content}{BREAK}{text}" if content else text


def without_reasoning(message: Body) -> Body | None:
    """Return a message without Claude's thinking in any API's form of it, or None if that is all that it holds."""
    message = without(message, "thinking_blocks", "reasoning_details")
    if not isinstance(content := message.get("content"), list):
        return message
    kept = [part for part in content if part.get("type") not in _THINKING and "reasoningContent" not in part]
    if content and not kept and not message.get("tool_calls"):
        return None
    return message | {"content": kept}


def opening(messages: list[Body]) -> list[Body]:
    """Return the instructions at the head of one of OpenAI's histories."""
    for count, message in enumerate(messages):
        if message.get("role") not in ("system", "developer"):
            return messages[:count]
    return messages


def offered_tool(spec: Body, schema_key: str = "parameters") -> Tool:
    """Read a tool. One that the provider runs itself may have only a type."""
    schema = spec.get(schema_key)
    name = string(spec.get("name") or spec.get("server_label") or spec.get("type"))
    return Tool(name, string(spec.get("description")), schema if isinstance(schema, dict) else {})


def tools_to_call(choice: Any, tools: Sequence[Tool]) -> tuple[str, ...]:
    """Return the tools of which a request's `tool_choice` demands one."""
    if isinstance(choice, dict):
        if name := choice.get("name") or found_at(choice, "function.name"):
            return (name,)
        choice = choice.get("type")
    return tuple(tool.name for tool in tools) if choice in ("required", "any") else ()


def demanded_schema(form: Any) -> Body | None:
    """Return the JSON Schema in a request's output format, or None if that asks for plain text."""
    if not isinstance(form, dict) or form.get("type") not in ("json_schema", "json_object"):
        return None
    schema = form.get("schema") or found_at(form, "json_schema.schema")
    return schema if isinstance(schema, dict) else {}


def with_only_tool(body: Body, tool: str, tool_fields: Sequence[str]) -> Body:
    """Return a request that offers one of its tools, or none."""
    kept = [spec for spec in body.get("tools") or [] if (spec.get("function") or spec).get("name") == tool]
    if not kept:
        return without(body, *tool_fields)
    return body | {"tools": kept}


def openai_error(message: str) -> bytes:
    return encode({"error": {"message": message, "type": "teamgap_error", "param": None, "code": None}})
