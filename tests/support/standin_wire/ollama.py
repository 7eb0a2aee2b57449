"""Ollama's own API. It ignores a field that it does not know, and refuses one of the wrong type."""

import json
from datetime import UTC, datetime

from support.standin_wire import chat
from support.standin_wire.common import compact, ending, pieces, require

STREAM_TYPE = "application/x-ndjson"
SHOWN = {
    "template": "{{ .Tools }}{{ .Prompt }}",
    "details": {"family": "llama", "format": "gguf"},
    "model_info": {"general.architecture": "llama", "llama.context_length": 8192},
    "capabilities": ["completion", "tools", "thinking"],
}
TAGS = {"models": [{"name": "qwen3:8b", "model": "qwen3:8b"}]}


def error(status, message):
    return {"error": message}


def check(body):
    require(body.get("model"), "model is required")
    form = body.get("format") or "json"
    require(form == "json" or isinstance(form, dict), 'invalid format; expected "json" or a valid JSON Schema object')
    require(body.get("think") in (None, True, False, "low", "medium", "high", "max"), "invalid think value")
    if body.get("raw"):
        has_more = any(body.get(name) for name in ("template", "system", "context"))
        require(not has_more, "raw mode does not support template, system, or context")
    for message in body.get("messages") or []:
        require(isinstance(message.get("content") or "", str), "json: cannot unmarshal into content of type string")
        for call in message.get("tool_calls") or []:
            is_object = isinstance(call["function"].get("arguments") or {}, dict)
            require(is_object, "json: cannot unmarshal string into tool_calls.function.arguments")


def write(body, turn):
    head = {"model": body["model"], "created_at": datetime.now(UTC).isoformat()}

    def saying(content="", **more):
        more = {name: value for name, value in more.items() if value}
        if "messages" in body:
            return head | {"message": {"role": "assistant", "content": content, **more}, "done": False}
        return head | {"response": content, **more, "done": False}

    calls = [{"function": {"name": call.name, "arguments": json.loads(call.arguments)}} for call in turn.calls]
    end = {"done": True, "done_reason": ending(turn, "length", "stop", "stop"), "total_duration": 1}
    end |= {"prompt_eval_count": turn.input, "eval_count": turn.output}
    events = [saying(thinking=piece) for piece in pieces(turn.reasoning)]
    events += [saying(piece) for piece in pieces(turn.text)]
    events += [saying(tool_calls=[call]) for call in calls]
    whole = saying(turn.text, thinking=turn.reasoning, tool_calls=calls) | end
    return whole, (f"{compact(each)}\n".encode() for each in [*events, saying() | end])


def embeddings(body):
    made = chat.embeddings(body)
    vectors = [each["embedding"] for each in made["data"]]
    return {"model": body["model"], "embeddings": vectors, "prompt_eval_count": made["usage"]["prompt_tokens"]}
