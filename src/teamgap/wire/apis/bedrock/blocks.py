"""The content blocks of Converse's messages, whole or in a stream's pieces."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from teamgap.core.events import ToolCall
from teamgap.wire.billing.surcharges import TOKENS_AN_IMAGE
from teamgap.wire.encoding import encode
from teamgap.wire.fields import found_at, listed, objects_in, string, without
from teamgap.wire.replies import ended_early, failure, tool_call
from teamgap.wire.request import Body, Item

# An exception inside a stream comes with no status. These are the ones that it has outside.
_STATUSES = {"throttlingException": 429, "validationException": 400}
_FILES = ("document", "video", "audio")
# A file in S3 may fill the whole window.
_WINDOW = 2**20


def text_in(blocks: list[Body], between: str) -> str:
    return between.join(filter(None, map(_text_of, blocks)))


def _text_of(block: Body) -> str:
    if "json" in block:
        return json.dumps(block["json"], ensure_ascii=False)
    if cited := found_at(block, "citationsContent.content") or found_at(block, "searchResult.content"):
        return text_in(cited, "")
    return string(block.get("text") or found_at(block, "guardContent.text.text"))


def tool_calls_in(blocks: list[Body]) -> tuple[ToolCall, ...]:
    """Return the calls that the program is to make. Bedrock makes those to its own tools."""
    uses = [use for block in blocks if (use := block.get("toolUse")) and use.get("type") != "server_tool_use"]
    return tuple(tool_call(use.get("name"), use.get("input"), use.get("toolUseId")) for use in uses)


def items_in(messages: list[Body]) -> Iterator[Item]:
    names: dict[str, str] = {}
    for message in messages:
        blocks = [block for block in listed(message["content"], "content") if "cachePoint" not in block]
        if message["role"] == "assistant":
            calls = tool_calls_in(blocks)
            names.update((call.id, call.name) for call in calls)
            yield Item("assistant", text_in(blocks, ""), tool_calls=calls)
            continue
        results = [block["toolResult"] for block in blocks if "toolResult" in block]
        for result in results:
            call_id = string(result.get("toolUseId"))
            yield Item("tool", text_in(result["content"], "\n"), tool=names.get(call_id, ""), call_id=call_id)
        if not results or len(results) < len(blocks):
            yield Item("user", text_in(blocks, "\n"))


def tokens_beside_text(blocks: Any) -> int:
    """Return a bound for the images, files and reasoning among some blocks."""
    tokens = 0
    for block in objects_in(blocks):
        tokens += tokens_beside_text(found_at(block, "toolResult.content"))
        if "image" in block:
            tokens += TOKENS_AN_IMAGE
        elif any(found_at(block, f"{kind}.source.s3Location") for kind in _FILES):
            tokens += _WINDOW
        elif block.keys() & _FILES:
            tokens += min(_WINDOW, TOKENS_AN_IMAGE + len(encode(block)))
        elif "reasoningContent" in block:
            tokens += len(encode(block))
    return tokens


def gathered(events: Iterable[Body]) -> Body:
    """Return the response that Converse would have given in place of a stream."""
    body: Body = {}
    texts: list[Body] = []
    thoughts: list[str] = []
    uses: dict[int, Body] = {}
    arguments: dict[int, list[str]] = defaultdict(list)
    for event in events:
        kind, index = event["type"], event.get("contentBlockIndex", 0)
        if kind.endswith("Exception"):
            raise failure(event | {"code": _STATUSES.get(kind)})
        if kind in ("messageStop", "metadata"):
            body |= without(event, "type")
        elif use := found_at(event, "start.toolUse"):
            uses[index] = use
        elif delta := event.get("delta"):
            texts.append({"text": delta.get("text")})
            thoughts.append(string(found_at(delta, "reasoningContent.text")))
            arguments[index].append(string(found_at(delta, "toolUse.input")))
    if "stopReason" not in body:
        raise ended_early()
    # The arguments stay text, since they may be cut off or malformed.
    calls = [{"toolUse": use | {"input": "".join(arguments[index]) or None}} for index, use in uses.items()]
    reasoning = {"reasoningContent": {"reasoningText": {"text": "".join(thoughts)}}}
    return body | {"output": {"message": {"content": [reasoning, *texts, *calls]}}}
