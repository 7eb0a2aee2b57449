"""The stand-in refuses what the providers refuse. If it did not, passing it would prove nothing."""

import httpx2
import pytest
from support.standin import StandIn

THINKING = {"type": "enabled", "budget_tokens": 1024}
HELLO = {"role": "user", "content": "Hello"}
CLAUDE = {"model": "m", "max_tokens": 2000, "messages": [HELLO], "tools": [{"name": "get", "input_schema": {}}]}

ASK = {"role": "user", "content": [{"text": "Go."}]}
USE = {"toolUse": {"toolUseId": "a", "name": "get", "input": {}}}
RESULT = {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [{"text": "Lyon"}]}}]}
TOOLS = {"tools": [{"toolSpec": {"name": "get", "inputSchema": {"json": {}}}}]}
FORGED = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "AAAA"}}}
CONVERSE = {"messages": [ASK, {"role": "assistant", "content": [USE]}, RESULT], "toolConfig": TOOLS}

CALL = {"functionCall": {"name": "get", "args": {}}}
GO, GOT = {"parts": [{"text": "Go."}]}, {"parts": [{"functionResponse": {"name": "get", "response": {}}}]}

SOUND = {
    "/v1/chat/completions": {"model": "m", "messages": [HELLO]},
    "/v1/responses": {"model": "m", "input": "Hello"},
    "/v1/messages": CLAUDE | {"thinking": THINKING},
    "/openai/deployments/d/chat/completions?api-version=2024-02-01": {"messages": [HELLO]},
    "/model/a.b/converse": CONVERSE | {"additionalModelRequestFields": {"thinking": THINKING}},
    "/v1beta/models/gemini-3-flash:generateContent": {"contents": [GO]},
    "/api/chat": {"model": "m", "messages": [HELLO]},
}
CHAT, RESPONSES, MESSAGES, AZURE, BEDROCK, GEMINI, OLLAMA = SOUND


def by_the_model(*parts):
    return {"role": "model", "parts": list(parts)}


@pytest.fixture(scope="module")
def post():
    headers = {"authorization": "Bearer k", "anthropic-version": "2023-06-01"}
    with StandIn() as server, httpx2.Client(base_url=server.url, headers=headers, trust_env=False) as client:
        yield client.post


@pytest.mark.parametrize(
    ("path", "change", "told"),
    [
        *((path, {"extra": 1}, "extra") for path in (CHAT, RESPONSES, MESSAGES, BEDROCK, GEMINI)),
        (CHAT, {"response_format": {"type": "json_object"}}, "the word 'json'"),
        (RESPONSES, {"tool_choice": "required"}, "'tools'"),
        (MESSAGES, {"tool_choice": {"type": "any"}}, "forces tool use"),
        (MESSAGES, {"max_tokens": 1000}, "budget_tokens"),
        (AZURE, {"max_completion_tokens": 9}, "Unrecognized"),
        (BEDROCK, {"messages": [ASK, ASK]}, "alternate"),
        (BEDROCK, {"messages": [*CONVERSE["messages"][:2], ASK]}, "Expected toolResult"),
        (BEDROCK, {"toolConfig": None}, "toolConfig field must be defined"),
        (BEDROCK, {"messages": [{"role": "user", "content": [{"text": " "}]}]}, "blank"),
        (BEDROCK, {"messages": [ASK, {"role": "assistant", "content": [FORGED, USE]}, RESULT]}, "signature"),
        (BEDROCK, {"toolConfig": TOOLS | {"toolChoice": {"any": {}}}}, "forces tool use"),
        (GEMINI, {"contents": [GO, by_the_model(CALL), GOT]}, "missing a thought_signature"),
        (GEMINI, {"contents": [GO, by_the_model(CALL | {"thoughtSignature": "AAAA"}), GOT]}, "Corrupted"),
        (GEMINI, {"contents": [GO, GOT]}, "immediately after"),
        (GEMINI, {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}, "without function_declarations"),
        (OLLAMA, {"messages": [ASK]}, "cannot unmarshal"),
    ],
)
def test_one_change_makes_a_sound_request_invalid(post, path, change, told):
    assert post(path, json=SOUND[path]).status_code == 200
    refusal = post(path, json={name: value for name, value in (SOUND[path] | change).items() if value is not None})
    assert refusal.status_code == 400 and told in refusal.text
