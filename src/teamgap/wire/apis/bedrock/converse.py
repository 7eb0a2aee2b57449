"""Bedrock's Converse and ConverseStream. The address names the model, and says whether to stream."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar
from urllib.parse import quote

from yarl import URL

from teamgap.core.events import Reply, Tool
from teamgap.wire.apis.bedrock import event_stream
from teamgap.wire.apis.bedrock.blocks import gathered, items_in, text_in, tokens_beside_text, tool_calls_in
from teamgap.wire.apis.bedrock.signing import require_botocore, with_valid_signature
from teamgap.wire.billing.errands import LONGEST_REPLY, Order
from teamgap.wire.billing.surcharges import HostedTool, Surcharges
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import encode, event_data, named_events, parse
from teamgap.wire.fields import BREAK, count_in, first_at, found_at, listed, new_id, objects_in, string, without
from teamgap.wire.format import BRIEF_EFFORTS, Format, Provider, Volatile
from teamgap.wire.replies import Completion, joined_thoughts
from teamgap.wire.request import Body, Request

_OWN = "additionalModelRequestFields"
_THINKING = ("thinking", "reasoning_config", "reasoningConfig")
_INVOKE = r"(?:arn|[\w-]+\.).+/invoke[\w-]*"
_ITS_OWN_AGENTS = "(?:agents|flows)/.+|retrieveAndGenerate(?:Stream)?"
# These models refuse a message that holds both a tool's result and a text.
_KEEPS_RESULTS_APART = re.compile(r"\b(?:meta|mistral)\.")


class BedrockOrder(Order):
    """Embeddings, and a chat outside a task."""

    model_in_path = re.compile(r"(?:^|/)model/(.+)/[\w-]+/?$")

    def most_usage(self) -> dict[str, int]:
        if "embed-text" in self.model or "cohere.embed" in self.model:
            return {"input": self.size, "output": 0}
        if not Converse.path.fullmatch(self.path) or (surcharges := Converse().surcharges(self.fields)).tools:
            return {}
        return {"input": self.size + surcharges.input_tokens, "output": _cap(self.fields) or LONGEST_REPLY}

    def read(self, raw: bytes) -> Body:
        if self.path.endswith("converse-stream") and not raw.startswith(b"{"):
            raw = event_stream.as_events(raw)
        return super().read(raw)

    def bill(self, response: Body) -> Reply:
        if tokens := count_in(response.get("inputTextTokenCount")):
            return Reply("", usage={"input": tokens, "output": 0})
        return Converse().bill(response, wrote=False)


class Converse(Format):
    name = "converse"
    title = "Bedrock's Converse API"
    provider = Provider(
        name="bedrock",
        title="Bedrock",
        variables=("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
        hosts=re.compile(r"(?:[\w-]+\.)?bedrock-(?:agent-)?runtime(?:-fips)?\.[\w.-]+\.amazonaws\.com(?:\.cn)?"),
        root=re.compile("/model/"),
        paid_paths=re.compile(rf"(?:.+/)?model/{_INVOKE}"),
        unread_paths=re.compile(
            rf"(?:.+/)?model/(?!.*(?:embed|rerank|canvas|image|stability)){_INVOKE}|{_ITS_OWN_AGENTS}"
        ),
        free_paths=re.compile(r"/count-tokens$|^knowledgebases/.+/retrieve$"),
        order=BedrockOrder,
    )
    path = re.compile(r"(?P<start>(?:.+/)?model/)(?P<model>.+)/(?P<method>converse|converse-stream)")
    stream_type = "application/vnd.amazon.eventstream"
    last_events = (b"messageStop", b"metadata")
    not_settings = ("model", "stream", "messages", "system", "toolConfig", "requestMetadata")
    setting_fields: ClassVar = {
        "temperature": ["inferenceConfig.temperature"],
        "top_p": ["inferenceConfig.topP"],
        "max_tokens": ["inferenceConfig.maxTokens", f"{_OWN}.max_tokens"],
        "effort": [
            "outputConfig.effort",
            f"{_OWN}.output_config.effort",
            f"{_OWN}.reasoning_effort",
            f"{_OWN}.reasoningConfig.maxReasoningEffort",
        ],
        "switch": [f"{_OWN}.{name}.type" for name in _THINKING],
    }
    volatile = Volatile(
        histories=("messages", "content", "toolUse", "toolResult", "reasoningContent", "reasoningText"),
        call_ids=("toolUseId",),
        no_bearing=("requestMetadata", "serviceTier", "performanceConfig"),
        verbatim=("signature", "redactedContent", "image", "document", "video", "audio"),
        cache_mark="cachePoint",
        sealed=re.compile(r'"(?:signature|redactedContent)":\s*"[^"]'),
        pieces="delta",
    )

    def body_of(self, path: str, query: Mapping[str, str], sent: Body) -> Body:
        address = self._address(path)
        return sent | {"model": address["model"], "stream": address["method"] == "converse-stream"}

    def route(self, path: str, body: Body) -> tuple[str, Body]:
        address = self._address(path)
        # An ARN has slashes, and is still one step of the path.
        model = quote(body["model"], safe="")
        return f"{address['start']}{model}/{address['method']}", without(body, "model", "stream")

    def _address(self, path: str) -> re.Match[str]:
        address = self.path.fullmatch(path)
        assert address
        return address

    def headers_for(self, url: URL, headers: Mapping[str, str], raw: bytes, is_as_written: bool) -> Mapping[str, str]:
        # Asked for before the first call is paid for, and not at the first stream or fix.
        require_botocore()
        return with_valid_signature(url, headers, raw, is_as_written)

    def _request(self, body: Body) -> Request:
        tools, choice = tuple(_tools(body)), found_at(body, "toolConfig.toolChoice") or {}
        must_call = tuple(tool.name for tool in tools) if "any" in choice else ()
        schema = found_at(body, "outputConfig.textFormat.structure.jsonSchema.schema")
        is_thinking = self.setting("switch", body) not in (None, "disabled")
        return Request(
            model=string(body.get("model")),
            system=text_in(body.get("system") or [], BREAK),
            items=tuple(items_in(self.history(body))),
            tools=tools,
            stream=bool(body.get("stream")),
            max_tokens=_cap(body),
            schema=dict(parse(schema.encode())) if schema else None,
            must_call=(choice["tool"]["name"],) if "tool" in choice else must_call,
            thinks_at_length=is_thinking or self.setting("effort", body) not in BRIEF_EFFORTS,
        )

    def history(self, body: Body) -> list[Body]:
        """A prompt that Bedrock stores needs none."""
        return listed(body.get("messages", []), "messages")

    def surcharges(self, body: Body) -> Surcharges:
        tokens = sum(tokens_beside_text(message.get("content")) for message in objects_in(body.get("messages")))
        names = (found_at(tool, "systemTool.name") for tool in objects_in(found_at(body, "toolConfig.tools")))
        writes = ("cache_write", "cache_write_1h") if b'"ttl":"1h"' in encode(body) else ("cache_write",)
        return Surcharges(
            input_tokens=tokens + len(encode(body.get("outputConfig"))),
            tools=[HostedTool(name, "unlisted_fees") for name in names if name],
            dearer_kinds=[writes],
            tier=_tier(body),
        )

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or _cap(body):
            return body
        return body | {"inferenceConfig": (body.get("inferenceConfig") or {}) | {"maxTokens": cap}}

    def with_instructions(self, body: Body, text: str) -> Body:
        return body | {"system": [*(body.get("system") or []), {"text": text}]}

    def with_note(self, body: Body, text: str) -> Body:
        # Roles must alternate, so it joins the user's last message. A begun reply stays last.
        messages = list(self.history(body))
        for place in reversed(range(len(messages))):
            message = messages[place]
            if message["role"] != "user":
                continue
            has_results = any("toolResult" in block for block in message["content"])
            if has_results and _KEEPS_RESULTS_APART.search(string(body.get("model"))):
                messages[place + 1 : place + 1] = [_message("assistant", "."), _message("user", text)]
            else:
                messages[place] = message | {"content": [*message["content"], {"text": text}]}
            return body | {"messages": messages}
        return body | {"messages": [_message("user", text), *messages]}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        asked = without(like, "toolConfig") | {"messages": [_message("user", text)]}
        offered = found_at(like, "toolConfig.tools") or []
        if kept := [each for each in offered if found_at(each, "toolSpec.name") == tool]:
            asked["toolConfig"] = like["toolConfig"] | {"tools": kept}
        return asked

    def for_unsigned_history(self, body: Body) -> Body:
        # With a fixed thinking budget, a turn's tool calls must come back after its signed reasoning.
        fixed = [name for name in _THINKING if found_at(body, f"{_OWN}.{name}.budget_tokens")]
        return body | {_OWN: without(body[_OWN], *fixed)} if fixed else body

    def as_events(self, stream: bytes) -> bytes:
        return event_stream.as_events(stream)

    def as_sent(self, events: bytes) -> bytes:
        return event_stream.as_frames(events)

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        return gathered(map(parse, event_data(raw)))

    def _completion(self, body: Body) -> Completion:
        blocks = body["output"]["message"]["content"]
        thoughts = joined_thoughts([string(found_at(block, "reasoningContent.reasoningText.text")) for block in blocks])
        return Completion(body.get("stopReason"), text_in(blocks, ""), thoughts, tool_calls=tool_calls_in(blocks))

    def bill(self, body: Body, wrote: bool) -> Reply:
        details = objects_in(found_at(body, "usage.cacheDetails"))
        for_an_hour = sum(count_in(each.get("inputTokens")) or 0 for each in details if each.get("ttl") == "1h")
        # Like Anthropic, Bedrock counts the cache beside the input.
        usage = {
            "input_tokens": found_at(body, "usage.inputTokens"),
            "output_tokens": found_at(body, "usage.outputTokens"),
            "cache_read_input_tokens": found_at(body, "usage.cacheReadInputTokens"),
            "cache_creation_input_tokens": found_at(body, "usage.cacheWriteInputTokens"),
            "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour},
        }
        blocks = objects_in(found_at(body, "output.message.content"))
        has_used_own_tool = any(found_at(block, "toolUse.type") == "server_tool_use" for block in blocks)
        plain = {"model": found_at(body, "trace.promptRouter.invokedModelId"), "usage": usage}
        return bill_in(plain | {"service_tier": _tier(body)}, wrote, {"unlisted_fees": 1} if has_used_own_tool else {})

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        use = {"toolUseId": new_id("tooluse_"), "name": tool}
        ending = {"stopReason": "tool_use" if tool else "end_turn"}
        counts = {"usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}, "metrics": {"latencyMs": 0}}
        if not body.get("stream"):
            block = {"toolUse": use | {"input": parse(text.encode())}} if tool else {"text": text}
            return encode({"output": {"message": {"role": "assistant", "content": [block]}}, **ending, **counts})
        place = {"contentBlockIndex": 0}
        events: list[Body] = [{"type": "messageStart", "role": "assistant"}]
        if tool:
            events.append({"type": "contentBlockStart", "start": {"toolUse": use}, **place})
        events += [
            {"type": "contentBlockDelta", "delta": {"toolUse": {"input": text}} if tool else {"text": text}, **place},
            {"type": "contentBlockStop", **place},
            {"type": "messageStop", **ending},
            {"type": "metadata", **counts},
        ]
        return named_events(events)

    def error(self, message: str) -> bytes:
        return encode({"__type": "ValidationException", "message": message})


def _message(role: str, text: str) -> Body:
    return {"role": role, "content": [{"text": text}]}


def _cap(body: Body) -> int | None:
    return count_in(first_at(body, *Converse.setting_fields["max_tokens"])) or None


def _tier(body: Body) -> str:
    """A request and its response name it alike."""
    if found_at(body, "performanceConfig.latency") == "optimized":
        return "optimized"
    return string(found_at(body, "serviceTier.type")).replace("default", "")


def _tools(body: Body) -> Iterator[Tool]:
    for tool in found_at(body, "toolConfig.tools") or []:
        if spec := tool.get("toolSpec") or tool.get("systemTool"):
            schema = found_at(spec, "inputSchema.json") or {}
            yield Tool(string(spec.get("name")), string(spec.get("description")), schema)
