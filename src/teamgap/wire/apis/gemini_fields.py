"""Reads the fields of a Gemini request, each of which may be spelt in two ways."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pydantic.alias_generators import to_snake

from teamgap.core.events import Tool, ToolCall
from teamgap.wire.billing.surcharges import TOKENS_AN_IMAGE
from teamgap.wire.encoding import encode
from teamgap.wire.fields import count_in, first_at, found_at, listed, objects_in, string, without
from teamgap.wire.format import BRIEF_EFFORTS
from teamgap.wire.replies import tool_call
from teamgap.wire.request import Body, Item

# A file or a cache that is given by name may fill the whole window.
WINDOW = 2**20


def spellings(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*names, *map(to_snake, names)]))


def field_at(value: Any, path: str) -> Any:
    """Follow a dotted path, in either spelling of each step."""
    for name in path.split("."):
        value = first_at(value, *spellings(name))
    return value


def with_field(fields: Body, name: str, value: Any) -> Body:
    return without(fields, *spellings(name)) | {name: value}


def _many(value: Any, name: str) -> list[Body]:
    """The API takes one object in place of a list of them."""
    return [value] if isinstance(value, dict) else listed(value or [], name)


def contents_of(body: Body) -> list[Body]:
    return _many(body["contents"], "contents")


def parts_of(content: Any) -> list[Body]:
    return _many(content.get("parts"), "parts") if content else []


def from_user(text: str) -> Body:
    return {"role": "user", "parts": [{"text": text}]}


def text_of(parts: list[Body], between: str) -> str:
    return between.join(part["text"] for part in parts if part.get("text") and not part.get("thought"))


def tool_calls_in(parts: list[Body]) -> tuple[ToolCall, ...]:
    calls = filter(None, (field_at(part, "functionCall") for part in parts))
    return tuple(tool_call(call.get("name"), call.get("args"), call.get("id")) for call in calls)


def turns_in(contents: list[Body]) -> Iterator[Body]:
    """Google's SDK keeps each event of a streamed reply as a turn of its own. They are one reply."""
    for is_model, run in groupby(contents, lambda content: content.get("role") == "model"):
        if is_model:
            yield {"role": "model", "parts": [part for content in run for part in parts_of(content)]}
        else:
            yield from run


def items_in(contents: Iterable[Body]) -> Iterator[Item]:
    """Calls need have no id. Then a tool's results answer its calls in order, and each pair is given one."""
    called, answered = Counter[str](), Counter[str]()
    for content in contents:
        parts = parts_of(content)
        if content.get("role") == "model":
            calls = []
            for call in tool_calls_in(parts):
                called[call.name] += 1
                calls.append(ToolCall(call.name, call.arguments, call.id or f"{call.name}-{called[call.name]}"))
            yield Item("assistant", text_of(parts, ""), tool_calls=tuple(calls))
            continue
        results = list(filter(None, (field_at(part, "functionResponse") for part in parts)))
        for result in results:
            name = string(result.get("name"))
            answered[name] += 1
            call_id = string(result.get("id")) or f"{name}-{answered[name]}"
            yield Item("tool", _result_text(result.get("response")), tool=name, call_id=call_id)
        if not results or len(results) < len(parts):
            yield Item("user", text_of(parts, "\n"))


def _result_text(response: Any) -> str:
    """A result must be an object, so SDKs wrap a text in one."""
    if isinstance(response, dict) and response.keys() in ({"result"}, {"output"}, {"content"}, {"return_value"}):
        (response,) = response.values()
    return response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)


def functions_of(body: Body) -> list[Body]:
    return [each for tool in _many(body.get("tools"), "tools") for each in field_at(tool, "functionDeclarations") or []]


def hosted_tools_of(body: Body) -> list[str]:
    names = (to_snake(name) for tool in _many(body.get("tools"), "tools") for name in tool)
    return [name for name in names if name != "function_declarations"]


def tools_of(body: Body) -> Iterator[Tool]:
    for spec in functions_of(body):
        schema = field_at(spec, "parametersJsonSchema") or _as_json_schema(spec.get("parameters") or {})
        yield Tool(string(spec.get("name")), string(spec.get("description")), schema)
    yield from (Tool(name, "", {}) for name in hosted_tools_of(body))


def demanded_schema(config: Any) -> Body | None:
    if field_at(config, "responseMimeType") != "application/json":
        return None
    return dict(field_at(config, "responseJsonSchema") or _as_json_schema(field_at(config, "responseSchema") or {}))


def demanded_options(config: Any) -> tuple[str, ...]:
    if field_at(config, "responseMimeType") != "text/x.enum":
        return ()
    return tuple(map(str, field_at(config, "responseSchema.enum") or field_at(config, "responseJsonSchema.enum") or ()))


def _as_json_schema(schema: Body) -> Body:
    """Google's own form of a schema has its types in capitals, and `nullable` for null."""
    converted = without(schema, "nullable", "any_of")
    if "type" in schema:
        kind = string(schema["type"]).lower()
        converted["type"] = [kind, "null"] if schema.get("nullable") else kind
    if "items" in schema:
        converted["items"] = _as_json_schema(schema["items"])
    if "properties" in schema:
        converted["properties"] = {name: _as_json_schema(each) for name, each in schema["properties"].items()}
    if options := field_at(schema, "anyOf"):
        converted["anyOf"] = list(map(_as_json_schema, options))
    return converted


def thinks_at_length(config: Any) -> bool:
    """Unless a request says otherwise, the models do."""
    level = field_at(config, "thinkingLevel")
    if level is not None:
        return string(level).lower() not in BRIEF_EFFORTS
    return bool(field_at(config, "thinkingBudget") != 0)


def tokens_beside_text(part: Body) -> int:
    if field_at(part, "fileData"):
        return WINDOW
    if file := field_at(part, "inlineData"):
        is_image = string(field_at(file, "mimeType")).startswith("image")
        return TOKENS_AN_IMAGE if is_image else min(WINDOW, TOKENS_AN_IMAGE + len(encode(file)))
    is_plain = not part.get("thought") and part.keys() <= set(spellings("text", "functionCall", "functionResponse"))
    return 0 if is_plain else len(encode(part))


def tokens_of_modality(usage: Any, field: str, modality: str) -> int:
    details = objects_in(found_at(usage, field))
    return sum(count_in(each.get("tokenCount")) or 0 for each in details if each.get("modality") == modality)
