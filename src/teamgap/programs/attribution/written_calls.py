"""Reads the tool calls that stand in a message's text: in the ReAct style, in a code agent's code, or as a list."""

import ast
import json
import re

from teamgap.core.events import ToolCall

_ACTION = re.compile(r"^Action: *(.+)\n+Action Input: *(.*)", re.M)
# The closing mark is often a stop sequence, and so missing from the reply.
_CODE = re.compile(r"<code>(.*?)(?:</code>|\Z)|```(?:py|python|tool_code)\n(.*?)(?:```|\Z)", re.S)
_DEFINED = re.compile(r"^\s*def (\w+)\(", re.M)
_CALLED = re.compile(r"(?<![\w.])(\w+)\(")
# smolagents retells each step so.
_RETOLD = "Calling tools:\n"
_INTERPRETER = "python_interpreter"
_OBSERVATION = re.compile(r"^Observation:\s*", re.M)
_FRAME = re.compile(r"^Execution logs:\n|Last output from code snippet:\n(?:None$)?", re.M)


def written_calls(text: str, system: str) -> tuple[ToolCall, ...]:
    """A code agent's tools are the functions that its instructions declare. Their `arguments` are the whole code."""
    if "Action Input:" in text:
        return tuple(ToolCall(name.strip(), arguments) for name, arguments in _ACTION.findall(text))
    said, _, retold = text.partition(_RETOLD)
    if calls := _retold_calls(retold):
        return calls
    if "def " not in system:
        return ()
    code = _code_in(said)
    tools = set(_DEFINED.findall(system)) - set(_DEFINED.findall(code))
    return tuple(ToolCall(name, code) for name in dict.fromkeys(_CALLED.findall(code)) if name in tools)


def observation_in(text: str) -> str | None:
    """Return the result that a text gives for such a call."""
    seen = _OBSERVATION.search(text)
    return _FRAME.sub("", text[seen.end() :]).strip() if seen else None


def _code_in(text: str) -> str:
    return "\n".join((tagged or fenced).strip() for tagged, fenced in _CODE.findall(text))


def _retold_calls(listed: str) -> tuple[ToolCall, ...]:
    if not listed:
        return ()
    try:
        calls = [
            ToolCall(each["function"]["name"], json.dumps(each["function"]["arguments"]), each["id"])
            for each in ast.literal_eval(listed.partition("\n")[0])
        ]
    except (ValueError, SyntaxError, LookupError, TypeError, RecursionError):
        return ()
    return tuple(call for call in calls if call.name != _INTERPRETER)
