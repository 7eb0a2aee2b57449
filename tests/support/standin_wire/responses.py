"""OpenAI's Responses API."""

import time
import uuid

from support.standin_wire.chat import STREAM_TYPE, error
from support.standin_wire.common import event, pieces, require, require_known, signature

__all__ = ["STREAM_TYPE", "check", "error", "write"]

_FIELDS = """access_programs background background_options context_management conversation image include input
instructions max_output_tokens max_tool_calls metadata model moderation parallel_tool_calls previous_response_id prompt
prompt_cache_key prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier storage_routing
store stream stream_options temperature text tool_choice tools top_logprobs top_p truncation user"""


def check(body, held_calls=()):
    """`held_calls` are the ids of the calls in the response that the body follows."""
    awaited = set(held_calls)
    require_known(body, _FIELDS, "Unknown parameter: '{}'.")
    require(body.get("model"), "you must provide a model parameter")
    if body.get("tool_choice") not in (None, "auto", "none"):
        require(body.get("tools"), "Tool choice must be specified with 'tools' parameter.")
    if body.get("stream_options"):
        require(body.get("stream"), "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
    require("include_usage" not in (body.get("stream_options") or {}), "Unknown parameter: 'include_usage'.")
    require((body.get("max_output_tokens") or 16) >= 16, "Invalid 'max_output_tokens': integer below minimum value.")
    for item in body["input"] if isinstance(body.get("input"), list) else []:
        if item.get("type") == "function_call":
            awaited.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            require(item["call_id"] in awaited, f"No tool call found for function call output {item['call_id']}.")
            awaited.remove(item["call_id"])
        elif item.get("type") == "reasoning" and item.get("encrypted_content"):
            summary = "".join(part["text"] for part in item["summary"])
            require(item["encrypted_content"] == signature(summary), "The encrypted content could not be verified.")
    require(not awaited, f"No tool output found for function call {sorted(awaited)}.")


def write(body, turn):
    output = []
    if turn.reasoning:
        summary = [{"type": "summary_text", "text": turn.reasoning}]
        signed = {"summary": summary, "encrypted_content": signature(turn.reasoning)}
        output.append({"id": f"rs_{uuid.uuid4().hex}", "type": "reasoning", **signed})
    if turn.text or not turn.calls:
        content = [{"type": "output_text", "annotations": [], "logprobs": [], "text": turn.text}]
        said = {"status": "completed", "content": content, "role": "assistant"}
        output.append({"id": f"msg_{uuid.uuid4().hex}", "type": "message", **said})
    for call in turn.calls:
        used = {"status": "completed", "arguments": call.arguments, "call_id": call.id, "name": call.name}
        output.append({"id": f"fc_{uuid.uuid4().hex}", "type": "function_call", **used})
    defaults = {
        "instructions": None,
        "max_output_tokens": None,
        "metadata": {},
        "parallel_tool_calls": True,
        "previous_response_id": None,
        "store": True,
        "temperature": 1.0,
        "text": {"format": {"type": "text"}},
        "tool_choice": "auto",
        "tools": [],
        "top_p": 1.0,
    }
    whole = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "incomplete" if turn.capped else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if turn.capped else None,
        "model": body["model"],
        "output": output,
        "service_tier": "default",
        **{name: body.get(name, default) for name, default in defaults.items()},
        "usage": {
            "input_tokens": turn.input,
            "input_tokens_details": {"cached_tokens": turn.cached, "cache_write_tokens": 0},
            "output_tokens": turn.output,
            "output_tokens_details": {"reasoning_tokens": turn.thought},
            "total_tokens": turn.input + turn.output,
        },
    }
    events = enumerate(_events(whole))
    return whole, (event(f"response.{kind}", sequence_number=number, **fields) for number, (kind, fields) in events)


def _events(whole):
    begun = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(whole["output"]):
        place = {"item_id": item["id"], "output_index": index}
        if item["type"] == "message":
            part = item["content"][0]
            place["content_index"] = 0
            yield "output_item.added", {"output_index": index, "item": item | {"status": "in_progress", "content": []}}
            yield "content_part.added", place | {"part": part | {"text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", place | {"delta": piece, "logprobs": []}
            yield "output_text.done", place | {"text": part["text"], "logprobs": []}
            yield "content_part.done", place | {"part": part}
        elif item["type"] == "function_call":
            empty = item | {"status": "in_progress", "arguments": ""}
            yield "output_item.added", {"output_index": index, "item": empty}
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", place | {"delta": piece}
            yield "function_call_arguments.done", place | {"name": item["name"], "arguments": item["arguments"]}
        else:
            part = item["summary"][0]
            place["summary_index"] = 0
            yield "output_item.added", {"output_index": index, "item": item | {"summary": []}}
            yield "reasoning_summary_part.added", place | {"part": part | {"text": ""}}
            yield "reasoning_summary_text.delta", place | {"delta": part["text"]}
            yield "reasoning_summary_text.done", place | {"text": part["text"]}
            yield "reasoning_summary_part.done", place | {"part": part}
        yield "output_item.done", {"output_index": index, "item": item}
    yield whole["status"], {"response": whole}
