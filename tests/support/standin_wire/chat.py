"""OpenAI's Chat Completions and embeddings, also as Azure serves them."""

import base64
import random
import re
import struct
import time

from support.standin_wire.common import compact, ending, error_type, new_id, pieces, require, require_known, tokens

STREAM_TYPE = "text/event-stream"
_FIELDS = """audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens max_tokens
messages metadata modalities model moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key
prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier stop
store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity web_search_options"""


def error(status, message):
    return {"error": {"message": message, "type": error_type(status), "param": None, "code": None}}


def check_api_version(body, version):
    """Azure's paths to a deployment."""
    for name in ("max_completion_tokens", "stream_options"):
        require(version >= "2024-09-01" or name not in body, f"Unrecognized request argument supplied: {name}")


def check(body):
    require_known(body, _FIELDS, "Unknown parameter: '{}'.")
    require(body.get("model"), "you must provide a model parameter")
    for setting in ("tool_choice", "parallel_tool_calls"):
        if body.get(setting) is not None:
            require(body.get("tools"), f"'{setting}' is only allowed when 'tools' are specified.")
    if body.get("stream_options"):
        require(body.get("stream"), "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
    if body.get("max_tokens") and body.get("reasoning_effort"):
        refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        require(not re.match(r"gpt-5|o\d", body["model"]), refusal)
    if (body.get("response_format") or {}).get("type") == "json_object":
        require("json" in compact(body["messages"]).lower(), "'messages' must contain the word 'json' in some form.")
    _check_history(body)


def _check_history(body):
    require(body["messages"], "Invalid 'messages': empty array.")
    unanswered = "An assistant message with 'tool_calls' must be followed by tool messages responding to each id."
    awaited = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in awaited, "A 'tool' message must respond to preceding 'tool_calls'.")
            awaited.remove(message["tool_call_id"])
        else:
            require(not awaited, unanswered)
            awaited = {call["id"] for call in message.get("tool_calls") or []}
    require(not awaited, unanswered)


def write(body, turn):
    message = {"role": "assistant", "content": turn.text, "refusal": None, "annotations": []}
    if turn.calls:
        message["content"] = turn.text or None
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.calls
        ]
    reason = ending(turn, "length", "tool_calls", "stop")
    whole = {
        "id": new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": turn.input,
            "completion_tokens": turn.output,
            "total_tokens": turn.input + turn.output,
            "prompt_tokens_details": {"cached_tokens": turn.cached, "audio_tokens": 0},
            "completion_tokens_details": {"reasoning_tokens": turn.thought, "audio_tokens": 0},
        },
        "service_tier": "default",
        "system_fingerprint": "fp_standin",
    }
    return whole, _stream(whole, (body.get("stream_options") or {}).get("include_usage"))


def _stream(whole, with_usage):
    head = {key: value for key, value in whole.items() if key != "usage"} | {"object": "chat.completion.chunk"}

    def chunk(choices, usage=None):
        fields = head | {"choices": choices}
        if with_usage:
            fields["usage"] = usage
        return f"data: {compact(fields)}\n\n".encode()

    def delta(reason=None, **fields):
        return chunk([{"index": 0, "delta": fields, "logprobs": None, "finish_reason": reason}])

    message = whole["choices"][0]["message"]
    yield delta(role="assistant", content=None if message["content"] is None else "", refusal=None)
    for piece in pieces(message["content"] or ""):
        yield delta(content=piece)
    for index, call in enumerate(message.get("tool_calls", [])):
        yield delta(tool_calls=[{"index": index, **call, "function": call["function"] | {"arguments": ""}}])
        for piece in pieces(call["function"]["arguments"]):
            yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield delta(whole["choices"][0]["finish_reason"])
    if with_usage:
        yield chunk([], whole["usage"])
    yield b"data: [DONE]\n\n"


def embeddings(body):
    """The same text always gets the same vector."""
    given = body["input"]
    texts = [given] if isinstance(given, str) or isinstance(given[0], int) else given
    data = []
    for index, text in enumerate(texts):
        draws = random.Random(str(text))
        vector = [draws.randint(-64, 64) / 64 for _ in range(body.get("dimensions") or 16)]
        if body.get("encoding_format") == "base64":
            vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        data.append({"object": "embedding", "index": index, "embedding": vector})
    count = sum(tokens(str(text)) for text in texts)
    usage = {"prompt_tokens": count, "total_tokens": count}
    return {"object": "list", "data": data, "model": body["model"], "usage": usage}
