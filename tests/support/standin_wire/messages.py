"""Anthropic's Messages API."""

import json

from support.standin_wire.common import ending, error_type, event, new_id, pieces, require, require_known, signature

STREAM_TYPE = "text/event-stream"
_FIELDS = """billing_policy cache_control compaction container context_management diagnostics fallback_credit_token
fallbacks inference_geo max_tokens mcp_servers messages metadata model output_config output_format resumption
server_timeout_minutes service_tier speed stop_sequences stream system temperature thinking thread tool_choice tools
top_k top_p"""


def error(status, message):
    return {"type": "error", "error": {"type": error_type(status), "message": message}}


def check(body):
    require_known(body, _FIELDS, "{}: Extra inputs are not permitted")
    require(body.get("model"), "model: Field required")
    require("max_tokens" in body, "max_tokens: Field required")
    choice = body.get("tool_choice") or {}
    is_forced = choice.get("type") in ("any", "tool")
    names = [tool.get("name") for tool in body.get("tools") or []]
    require(names or not is_forced, "tool_choice may only be specified while providing tools")
    require(choice.get("name") in (None, *names), "The tool in tool_choice was not found in provided tools")
    check_thinking(body.get("thinking"), body["max_tokens"], body.get("temperature"), is_forced)
    _check_history(body)


def check_thinking(thinking, max_tokens, temperature, is_forced):
    """Claude's rules for a fixed budget, wherever it is served."""
    if (thinking or {}).get("type") == "enabled":
        budget = thinking["budget_tokens"]
        require(budget >= 1024, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
        require(not max_tokens or max_tokens > budget, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        require(temperature in (None, 1), "`temperature` may only be set to 1 when thinking is enabled.")
        require(not is_forced, "Thinking may not be enabled when tool_choice forces tool use.")


def _check_history(body):
    require(body["messages"], "messages: at least one message is required")
    turns = []
    for message in body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        # The API joins neighbouring messages of one role.
        if turns and turns[-1][0] == message["role"]:
            turns[-1][1].extend(blocks)
        else:
            turns.append((message["role"], list(blocks)))
    unanswered = "`tool_use` ids were found without `tool_result` blocks immediately after."
    awaited = set()
    for _, blocks in turns:
        require({block.get("tool_use_id") for block in blocks[: len(awaited)]} == awaited, unanswered)
        for block in blocks[len(awaited) :]:
            require(block["type"] != "tool_result", "unexpected `tool_use_id` found in `tool_result` blocks.")
            if block["type"] == "text":
                require(block["text"].strip(), "text content blocks must contain non-whitespace text")
            if block["type"] == "thinking":
                require(block["signature"] == signature(block["thinking"]), "Invalid `signature` in `thinking` block")
        awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}
    require(not awaited, unanswered)


def write(body, turn):
    content = []
    if turn.reasoning:
        content.append({"type": "thinking", "thinking": turn.reasoning, "signature": signature(turn.reasoning)})
    if turn.text:
        content.append({"type": "text", "text": turn.text})
    for call in turn.calls:
        content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)})
    whole = {
        "id": new_id("msg_01"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": ending(turn, "max_tokens", "tool_use", "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": turn.input - turn.cached,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": turn.cached,
            "output_tokens": turn.output,
            "service_tier": "standard",
        },
    }
    return whole, _stream(whole)


def _stream(whole):
    begun = whole | {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield event("message_start", message=begun)
    yield event("ping")
    for index, block in enumerate(whole["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(json.dumps(block["input"]))]
        else:
            empty = block | {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
        if kind == "thinking":
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield event("content_block_start", index=index, content_block=empty)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield event("message_delta", delta=stop, usage={"output_tokens": whole["usage"]["output_tokens"]})
    yield event("message_stop")
