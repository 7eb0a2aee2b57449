"""What a muted seat says: nothing, in the form that its request demands."""

import json
from dataclasses import dataclass
from typing import Any

from teamgap.core.events import Reply
from teamgap.core.fixes.interventions import MUTED
from teamgap.wire.request import Body, Request

_DEEPEST = 12
_MOST_ITEMS = 100


@dataclass(frozen=True)
class MadeUp:
    """A reply that no model wrote."""

    text: str
    """Its words, or the arguments of its call."""
    tool: str = ""
    decides: bool = False
    """Its form has no neutral value, so it had to choose a tool, a number, an option, or yes or no."""


def neutral_reply(request: Request, usual: Reply | None) -> MadeUp:
    """Return the reply to a muted seat's request. `usual` is the seat's last reply in the team's own episode."""
    if request.must_call:
        called = [call.name for call in usual.tool_calls if call.name in request.must_call] if usual else []
        name = (called or request.must_call)[-1]
        schema = next((tool.parameters for tool in request.tools if tool.name == name), {})
        blank = _Blank(schema)
        arguments = json.dumps(blank.of(schema))
        return MadeUp(arguments, name, blank.decides or (len(request.must_call) > 1 and not called))
    if request.one_of:
        return MadeUp(request.one_of[0], decides=len(request.one_of) > 1)
    # A prompt may ask for JSON in words alone, and then only the seat's own reply shows the form.
    example = _json_in(usual)
    if example is None and request.schema is None:
        return MadeUp(MUTED)
    blank = _Blank(request.schema or _schema_like({} if example is None else example))
    text = json.dumps(blank.of(blank.root))
    return MadeUp(text, decides=blank.decides)


def _json_in(reply: Reply | None) -> Any:
    """Return the object or list that a reply is, if it is one."""
    try:
        value = json.loads(reply.text) if reply else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _schema_like(example: Any) -> Body:
    if isinstance(example, dict):
        return {"type": "object", "properties": {name: _schema_like(value) for name, value in example.items()}}
    kinds = {str: "string", list: "array", bool: "boolean", int: "integer", float: "number", type(None): "null"}
    return {"type": kinds[type(example)]}


@dataclass
class _Blank:
    """Fills in a JSON Schema with the values that say least."""

    root: Body
    decides: bool = False

    def of(self, schema: Any, depth: int = 0) -> Any:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return None
        if "const" in schema:
            return schema["const"]
        if inner := self._stands_for(schema):
            return self.of(inner, depth + 1)
        if options := schema.get("enum"):
            if None in options:
                return None
            self.decides |= len(options) > 1
            return options[0]
        return self._of_type(schema, depth)

    def _stands_for(self, schema: Body) -> Any:
        """Return the schema that this one refers to, or the emptiest of those that it allows."""
        if isinstance(reference := schema.get("$ref"), str):
            found: Any = self.root
            for name in reference.split("/")[1:]:
                found = found.get(name) if isinstance(found, dict) else None
            return found
        allowed = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []
        if {"type": "null"} in allowed:
            return {"type": "null"}
        self.decides |= len(allowed) > 1
        return allowed[0] if allowed else None

    def _of_type(self, schema: Body, depth: int) -> Any:
        kind = schema.get("type", "object")
        if isinstance(kind, list):
            kind = "null" if "null" in kind else kind[0]
        if kind == "string":
            return MUTED[: schema.get("maxLength")].ljust(schema.get("minLength", 0))
        if kind == "object":
            return {name: self.of(inner, depth + 1) for name, inner in schema.get("properties", {}).items()}
        if kind == "array":
            return [self.of(schema.get("items"), depth + 1) for _ in range(min(schema.get("minItems", 0), _MOST_ITEMS))]
        if kind == "null":
            return None
        self.decides = True
        return False if kind == "boolean" else schema.get("minimum", 0)
