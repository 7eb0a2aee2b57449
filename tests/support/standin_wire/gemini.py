"""Google's generateContent, on the Gemini API and on Vertex."""

import base64
import json
import re

from support.standin_wire.common import compact, ending, new_id, pieces, require, require_known, signature

STREAM_TYPE = "text/event-stream"
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_UNKNOWN = 'Invalid JSON payload received. Unknown name "{}": Cannot find field.'
_FIELDS = """cachedContent contents generationConfig labels model safetySettings serviceTier systemInstruction
toolConfig tools"""
_SETTINGS = """audioTimestamp candidateCount enableEnhancedCivicAnswers frequencyPenalty imageConfig logprobs
maxOutputTokens mediaResolution presencePenalty responseFormat responseJsonSchema responseLogprobs responseMimeType
responseModalities responseSchema seed speechConfig stopSequences temperature thinkingConfig topK topP"""
_DATA = "text inlineData fileData functionCall functionResponse executableCode codeExecutionResult"
_PART = f"{_DATA} thought thoughtSignature mediaResolution partMetadata videoMetadata"
_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")


def error(status, message):
    return {"error": {"code": status, "message": message, "status": _STATUSES.get(status, "UNAVAILABLE")}}


def _camel(fields):
    """The API takes either spelling of a name."""
    return {re.sub("_(.)", lambda found: found[1].upper(), name): value for name, value in (fields or {}).items()}


def _many(value):
    return [_camel(each) for each in ([value] if isinstance(value, dict) else value or [])]


def _is_before_3(model):
    return bool(re.match(r"gemini-[12]\b", model))


def check(body):
    body = _camel(body)
    config, is_old = _camel(body.get("generationConfig")), _is_before_3(body["model"])
    require_known(body.keys() - {"stream"}, _FIELDS, _UNKNOWN)
    require_known(config, _SETTINGS, _UNKNOWN)
    has_functions = any(tool.get("functionDeclarations") for tool in _many(body.get("tools")))
    calling = _camel(body.get("toolConfig")).get("functionCallingConfig")
    require(has_functions or not calling, "Function calling config is set without function_declarations.")
    if config.get("responseMimeType") == "application/json" and is_old:
        require(not has_functions, "Function calling with a response mime type: 'application/json' is unsupported")
    if config.get("responseSchema"):
        is_typed = config.get("responseMimeType") in ("application/json", "text/x.enum")
        require(is_typed, "Response_schema with a response mime type 'text/plain' is unsupported")
    if body.get("cachedContent"):
        has_own = any(body.get(name) for name in ("systemInstruction", "tools", "toolConfig"))
        require(not has_own, "CachedContent can not be used with system_instruction, tools or tool_config.")
    if _camel(config.get("thinkingConfig")).get("thinkingBudget") == 0:
        require("-pro" not in body["model"], "Budget 0 is invalid. This model only works in thinking mode.")
    turns = _turns(body)
    _check_results(turns)
    _check_signatures(turns, are_required=not is_old)


def _turns(body):
    """Each role with its parts. A streamed reply may come back as several turns of the model."""
    require(body.get("contents"), "contents is not specified")
    turns = []
    for content in _many(body["contents"]):
        role, parts = content.get("role") or "user", _many(content.get("parts"))
        require(role in ("user", "model"), "Please use a valid role: user, model.")
        require(parts, "contents.parts must not be empty.")
        for part in parts:
            require_known(part, _PART, _UNKNOWN)
            require(part.keys() & {*_DATA.split(), "thoughtSignature"}, "required oneof field 'data' must be set")
        if turns and turns[-1][0] == role == "model":
            turns[-1][1].extend(parts)
        else:
            turns.append((role, parts))
    return turns


def _check_results(turns):
    awaited = 0
    for _, parts in turns:
        results = sum("functionResponse" in part for part in parts)
        require(awaited or not results, "A function response turn must come immediately after a function call turn.")
        require(results == awaited, "The number of function response parts must equal that of function call parts.")
        awaited = sum("functionCall" in part for part in parts)


def _check_signatures(turns, are_required):
    """Only the steps since the user last spoke are checked, and of each only its first call."""
    for role, parts in reversed(turns):
        if role == "user" and not any("functionResponse" in part for part in parts):
            return
        for part in [part for part in parts if "functionCall" in part][:1]:
            given = part.get("thoughtSignature")
            require(given or not are_required, "Function call is missing a thought_signature in functionCall parts.")
            valid = [signature(part["functionCall"]["name"]), *_PLACEHOLDERS]
            valid += [base64.b64encode(each.encode()).decode() for each in _PLACEHOLDERS]
            require(not given or _url_safe(given) in map(_url_safe, valid), "Corrupted thought signature.")


def _url_safe(encoded):
    return encoded.replace("+", "-").replace("/", "_").rstrip("=")


def write(body, turn):
    thoughts = [{"text": turn.reasoning, "thought": True}] if turn.reasoning else []
    calls = [{"functionCall": {"name": call.name, "args": json.loads(call.arguments)}} for call in turn.calls]
    if calls and (turn.reasoning or not _is_before_3(body["model"])):
        calls[0]["thoughtSignature"] = signature(turn.calls[0].name)
    counts = {
        "promptTokenCount": turn.input,
        "candidatesTokenCount": turn.output - turn.thought,
        "thoughtsTokenCount": turn.thought,
        "cachedContentTokenCount": turn.cached,
        "totalTokenCount": turn.input + turn.output,
    }
    head = {"modelVersion": body["model"], "responseId": new_id("")}

    def response(parts, is_last):
        candidate = {"content": {"role": "model", "parts": parts or [{"text": ""}]}, "index": 0}
        usage = {"promptTokenCount": turn.input, "totalTokenCount": turn.input}
        if is_last:
            candidate["finishReason"] = ending(turn, "MAX_TOKENS", "STOP", "STOP")
            usage = {name: count for name, count in counts.items() if count}
        return {"candidates": [candidate], "usageMetadata": usage, **head}

    steps = [[part] for part in [*thoughts, *({"text": piece} for piece in pieces(turn.text))]]
    *first, last = [*steps, calls] if calls or not steps else steps
    events = [*(response(parts, is_last=False) for parts in first), response(last, is_last=True)]
    whole = response([*thoughts, *([{"text": turn.text}] if turn.text else []), *calls], is_last=True)
    return whole, (f"data: {compact(each)}\r\n\r\n".encode() for each in events)
