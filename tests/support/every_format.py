"""A clerk and a lead, each with a tool, in the API that `API` names. Tests copy this file as their program.

A task's words choose the variant: `streamed`, `reasoning` and `schema`.
"""

import json
import os
import ssl
import urllib.request
from functools import cache

API, MODEL = os.environ["API"], os.environ["MODEL"]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
ARGUMENTS = {"type": "object", "properties": {"order": {"type": "integer"}}}
THINKING = {"type": "enabled", "budget_tokens": 1024}
# Loading the certificates takes longer than a call.
OPENER = urllib.request.build_opener(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
AZURE = "https://shop.openai.azure.com/openai"


def answer(task):
    note = ask(task, "order clerk", task, "look_up", "Order 7 ships from Lyon.")
    variant = task.partition("?")[2]
    return ask(task, "lead", f"{variant}\n{note}", "postage", "Postage is free of charge.")


def ask(task, role, text, tool, result):
    stream, reasoning, schema = (word in task for word in ("streamed", "reasoning", "schema"))
    said = CLIENTS[API](f"You are the {role}.", text, tool, result, stream, reasoning, schema)
    return json.loads(said)["text"] if schema else said


def post(url, body, headers):
    """Return a stream's events, or a list that holds the one plain response."""
    sent = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json"} | headers)
    lines = OPENER.open(sent).read().decode().splitlines()
    return [json.loads(line.removeprefix("data:")) for line in lines if line.startswith(("{", "data: {"))]


def chat(system, text, tool, result, stream, reasoning, schema):
    url, login = "https://api.openai.com/v1/chat/completions", {"authorization": f"Bearer {key('OPENAI')}"}
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    tools = [{"type": "function", "function": {"name": tool, "parameters": ARGUMENTS}}]
    body = {"model": MODEL, "messages": messages, "tools": tools, "tool_choice": "auto", "stream": stream}
    if API == "azure-chat":
        url, login = f"{AZURE}/deployments/{MODEL}/chat/completions?api-version=2024-10-21", {"api-key": key("OPENAI")}
        del body["model"]
    if reasoning:
        body["reasoning_effort"] = "high"
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "note", "schema": SCHEMA}}
    while True:
        pieces = [event["choices"][0]["delta" if stream else "message"] for event in post(url, body, login)]
        calls = [call for piece in pieces for call in piece.get("tool_calls", [])]
        if not calls:
            return "".join(piece.get("content") or "" for piece in pieces)
        function = {"name": tool, "arguments": "".join(call["function"]["arguments"] for call in calls)}
        call = {"id": calls[0]["id"], "type": "function", "function": function}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def responses(system, text, tool, result, stream, reasoning, schema):
    url, login = "https://api.openai.com/v1/responses", {"authorization": f"Bearer {key('OPENAI')}"}
    if API == "azure-responses":
        url, login = f"{AZURE}/responses?api-version=2025-04-01-preview", {"api-key": key("OPENAI")}
    items, tools = [{"role": "user", "content": text}], [{"type": "function", "name": tool, "parameters": ARGUMENTS}]
    body = {"model": MODEL, "instructions": system, "input": items, "tools": tools, "stream": stream, "store": False}
    if reasoning:
        body["reasoning"] = {"effort": "high"}
    if schema:
        body["text"] = {"format": {"type": "json_schema", "name": "note", "schema": SCHEMA}}
    while True:
        last = post(url, body, login)[-1]
        output = (last["response"] if stream else last)["output"]
        if output[-1]["type"] == "message":
            return output[-1]["content"][0]["text"]
        items += [*output, {"type": "function_call_output", "call_id": output[-1]["call_id"], "output": result}]


def messages(system, text, tool, result, stream, reasoning, schema):
    login = {"x-api-key": key("ANTHROPIC"), "anthropic-version": "2023-06-01"}
    history, tools = [{"role": "user", "content": text}], [{"name": tool, "input_schema": ARGUMENTS}]
    body = {"model": MODEL, "system": system, "messages": history, "tools": tools, "stream": stream, "max_tokens": 2000}
    if reasoning:
        body["thinking"] = THINKING
    if schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": SCHEMA}}
    while True:
        events = post("https://api.anthropic.com/v1/messages", body, login)
        blocks = [event["content_block"] for event in events if "content_block" in event] or events[0]["content"]
        for event in events:
            if event["type"] == "content_block_delta":
                extend(blocks[event["index"]], event["delta"], ("text", "thinking", "signature", "partial_json"))
        if (use := blocks[-1])["type"] == "text":
            return use["text"]
        use["input"] = use["input"] or json.loads(use.pop("partial_json"))
        history.append({"role": "assistant", "content": blocks})
        results = [{"type": "tool_result", "tool_use_id": use["id"], "content": result}]
        history.append({"role": "user", "content": results})


def gemini(system, text, tool, result, stream, reasoning, schema):
    base = "https://generativelanguage.googleapis.com/v1beta"
    if API == "vertex":
        base = "https://us-east1-aiplatform.googleapis.com/v1/projects/shop/locations/us-east1/publishers/google"
    url = f"{base}/models/{MODEL}:{'streamGenerateContent?alt=sse' if stream else 'generateContent'}"
    contents, config = [{"role": "user", "parts": [{"text": text}]}], {}
    body = {"systemInstruction": {"parts": [{"text": system}]}, "contents": contents, "generationConfig": config}
    body["tools"] = [{"functionDeclarations": [{"name": tool, "parametersJsonSchema": ARGUMENTS}]}]
    body["toolConfig"] = {"functionCallingConfig": {"mode": "AUTO"}}
    if reasoning:
        config["thinkingConfig"] = {"thinkingLevel": "high", "includeThoughts": True}
    if schema:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": SCHEMA}
    while True:
        events = post(url, body, {"x-goog-api-key": key("GOOGLE")})
        parts = [part for event in events for part in event["candidates"][0]["content"]["parts"]]
        if "functionCall" not in parts[-1]:
            return "".join(part["text"] for part in parts if not part.get("thought"))
        contents.append({"role": "model", "parts": parts})
        contents.append(
            {"role": "user", "parts": [{"functionResponse": {"name": tool, "response": {"result": result}}}]}
        )


@cache
def bedrock():
    from botocore.session import Session

    return Session().create_client("bedrock-runtime")


def converse(system, text, tool, result, stream, reasoning, schema):
    point = {"cachePoint": {"type": "default"}}
    history = [{"role": "user", "content": [{"text": text}]}]
    tools = [{"toolSpec": {"name": tool, "inputSchema": {"json": ARGUMENTS}}}, point]
    body = {"modelId": MODEL, "system": [{"text": system}, point], "messages": history, "toolConfig": {"tools": tools}}
    if reasoning:
        body["additionalModelRequestFields"] = {"thinking": THINKING}
    if schema:
        structure = {"jsonSchema": {"schema": json.dumps(SCHEMA)}}
        body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
    while True:
        if stream:
            blocks = gathered(bedrock().converse_stream(**body)["stream"])
        else:
            blocks = bedrock().converse(**body)["output"]["message"]["content"]
        if "text" in blocks[-1]:
            return blocks[-1]["text"]
        returned = {"toolUseId": blocks[-1]["toolUse"]["toolUseId"], "content": [{"text": result}]}
        history += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [{"toolResult": returned}]}]


def gathered(events):
    blocks, block = [], {}
    for event in events:
        block |= event.get("contentBlockStart", {}).get("start", {})
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        extend(block, delta, ["text"])
        if "toolUse" in delta:
            extend(block["toolUse"], delta["toolUse"], ["input"])
        if "reasoningContent" in delta:
            thought = block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"]
            extend(thought, delta["reasoningContent"], ["text", "signature"])
        if "contentBlockStop" in event:
            if "toolUse" in block:
                block["toolUse"]["input"] = json.loads(block["toolUse"]["input"])
            blocks.append(block)
            block = {}
    return blocks


def ollama(system, text, tool, result, stream, reasoning, schema):
    history = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    tools = [{"type": "function", "function": {"name": tool, "parameters": ARGUMENTS}}]
    body = {"model": MODEL, "messages": history, "tools": tools, "think": reasoning}
    if not stream:
        body["stream"] = False
    if schema:
        body["format"] = SCHEMA
    while True:
        said = {"role": "assistant", "tool_calls": []}
        for event in post(f"http://{os.environ['OLLAMA_HOST']}/api/chat", body, {}):
            extend(said, event["message"], ("content", "thinking"))
            said["tool_calls"] += event["message"].get("tool_calls", [])
        if not said["tool_calls"]:
            return said["content"]
        history += [said, {"role": "tool", "tool_name": tool, "content": result}]


def key(provider):
    return os.environ[f"{provider}_API_KEY"]


def extend(whole, piece, names):
    for name in piece.keys() & names:
        whole[name] = whole.get(name, "") + piece[name]


CLIENTS = {
    "chat": chat,
    "azure-chat": chat,
    "responses": responses,
    "azure-responses": responses,
    "messages": messages,
    "gemini": gemini,
    "vertex": gemini,
    "converse": converse,
    "ollama": ollama,
}
