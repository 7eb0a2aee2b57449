"""OpenAI's Chat Completions, which most servers copy."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

from teamgap.core.events import Reply, ToolCall
from teamgap.wire import hosted_results, parts
from teamgap.wire.apis.chat_stream import StreamedChoice, UsageFilter
from teamgap.wire.billing.surcharges import SEARCH_MODEL
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import DONE, encode, event_data, parse
from teamgap.wire.faults import Fault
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
from teamgap.wire.format import BRIEF_EFFORTS, Format, Provider, Volatile
from teamgap.wire.replies import Completion, ended_early, failure, joined_thoughts, tool_call
from teamgap.wire.request import Body, Item, Request

OPENAI = Provider(
    name="openai",
    title="OpenAI",
    variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    home="https://api.openai.com/v1",
    hosts=re.compile(r"(?:\w+\.)?api\.openai\.com"),
    paid_paths=re.compile(
        r"(?:.+/)?(?:embed|embeddings|rerank|completions|responses/compact"
        r"|audio/(?:speech|transcriptions|translations)|images/(?:generations|edits|variations))"
    ),
    unread_paths=re.compile(r"(?:.+/)?threads/(?:.+/)?runs"),
    free_paths=re.compile(
        r"(?:^|/)(?:files|uploads|conversations|moderations|input_tokens|(?:de)?tokenize|cancel)(?:/|$)"
        r"|(?:^|/)vector_stores(?!.*/search$)|(?:^|/)api/show$"
    ),
)
LABELS = ("user", "metadata", "safety_identifier", "prompt_cache_key")
_NOT_TAKEN = re.compile(
    r"not supported|unsupported|unrecognized|unknown|not permitted|forbidden|not allowed|same time|\bboth\b", re.I
)
CAPS = ("max_tokens", "max_completion_tokens")
_OPENAI_MODEL = re.compile(r"(?:^|[/:])(?:gpt-(?!oss)|chatgpt|codex|o\d)")
_FOR_TOOLS = ("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call", "web_search_options")


class Chat(Format):
    name = "chat"
    title = "Chat Completions"
    provider = OPENAI
    path = re.compile("(?:.+/)?chat/completions")
    last_events: ClassVar[tuple[bytes, ...]] = (DONE,)
    not_settings: ClassVar[tuple[str, ...]] = ("model", "messages", "tools", "stream", "stream_options", *LABELS)
    setting_fields: ClassVar = {
        "temperature": ["temperature"],
        "top_p": ["top_p"],
        "max_tokens": CAPS,
        "effort": ["reasoning_effort", "reasoning.effort"],
        "switch": ["thinking.type", "reasoning.enabled", "enable_thinking", "chat_template_kwargs.enable_thinking"],
    }
    # Gateways pass on other providers' cache marks and signatures.
    volatile = Volatile(
        histories=("messages", "content", "tool_calls", "source"),
        call_ids=("tool_call_id",),
        no_bearing=(*LABELS, "prompt_cache_retention", "service_tier"),
        verbatim=("signature", "file_id", "file_data", "image_url"),
        verbatim_types=("reasoning", "redacted_thinking", "base64"),
        cache_mark="cache_control",
        sealed=re.compile(
            r'"(?:\w*[sS]ignature|encrypted_content)":\s*"[^"]|"type":\s*"(?:reasoning|redacted_thinking)"'
        ),
        pieces="delta",
    )

    def _request(self, body: Body) -> Request:
        messages = listed(body["messages"], "messages")
        opening = parts.opening(messages)
        specs = [tool.get("function") or tool.get("custom") or tool for tool in body.get("tools") or []]
        tools = tuple(parts.offered_tool(spec) for spec in [*specs, *(body.get("functions") or [])])
        cap, choices = largest_count(body, *CAPS), largest_count(body, "n") or 1
        return Request(
            model=string(body.get("model")),
            system=BREAK.join(content_text(message.get("content")) for message in opening),
            items=tuple(_items(messages[len(opening) :])),
            tools=tools,
            stream=bool(body.get("stream")),
            max_tokens=cap * choices if cap else None,
            schema=parts.demanded_schema(body.get("response_format")),
            must_call=parts.tools_to_call(body.get("tool_choice"), tools),
            choices=choices,
            thinks_at_length=self.setting("effort", body) not in BRIEF_EFFORTS,
        )

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if _streams_without_usage(body):
            options = body.get("stream_options")
            kept = options if isinstance(options, dict) else {}
            body = body | {"stream_options": kept | {"include_usage": True}}
        if cap is None or largest_count(body, *CAPS):
            return body
        # OpenAI's reasoning models refuse the old name, and many other servers ignore the new one.
        is_openai = _OPENAI_MODEL.search(string(body.get("model")))
        return without(body, *CAPS) | {"max_completion_tokens" if is_openai else "max_tokens": cap}

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        """Only the first choice is kept."""
        body: Body = {}
        first = StreamedChoice()
        unfinished: set[int] = set()
        finished: set[int] = set()
        done = False
        for data in event_data(raw):
            if data.startswith(DONE):
                done = True
                break
            chunk = parse(data)
            choices = chunk.get("choices")
            if not body.get("id") or not choices or chunk.get("usage") or "x_groq" in chunk:
                body |= {name: value for name, value in chunk.items() if value}
            if chunk.get("error"):
                raise failure(chunk["error"], self.bill(body, wrote=False))
            for choice in choices or ():
                index = choice.get("index") or 0
                unfinished.add(index)
                if choice.get("finish_reason"):
                    finished.add(index)
                    if choice.get("usage"):
                        # Moonshot puts it here.
                        body["usage"] = choice["usage"]
                if index == 0:
                    first.add(choice)
        if not unfinished or not (done or unfinished == finished):
            raise ended_early()
        return body | {"choices": [first.whole()]}

    def _completion(self, body: Body) -> Completion:
        choice = body["choices"][0]
        # A server that never names an ending leaves the field out. One that names none for this reply sends null.
        ending = choice.get("finish_reason", "stop") or choice.get("native_finish_reason")
        if str(choice.get("native_finish_reason")).lower() in ("abort", "error", "other", "malformed_function_call"):
            ending = choice["native_finish_reason"]
        if "message" not in choice and (choice.get("error") or ending == "content_filter"):
            return Completion(ending, error=choice.get("error"))
        message = choice["message"]
        content = message.get("content")
        thoughts = [text_of(message.get(key)) for key in ("reasoning", "reasoning_content")]
        if isinstance(content, list):
            thoughts += [text_of(part.get("thinking")) for part in content]
        if not any(thoughts):
            thoughts = [
                text_of(part.get("text") or part.get("summary")) for part in message.get("reasoning_details") or []
            ]
        calls = tool_calls_in(message)
        return Completion(
            ending, text_of(content), joined_thoughts(thoughts), message.get("refusal"), choice.get("error"), calls
        )

    def bill(self, body: Body, wrote: bool) -> Reply:
        has_searched = SEARCH_MODEL.search(string(body.get("model")))
        return bill_in(body, wrote, {"unlisted_fees": 1} if has_searched else {})

    def stream_filter(self, body: Body) -> Callable[[bytes], bytes]:
        return UsageFilter() if _streams_without_usage(body) else super().stream_filter(body)

    def with_instructions(self, body: Body, text: str) -> Body:
        messages = list(body["messages"])
        if opening := parts.opening(messages):
            last = opening[-1]
            messages[len(opening) - 1] = last | {"content": parts.extended(last.get("content"), text, "text")}
        else:
            messages.insert(0, {"role": "system", "content": text})
        return body | {"messages": messages}

    def with_note(self, body: Body, text: str) -> Body:
        messages = list(body["messages"])
        place = len(messages)
        # Some servers go on from a last message of the model's own, so that one stays last.
        if messages and messages[-1].get("role") == "assistant":
            place -= 1
        # Mistral refuses a user's message after a tool's, and many chat templates one after another of the user's.
        if place and (last := messages[place - 1]).get("role") in ("user", "tool", "function"):
            messages[place - 1] = last | {"content": parts.extended(last.get("content"), text, "text")}
        else:
            messages.insert(place, {"role": "user", "content": text})
        return body | {"messages": messages}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        settings = parts.with_only_tool(like, tool, _FOR_TOOLS)
        return settings | {"messages": [*parts.opening(like["messages"]), {"role": "user", "content": text}]}

    def _hosted_results(self, body: Body, said: str) -> Iterator[Item]:
        return hosted_results.in_chat(body, said)

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        head = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": body.get("model", "")}
        usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        message: Body = {"role": "assistant", "content": text, "refusal": None}
        ending = "stop"
        if tool:
            call = {"index": 0, "id": new_id("call_"), "type": "function"}
            message |= {"content": None, "tool_calls": [call | {"function": {"name": tool, "arguments": text}}]}
            ending = "tool_calls"
        indexes = range(largest_count(body, "n") or 1)
        if not body.get("stream"):
            choices = [{"index": i, "message": message, "logprobs": None, "finish_reason": ending} for i in indexes]
            return encode(head | {"object": "chat.completion", "choices": choices, "usage": usage})
        head["object"] = "chat.completion.chunk"
        chunks = [head | {"choices": [{"index": i, "delta": message, "finish_reason": None}]} for i in indexes]
        chunks += [head | {"choices": [{"index": i, "delta": {}, "finish_reason": ending}]} for i in indexes]
        if not _streams_without_usage(body):
            chunks.append(head | {"choices": [], "usage": usage})
        return b"".join(b"data: %b\n\n" % data for data in [*map(encode, chunks), DONE])

    def error(self, message: str) -> bytes:
        return parts.openai_error(message)


def with_other_cap(request: Mapping[str, Any], fault: Fault) -> dict[str, Any] | None:
    """Return the request with its output cap under the one name that the server takes, if it refused the other."""
    if fault.maybe_billed or "max_completion_tokens" not in fault.message or not _NOT_TAKEN.search(fault.message):
        return None
    refused, taken = "max_completion_tokens", "max_tokens"
    if "max_tokens" in fault.message:
        # OpenAI names both: the one that it refuses, and the one to use.
        refused, taken = taken, refused
    if refused not in request:
        return None
    return {name: value for name, value in request.items() if name != refused} | {taken: request[refused]}


def _streams_without_usage(body: Body) -> bool:
    return bool(body.get("stream")) and not found_at(body, "stream_options.include_usage")


def _items(messages: list[Body]) -> Iterator[Item]:
    names: dict[str, str] = {}
    for message in messages:
        role, content = message["role"], message.get("content")
        if role == "assistant":
            calls = tool_calls_in(message)
            for call in calls:
                names[call.id] = call.name
            yield Item("assistant", content_text(content, between=""), tool_calls=calls)
        elif role in ("tool", "function"):
            call_id = string(message.get("tool_call_id"))
            name = names.get(call_id) or string(message.get("name"))
            yield Item("tool", content_text(content), tool=name, call_id=call_id)
        else:
            yield Item("user", content_text(content))


def tool_calls_in(message: Body) -> tuple[ToolCall, ...]:
    """Return a message's calls: to functions, to tools that take free text, or in the API's first form."""
    calls = []
    for call in message.get("tool_calls") or []:
        use = call.get("function") or call.get("custom") or {}
        calls.append(tool_call(use.get("name"), use.get("arguments", use.get("input")), call.get("id")))
    if not calls and (use := message.get("function_call")):
        calls.append(tool_call(use.get("name"), use.get("arguments"), ""))
    return tuple(calls)
