"""What a request may be billed for beside its text and its reply.

`surcharges_in` reads OpenAI's and Anthropic's fields, which gateways take in each other's formats.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from teamgap.wire.fields import count_in, found_at, objects_in

SEARCH_MODEL = re.compile(r"gpt-.*-search-(?:preview|api)")
"""These search on every call, for a fee that neither the reply nor the price list gives."""
_USES_WITH_NO_LIMIT = 50
# By how a tool's type begins, the fee for each use of it. The provider runs all of these itself.
_HOSTED_TOOLS = {
    "web_search": "web_searches",
    "file_search": "file_searches",
    "code_interpreter": "unlisted_fees",
    "image_generation": "unlisted_fees",
    "web_fetch": "",
    "code_execution": "",
    "tool_search": "",
    "mcp": "",
    "advisor": "",
}
# gpt-4o-mini bills the most for one image: 2,833 tokens, and 5,667 for each of up to 8 tiles.
TOKENS_AN_IMAGE = 50_000
_IMAGES = ("image", "image_url", "input_image", "computer_screenshot")
_FILES = ("file", "input_file", "document")
# A second of audio is 10 tokens, and over 1,000 characters even at the lowest bit rate.
_CHARACTERS_AN_AUDIO_TOKEN = 100
_REASONING = ("thinking", "redacted_thinking", "reasoning")
_SCHEMAS = ("response_format", "text", "output_config", "output_format", "prediction")


@dataclass(frozen=True)
class HostedTool:
    """A tool that the provider runs itself."""

    name: str
    fee: str
    """The count under which each use is billed, if it is."""
    uses: int = _USES_WITH_NO_LIMIT
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Surcharges:
    input_tokens: int = 0
    """A bound for its images, files, reasoning and schemas."""
    tools: Sequence[HostedTool] = ()
    dearer_kinds: Sequence[tuple[str, ...]] = ()
    """Each set of dearer kinds that all of its tokens may be of."""
    tier: str = ""
    may_compact: bool = False
    """The provider may have the history summed up first."""
    fallbacks: Sequence[str] = ()
    """The models that may answer after its own."""


def surcharges_in(body: Mapping[str, Any]) -> Surcharges:
    edits = objects_in(found_at(body, "context_management.edits") or body.get("context_management"))
    schemas = sum(len(orjson.dumps(body[name])) for name in _SCHEMAS if name in body)
    return Surcharges(
        input_tokens=schemas + _in_parts(body.get("messages") or body.get("input")),
        tools=_hosted_tools(body),
        dearer_kinds=_dearer_kinds(body),
        tier=str(body.get("speed") or body.get("service_tier") or ""),
        may_compact=any(str(edit.get("type")).startswith("compact") for edit in edits),
        fallbacks=[str(each.get("model") or "") for each in objects_in(body.get("fallbacks"))],
    )


def _hosted_tools(request: Mapping[str, Any]) -> list[HostedTool]:
    offered = objects_in(request.get("tools"))
    offered += [{"type": "mcp"} for _ in objects_in(request.get("mcp_servers"))[:1]]
    if "web_search_options" in request:
        offered.append({"type": "web_search", "max_uses": 1})
    tools = []
    if SEARCH_MODEL.search(str(request.get("model"))):
        tools.append(HostedTool("search", "unlisted_fees", 1))
    for tool in offered:
        kind = str(tool.get("type"))
        if name := next((name for name in _HOSTED_TOOLS if kind.startswith(name)), None):
            uses = count_in(tool.get("max_uses")) or count_in(request.get("max_tool_calls")) or _USES_WITH_NO_LIMIT
            tools.append(HostedTool(name, _HOSTED_TOOLS[name], uses, tool))
    return tools


def _dearer_kinds(request: Mapping[str, Any]) -> list[tuple[str, ...]]:
    sent = json.dumps(request)
    writes = ("cache_write", "cache_write_1h") if '"ttl": "1h"' in sent else ("cache_write",)
    kinds: list[tuple[str, ...]] = [writes]
    hears = ("input_audio",) if '"input_audio": {' in sent or '"audio": {"id"' in sent else ()
    speaks = ("output_audio",) if '"audio"' in json.dumps(request.get("modalities")) else ()
    if hears or speaks:
        kinds.append(hears + speaks)
    return kinds


def _in_parts(value: Any) -> int:
    """A file that is given by its id has no sure bound."""
    if isinstance(value, list):
        return sum(map(_in_parts, value))
    if not isinstance(value, dict):
        return 0
    kind = value.get("type")
    if kind in _IMAGES:
        return TOKENS_AN_IMAGE
    if kind in _FILES:
        return TOKENS_AN_IMAGE + len(orjson.dumps(value))
    if kind == "input_audio":
        return len(orjson.dumps(value)) // _CHARACTERS_AN_AUDIO_TOKEN
    if kind in _REASONING:
        return len(orjson.dumps(value))
    return _in_parts(value.get("content") or value.get("output"))
