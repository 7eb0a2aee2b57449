"""Anthropic's Messages API."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from teamgap.core.events import ToolCall
from teamgap.wire import hosted_results, parts
from teamgap.wire.encoding import DONE, encode, event_data, named_events, parse
from teamgap.wire.fields import (
    BREAK,
    content_text,
    found_at,
    largest_count,
    listed,
    new_id,
    string,
    text_of,
    without,
)
from teamgap.wire.format import Format, Provider, Volatile
from teamgap.wire.replies import Completion, ended_early, failure, joined_thoughts, tool_call
from teamgap.wire.request import Body, Item, Request

ANTHROPIC_CAP = 16_384
"""Anthropic's API demands a cap on the output."""
# Anthropic may drop a plain call that lasts longer than this many seconds.
_LONGEST_PLAIN_CALL = 600
_FOR_TOOLS = ("tools", "tool_choice", "mcp_servers", "container")


class Messages(Format):
    name = "messages"
    title = "the Messages API"
    provider = Provider(
        name="anthropic",
        title="Anthropic",
        variables=("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        home="https://api.anthropic.com",
        hosts=re.compile(r"api\.anthropic\.com"),
        paid_paths=re.compile(r"(?:.+/)?v1/complete"),
        unread_paths=re.compile(r"(?:.+/)?v1/(?:complete|sessions/.+/events)"),
        free_paths=re.compile(r"(?:^|/)(?:files|count_tokens|cancel)(?:/|$)"),
    )
    path = re.compile("(?:.+/)?v1/messages")
    has_common_path = True
    last_events = (b"message_stop",)
    not_settings = ("model", "messages", "system", "tools", "stream", "metadata")
    setting_fields: ClassVar = {
        "temperature": ["temperature"],
        "top_p": ["top_p"],
        "max_tokens": ["max_tokens"],
        "effort": ["output_config.effort"],
        "switch": ["thinking.type"],
    }
    volatile = Volatile(
        histories=("messages", "content", "source"),
        call_ids=("tool_use_id",),
        no_bearing=("metadata", "service_tier"),
        verbatim=("container", "file_id", "signature", "encrypted_content"),
        verbatim_types=("redacted_thinking", "base64"),
        cache_mark="cache_control",
        sealed=re.compile(r'"(?:signature|encrypted_content)":\s*"[^"]|"type":\s*"redacted_thinking"'),
        pieces="delta",
    )

    def _request(self, body: Body) -> Request:
        tools = tuple(parts.offered_tool(tool, "input_schema") for tool in body.get("tools") or [])
        return Request(
            model=string(body.get("model")),
            system=content_text(body.get("system"), between=BREAK),
            items=tuple(_items(listed(body["messages"], "messages"))),
            tools=tools,
            stream=bool(body.get("stream")),
            max_tokens=largest_count(body, "max_tokens"),
            schema=parts.demanded_schema(found_at(body, "output_config.format") or body.get("output_format")),
            must_call=parts.tools_to_call(body.get("tool_choice"), tools),
        )

    def effort_change(self, effort: str, sent: Mapping[str, Any]) -> str | None:
        from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP

        if (tokens := found_at(sent, "thinking.budget_tokens")) is None:
            return super().effort_change(effort, sent)
        if tokens < {str(level): most for level, most in ANTHROPIC_THINKING_BUDGET_MAP.items()}.get(effort, 0):
            return f"was cut to {tokens} thinking tokens, to fit max_tokens"
        if effort == "max":
            return f"was sent as {tokens} thinking tokens, the same as xhigh"
        return f"was sent as {tokens} thinking tokens" if effort == "none" else None

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or body.get("max_tokens") is not None:
            return body
        return body | {"max_tokens": cap}

    def with_instructions(self, body: Body, text: str) -> Body:
        return body | {"system": parts.extended(body.get("system"), text, "text")}

    def with_note(self, body: Body, text: str) -> Body:
        # It joins the user's last message: tool results must open theirs, and a begun reply must stay last.
        messages = list(body["messages"])
        for place in reversed(range(len(messages))):
            message = messages[place]
            if message["role"] == "user":
                messages[place] = message | {"content": [*_blocks(message["content"]), *_blocks(text)]}
                return body | {"messages": messages}
        return body | {"messages": [{"role": "user", "content": text}, *messages]}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        return parts.with_only_tool(like, tool, _FOR_TOOLS) | {"messages": [{"role": "user", "content": text}]}

    def for_unsigned_history(self, body: Body) -> Body:
        # With a fixed thinking budget, a turn's tool calls must come back after its signed reasoning.
        return body if found_at(body, "thinking.budget_tokens") is None else without(body, "thinking")

    def must_stream(self, body: Body, seconds: float) -> bool:
        return bool(body["max_tokens"] > ANTHROPIC_CAP or seconds > _LONGEST_PLAIN_CALL)

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        message, ended = _gather(parse(data) for data in event_data(raw) if data != DONE)
        if not (ended or oversize):
            raise ended_early()
        if not ended:
            # The opening event's count of output tokens is not the final one.
            message["usage"].pop("output_tokens", None)
        return message

    def _completion(self, body: Body) -> Completion:
        blocks = body["content"]
        thoughts = joined_thoughts([text_of(block.get("thinking")) for block in blocks])
        return Completion(body.get("stop_reason"), text_of(blocks), thoughts, tool_calls=_tool_calls(blocks))

    def _hosted_results(self, body: Body, said: str) -> Iterator[Item]:
        return hosted_results.in_messages(body, said)

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        ending = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
        if tool:
            begun: Body = {"type": "tool_use", "id": new_id("toolu_"), "name": tool, "input": {}}
            block = begun | {"input": parse(text.encode())}
            delta = {"type": "input_json_delta", "partial_json": text}
        else:
            begun, block = {"type": "text", "text": ""}, {"type": "text", "text": text}
            delta = {"type": "text_delta", "text": text}
        whole = {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": body.get("model", ""),
            "content": [block],
            **ending,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        if not body.get("stream"):
            return encode(whole)
        events: list[Body] = [
            {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": begun},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 0}},
            {"type": "message_stop"},
        ]
        return named_events(events)

    def error(self, message: str) -> bytes:
        return encode({"type": "error", "error": {"type": "api_error", "message": message}})


def _blocks(content: Any) -> list[Body]:
    if not content:
        return []
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return listed(content, "content")


def _items(messages: list[Body]) -> Iterator[Item]:
    names: dict[str, str] = {}
    for message in messages:
        blocks = _blocks(message["content"])
        if message["role"] == "assistant":
            calls = _tool_calls(blocks)
            names.update((call.id, call.name) for call in calls)
            yield Item("assistant", content_text(blocks, between=""), tool_calls=calls)
            continue
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            call_id = string(result.get("tool_use_id"))
            yield Item("tool", content_text(result.get("content")), tool=names.get(call_id, ""), call_id=call_id)
        if not results or len(results) < len(blocks):
            yield Item("user", content_text(blocks))


def _tool_calls(blocks: list[Body]) -> tuple[ToolCall, ...]:
    uses = [block for block in blocks if block.get("type") == "tool_use"]
    return tuple(tool_call(use.get("name"), use.get("input"), use.get("id")) for use in uses)


def _gather(events: Iterator[Body]) -> tuple[Body, bool]:
    message: Body = {"usage": {}}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    tool_uses: dict[int, Body] = {}
    arguments: dict[int, list[str]] = defaultdict(list)
    hosted: list[Body] = []
    ended = False
    for event in events:
        kind = event.get("type")
        if kind == "error":
            raise failure(event.get("error") or event)
        if kind == "message_start":
            message |= event["message"]
        elif kind in ("content_block_start", "content_block_delta"):
            piece = event.get("content_block") or event["delta"]
            if piece.get("type") == "tool_use":
                tool_uses[event["index"]] = piece
            elif string(piece.get("type")).endswith(("_tool_use", "_tool_result")):
                hosted.append(piece)
            elif "citation" in piece:
                hosted.append({"citations": [piece["citation"]]})
            if "partial_json" in piece:
                arguments[event["index"]].append(piece["partial_json"])
            for field in ("text", "thinking"):
                if field in piece:
                    pieces[event["index"], field].append(piece[field])
        elif kind == "message_delta":
            message |= event["delta"]
            message["usage"] |= {name: count for name, count in event.get("usage", {}).items() if count is not None}
        elif kind == "message_stop":
            ended = True
            break
    message["content"] = [{"type": field, field: "".join(texts)} for (_, field), texts in pieces.items()] + hosted
    for index, use in tool_uses.items():
        # The arguments stay text, since they may be cut off or malformed.
        message["content"].append(use | {"input": "".join(arguments[index]) or use.get("input")})
    return message, ended
