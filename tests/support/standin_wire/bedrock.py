"""Bedrock's Converse and ConverseStream, and Titan's embeddings."""

import json
import struct
import zlib
from functools import cache

from support.standin_wire import chat
from support.standin_wire.common import compact, ending, pieces, require, signature, tokens
from support.standin_wire.messages import check_thinking

STREAM_TYPE = "application/vnd.amazon.eventstream"
_ERROR_TYPES = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


def error(status, message):
    return {"message": message}


def error_headers(status):
    return {"x-amzn-ErrorType": _ERROR_TYPES.get(status, "InternalServerException")}


@cache
def _request_shape():
    from botocore.session import Session

    return Session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def check(body):
    from botocore.validate import ParamValidator

    fields = {name: value for name, value in body.items() if name not in ("model", "stream")}
    report = ParamValidator().validate(fields | {"modelId": body["model"]}, _request_shape())
    require(not report.has_errors(), report.generate_report())
    tools, settings = body.get("toolConfig", {}), body.get("inferenceConfig", {})
    choice = tools.get("toolChoice", {})
    if "tool" in choice:
        names = [tool.get("toolSpec", {}).get("name") for tool in tools["tools"]]
        require(choice["tool"]["name"] in names, "The tool that toolChoice names is not in toolConfig.tools.")
    thinking = body.get("additionalModelRequestFields", {}).get("thinking")
    check_thinking(thinking, settings.get("maxTokens"), settings.get("temperature"), choice.keys() & {"any", "tool"})
    if "claude-3-haiku" in body["model"]:
        too_many = "The maximum tokens you requested exceeds the model limit of 4096."
        require(settings.get("maxTokens", 0) <= 4096, too_many)
    _check_history(body)


def _check_history(body):
    require(body.get("messages"), "A conversation must start with a user message.")
    awaited = set()
    for number, message in enumerate(body["messages"]):
        place, blocks = f"messages.{number}.content", message["content"]
        alternating = "A conversation must alternate between user and assistant roles, and start with the user."
        require(message["role"] == ("assistant" if number % 2 else "user"), alternating)
        require(blocks, f"The content field in the Message object at messages.{number} is empty.")
        results = [block["toolResult"]["toolUseId"] for block in blocks if "toolResult" in block]
        require(sorted(results) == sorted(awaited), f"Expected toolResult blocks at {place} for: {sorted(awaited)}")
        if results and any(maker in body["model"] for maker in ("meta.", "mistral.")):
            mixed = "Conversation blocks and tool result blocks cannot be provided in the same turn."
            require(len(results) == len(blocks), mixed)
        awaited = {block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block}
        if awaited:
            require("toolConfig" in body, "The toolConfig field must be defined when using toolUse and toolResult.")
        for block in blocks:
            require(block.get("text", ".").strip(), f"The text field in the ContentBlock object at {place} is blank.")
            if thought := block.get("reasoningContent", {}).get("reasoningText"):
                is_intact = thought.get("signature") == signature(thought["text"])
                require(is_intact, f"{place}: Invalid `signature` in `thinking` block")
    require(not awaited, f"Expected toolResult blocks for: {sorted(awaited)}")


def write(body, turn):
    content = []
    if turn.reasoning:
        signed = {"text": turn.reasoning, "signature": signature(turn.reasoning)}
        content.append({"reasoningContent": {"reasoningText": signed}})
    if turn.text:
        content.append({"text": turn.text})
    for call in turn.calls:
        content.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": json.loads(call.arguments)}})
    whole = {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": ending(turn, "max_tokens", "tool_use", "end_turn"),
        "usage": {
            "inputTokens": turn.input - turn.cached,
            "outputTokens": turn.output,
            "totalTokens": turn.input + turn.output,
            "cacheReadInputTokens": turn.cached,
            "cacheWriteInputTokens": 0,
        },
        "metrics": {"latencyMs": 1},
    }
    return whole, _stream(whole)


def _stream(whole):
    yield frame("messageStart", role="assistant")
    for index, block in enumerate(whole["output"]["message"]["content"]):
        if use := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}
            yield frame("contentBlockStart", contentBlockIndex=index, start=start)
            deltas = [{"toolUse": {"input": piece}} for piece in pieces(json.dumps(use["input"]))]
        elif "text" in block:
            deltas = [{"text": piece} for piece in pieces(block["text"])]
        else:
            thought = block["reasoningContent"]["reasoningText"]
            deltas = [{"reasoningContent": {"text": piece}} for piece in pieces(thought["text"])]
            deltas.append({"reasoningContent": {"signature": thought["signature"]}})
        for delta in deltas:
            yield frame("contentBlockDelta", contentBlockIndex=index, delta=delta)
        yield frame("contentBlockStop", contentBlockIndex=index)
    yield frame("messageStop", stopReason=whole["stopReason"])
    yield frame("metadata", usage=whole["usage"], metrics=whole["metrics"])


def frame(kind, **fields):
    """One message of AWS's event stream encoding. Bedrock pads each with `p`."""
    sort = "exception" if kind.endswith("Exception") else "event"
    head = b""
    for name, value in ((f":{sort}-type", kind), (":content-type", "application/json"), (":message-type", sort)):
        head += struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
    payload = compact(fields | {"p": "abcdefgh"}).encode()
    message = struct.pack(">II", len(head) + len(payload) + 16, len(head))
    message += struct.pack(">I", zlib.crc32(message)) + head + payload
    return message + struct.pack(">I", zlib.crc32(message))


def embeddings(body):
    (item,) = chat.embeddings({"model": body["model"], "input": body["inputText"]})["data"]
    return {"embedding": item["embedding"], "inputTextTokenCount": tokens(body["inputText"])}
