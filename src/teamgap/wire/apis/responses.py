"""OpenAI's Responses API."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from teamgap.core.events import Reply, ToolCall
from teamgap.wire import hosted_results, parts
from teamgap.wire.apis.chat import LABELS, OPENAI
from teamgap.wire.apis.responses_stream import events_of
from teamgap.wire.billing.errands import object_in
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import DONE, encode, event_data, named_events, parse
from teamgap.wire.fields import (
    BREAK,
    content_text,
    count_in,
    found_at,
    largest_count,
    listed,
    new_id,
    objects_in,
    string,
    text_of,
    token_counts,
    without,
)
from teamgap.wire.format import BRIEF_EFFORTS, Format, Volatile
from teamgap.wire.replies import Completion, ended_early, failure, joined_thoughts, tool_call
from teamgap.wire.request import Body, Item, Request

_SMALLEST_CAP = 16
_DEFAULT_PAINTER = "gpt-image-1"
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")
_FOR_TOOLS = ("tools", "tool_choice", "parallel_tool_calls", "max_tool_calls")
_FOR_HISTORY = ("previous_response_id", "conversation")


class Responses(Format):
    name = "responses"
    title = "the Responses API"
    provider = OPENAI
    path = re.compile("(?:.+/)?responses")
    has_common_path = True
    history_field = "input"
    last_events = (DONE, b"response.completed", b"response.incomplete")
    not_settings = ("model", "input", "instructions", "tools", "stream", "stream_options", *_FOR_HISTORY, *LABELS)
    setting_fields: ClassVar = {
        "temperature": ["temperature"],
        "top_p": ["top_p"],
        "max_tokens": ["max_output_tokens"],
        "effort": ["reasoning.effort"],
    }
    volatile = Volatile(
        histories=("input", "content"),
        call_ids=("call_id",),
        no_bearing=(*LABELS, "prompt_cache_retention", "service_tier"),
        held_history=_FOR_HISTORY,
        verbatim=("container", "file_id", "vector_store_ids", "encrypted_content", "file_data", "image_url"),
        verbatim_types=("item_reference", "reasoning"),
        cache_mark="cache_control",
        sealed=re.compile(r'"encrypted_content":\s*"[^"]|"type":\s*"reasoning"'),
        pieces="delta",
    )

    def _request(self, body: Body) -> Request:
        if not any(name in body for name in ("input", "prompt", *_FOR_HISTORY)):
            raise KeyError("input")
        history = _history(body)
        opening = parts.opening(history)
        contents = [body.get("instructions"), *(message.get("content") for message in opening)]
        tools = tuple(parts.offered_tool(tool) for tool in body.get("tools") or [])
        return Request(
            model=string(body.get("model")),
            system=BREAK.join(content_text(content) for content in contents if content),
            items=tuple(_items(history[len(opening) :])),
            tools=tools,
            stream=bool(body.get("stream")),
            max_tokens=largest_count(body, "max_output_tokens"),
            follows=string(body.get("previous_response_id")) or None,
            conversation=string(found_at(body, "conversation.id") or body.get("conversation")),
            references=tuple(filter(None, map(_reference, history))),
            held_system=BREAK.join(content_text(content) for content in contents[1:] if content),
            schema=parts.demanded_schema(found_at(body, "text.format")),
            must_call=parts.tools_to_call(body.get("tool_choice"), tools),
            thinks_at_length=self.setting("effort", body) not in BRIEF_EFFORTS,
        )

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or largest_count(body, "max_output_tokens"):
            return body
        return body | {"max_output_tokens": max(cap, _SMALLEST_CAP)}

    def with_instructions(self, body: Body, text: str) -> Body:
        history = _history(body)
        opening = parts.opening(history)
        if not opening:
            return body | {"instructions": parts.extended(body.get("instructions"), text, "input_text")}
        last = opening[-1] | {"content": parts.extended(opening[-1].get("content"), text, "input_text")}
        return body | {"input": [*opening[:-1], last, *history[len(opening) :]]}

    def with_note(self, body: Body, text: str) -> Body:
        return body | {"input": [*_history(body), {"role": "user", "content": text}]}

    def history(self, body: Body) -> list[Body]:
        return _history(body)

    def without_reasoning(self, body: Body) -> Body:
        """An item with an id is refused without the reasoning that came before it."""
        kept = [entry for entry in _history(body) if entry.get("type") != "reasoning"]
        return body | {"input": [without(entry, "id") if _stands_alone(entry) else entry for entry in kept]}

    def with_items(self, body: Body, items: Mapping[str, Body]) -> Body:
        return body | {"input": [items.get(_reference(entry), entry) for entry in _history(body)]}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        settings = without(parts.with_only_tool(like, tool, _FOR_TOOLS), *_FOR_HISTORY)
        return settings | {"input": [*parts.opening(_history(like)), {"role": "user", "content": text}]}

    def after_turn(self, body: Body, earlier: Body, said: Reply) -> Body:
        spelled_out = without(body, "previous_response_id")
        if follows := earlier.get("previous_response_id"):
            spelled_out["previous_response_id"] = follows
        turn = [_call_item(call) for call in said.tool_calls]
        if said.text or not turn:
            turn.insert(0, {"role": "assistant", "content": said.text})
        return spelled_out | {"input": [*_history(earlier), *turn, *_history(body)]}

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        """The last event repeats all that came before."""
        stream = [data for data in event_data(raw) if not data.startswith(DONE)]
        for event in map(parse, reversed(stream)):
            if event.get("type") in _LAST_EVENTS:
                body = dict(event["response"])
                if not body.get("output"):
                    # Some gateways do not repeat it.
                    earlier = map(parse, stream)
                    body["output"] = [
                        each["item"] for each in earlier if each.get("type") == "response.output_item.done"
                    ]
                return body
            if event.get("type") == "error" or event.get("error"):
                raise failure(event.get("error") or event)
        raise ended_early()

    def _completion(self, body: Body) -> Completion:
        said: list[dict[str, Any]] = []
        thoughts = []
        for item in body["output"]:
            content = item.get("content") or []
            if item.get("type") == "reasoning":
                thoughts += [text_of(part.get("text")) for part in [*(item.get("summary") or []), *content]]
            elif item.get("type") == "message" and item.get("phase") == "commentary":
                thoughts += [text_of(part.get("text")) for part in content]
            elif item.get("type") == "message":
                said += content
        return Completion(
            found_at(body, "incomplete_details.reason") or body.get("status"),
            "".join(text_of(part.get("text")) for part in said if part.get("type") == "output_text"),
            joined_thoughts(thoughts),
            "".join(text_of(part.get("refusal")) for part in said),
            tool_calls=tuple(filter(None, map(_tool_call, body["output"]))),
        )

    def bill(self, body: Body, wrote: bool) -> Reply:
        paintings = []
        if found_at(body, "tool_usage.image_gen.output_tokens"):
            tools = [tool for tool in objects_in(body.get("tools")) if tool.get("type") == "image_generation"]
            painter = next((tool["model"] for tool in tools if tool.get("model")), _DEFAULT_PAINTER)
            paintings.append(body["tool_usage"]["image_gen"] | {"type": "image", "model": painter})
        return bill_in(body, wrote, _tool_uses(body), paintings)

    def unfinished_id(self, raw: bytes) -> str:
        body = object_in(raw) if b'"queued"' in raw or b'"in_progress"' in raw else {}
        return string(body.get("id")) if body.get("status") in ("queued", "in_progress") else ""

    def output_items(self, raw: bytes) -> dict[str, Body]:
        return {item["id"]: item for item in objects_in(self.whole(raw).get("output")) if item.get("id")}

    def _hosted_results(self, body: Body, said: str) -> Iterator[Item]:
        return hosted_results.in_responses(body, said)

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        if tool:
            item = _call_item(ToolCall(tool, text, new_id("call_"))) | {"id": new_id("fc_")}
        else:
            part = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
            item = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": [part]}
        whole = {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": body.get("model", ""),
            "output": [item | {"status": "completed"}],
            "parallel_tool_calls": True,
            "previous_response_id": body.get("previous_response_id"),
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }
        if not body.get("stream"):
            return encode(whole)
        return named_events(event | {"sequence_number": number} for number, event in enumerate(events_of(whole)))

    def error(self, message: str) -> bytes:
        return parts.openai_error(message)


def _tool_uses(body: Body) -> dict[str, int]:
    """Count the uses of OpenAI's own tools, which its `usage` leaves out."""
    # Opening a page, or finding something in it, is no search.
    items = Counter(
        str(item.get("type"))
        for item in objects_in(body.get("output"))
        if found_at(item, "action.type") not in ("open_page", "find", "find_in_page")
    )
    searches = count_in(found_at(body, "tool_usage.web_search.num_requests"))
    images = 0 if found_at(body, "tool_usage.image_gen.output_tokens") else items["image_generation_call"]
    return token_counts(
        web_searches=items["web_search_call"] if searches is None else searches,
        file_searches=items["file_search_call"],
        unlisted_fees=items["code_interpreter_call"] + images,
    )


def _call_item(call: ToolCall) -> Body:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def _reference(entry: Body) -> str:
    """Return the id of the item that an entry stands for, if it is no more than that."""
    is_reference = entry.get("type") == "item_reference" or without(entry, "id") in ({}, {"type": None})
    return string(entry.get("id")) if is_reference else ""


def _stands_alone(entry: Body) -> bool:
    return "role" in entry or "call_id" in entry


def _history(body: Body) -> list[Body]:
    given = body.get("input")
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    return listed(given or [], "input")


def _items(history: list[Body]) -> Iterator[Item]:
    """Yield a history with the text and the calls of each of the model's turns as one item, as in the other formats."""
    names: dict[str, str] = {}
    turn: Item | None = None
    for entry in history:
        if call := _tool_call(entry):
            names[call.id] = call.name
            turn = turn or Item("assistant", "")
            turn = replace(turn, tool_calls=(*turn.tool_calls, call))
            continue
        is_result = string(entry.get("type")).endswith("_call_output")
        if not is_result and "role" not in entry:
            continue
        if turn:
            yield turn
            turn = None
        if is_result:
            call_id = string(entry.get("call_id"))
            yield Item("tool", content_text(entry.get("output")), tool=names.get(call_id, ""), call_id=call_id)
        elif entry["role"] == "assistant":
            turn = Item("assistant", content_text(entry.get("content"), between=""))
        else:
            yield Item("user", content_text(entry.get("content")))
    if turn:
        yield turn


def _tool_call(entry: Body) -> ToolCall | None:
    """Return the call in an item, if it is one for the program to run."""
    kind = string(entry.get("type"))
    if not kind.endswith("_call") or not (kind == "function_call" or entry.get("call_id")):
        return None
    arguments = next((entry[name] for name in ("arguments", "input", "action", "operation") if name in entry), None)
    return tool_call(entry.get("name") or kind.removesuffix("_call"), arguments, entry.get("call_id"))
