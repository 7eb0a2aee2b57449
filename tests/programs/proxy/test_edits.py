"""What teamgap changes never breaks a valid request. The refusals are worded as the providers word them."""

import hashlib
import json
from pathlib import Path

import pytest
from support.standin import Raw, Say, use
from support.tiny import write_tiny

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

TWO_SEATS = """
def look(seat, chat):
    body = {"model": "gpt-5.4-mini", "tools": [{"type": "function", "function": {"name": "look_up"}}]}
    chat = chat or [{"role": "system", "content": f"You are the {seat}."}, {"role": "user", "content": task}]
    said = json.loads(post("/chat/completions", body | {"messages": chat}))["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": f"{seat} fact {len(chat)}"}
    return [*chat, said, result]
clerk = lead = None
for _ in range(3):
    clerk, lead = look("clerk", clerk), look("lead", lead)
return "ok"
"""
THINKING = """
def claude(system, chat):
    body = {"model": "claude-sonnet-4-5", "max_tokens": 99, "system": system, "messages": chat}
    body["tools"] = [{"name": "look_up", "input_schema": {"type": "object"}}]
    raw = post("/messages", body, headers={"anthropic-version": "2023-06-01"})
    return {"role": "assistant", "content": json.loads(raw)["content"]}
def look(system, chat):
    said = claude(system, chat)
    result = {"type": "tool_result", "tool_use_id": said["content"][-1]["id"], "content": f"{system[:17]} {len(chat)}"}
    return [*chat, said, {"role": "user", "content": [result]}]
clerk = lead = [{"role": "user", "content": task}]
"""


def of(rows, condition):
    return next(row for row in rows if row["condition"] == condition)


def test_a_server_that_refuses_our_stream_options_is_asked_without_them(play, upstream):
    refusal = {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs"}]}
    upstream.respond = lambda _: Raw(422, refusal) if "stream_options" in upstream.calls[-1].body else "ok"
    write_tiny("return 'ok' if '\"ok\"' in ask(task, stream=True) else 'no'", tasks=3)
    assert [row["score"] for row in play()] == [1, 1, 1]
    assert [call.status for call in upstream.calls] == [422, 200, 200, 200]


def test_the_budget_holds_where_a_stream_gives_no_usage(play, upstream):
    upstream.respond = lambda _: Raw(400, "Bad") if "stream_options" in upstream.calls[-1].body else "ok " * 2000
    write_tiny("return ask(task, stream=True, max_tokens=1000)[:9]", tasks=9, prices={"gpt-5.4-mini": "0/10"})
    play(budget=0.035)
    assert upstream.bill["output"] == 3000


def test_notes_stay_in_place_and_never_follow_a_tool_as_the_user(play, upstream):
    def mistral(request):
        roles = " ".join(item.role for item in request.items)
        if "tool user" in roles or "user user" in roles:
            return Raw(400, "Unexpected role 'user' after role 'tool'")
        return [use("look_up")]

    upstream.respond = mistral
    write_tiny(TWO_SEATS)
    assert of(play(conditions="team-pooled"), "team-pooled")["score"] == 1
    *_, before, last = (call.body["messages"] for call in upstream.calls if "lead" in call.request.system)
    assert last[: len(before)] == before
    assert [json.dumps(last).count(f"clerk fact {n}") for n in (2, 4)] == [1, 1]


@pytest.fixture
def claude(upstream):
    """Signs each thinking block with the model and all that precedes it."""

    def seal(body, messages):
        return hashlib.sha256(json.dumps([body["model"], body["system"], messages]).encode()).hexdigest()

    def respond(body):
        for place, message in enumerate(body["messages"]):
            first = message["content"][0]
            if isinstance(first, dict) and first.get("signature") not in (None, seal(body, body["messages"][:place])):
                return Raw(400, f"messages.{place}.content.0: Invalid `signature` in `thinking` block")
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": seal(body, body["messages"])}
        call = {"type": "tool_use", "id": f"toolu_{len(upstream.calls)}", "name": "look_up", "input": {}}
        usage = {"input_tokens": 9, "output_tokens": 9}
        return Raw(200, {"id": "msg_1", "content": [thinking, call], "stop_reason": "tool_use", "usage": usage})

    upstream.other_paths["/v1/messages"] = respond
    return upstream


@pytest.mark.parametrize("clock", ["", " It is {datetime.datetime.now().isoformat()}."])
def test_a_bound_thinking_block_stays_valid_under_notes_and_replay(play, claude, clock):
    body = f"""
import datetime
systems = f"You are the clerk.{clock}", f"You are the lead.{clock}"
for _ in range(3):
    clerk, lead = look(systems[0], clerk), look(systems[1], lead)
return "ok"
"""
    write_tiny(THINKING + body)
    pooled = of(play(conditions="team-pooled"), "team-pooled")
    assert {call.status for call in claude.calls} == {200}
    assert (pooled["score"], pooled["calls"]) == (1, 6 if clock else 3)


def test_an_interrupted_play_with_bound_blocks_and_notes_resumes(play, claude):
    body = 'for _ in range(3):\n    clerk, lead = look("You are the clerk.", clerk), look("You are the lead.", lead)'
    write_tiny(f'{THINKING}{body}\nreturn "ok"')
    respond = claude.other_paths["/v1/messages"]
    claude.other_paths["/v1/messages"] = lambda body: Raw(402, "Pay") if len(claude.calls) == 8 else respond(body)
    assert of(play(conditions="team-pooled"), "team-pooled")["score"] is None
    assert of(play(conditions="team-pooled"), "team-pooled")["score"] == 1
    assert [call.status for call in claude.calls[7:]] == [402, 200, 200]


def test_another_model_s_signed_reasoning_is_left_out(play, upstream):
    def respond(request):
        has_thinking = '"thinking"' in json.dumps(upstream.calls[-1].body)
        if "opus" in request.model and has_thinking:
            return Raw(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
        return Say(calls=[use("look_up")], reasoning="Hm.")

    upstream.respond = respond
    write_tiny(THINKING + 'look("You are the lead.", look("You are the clerk.", clerk))\nreturn "ok"')
    assert of(play(conditions="strong:lead", strong="claude-opus-4-5"), "strong:lead")["score"] == 1
    assert [block["type"] for block in upstream.calls[-1].body["messages"][1]["content"]] == ["tool_use"]


REFUSALS = {
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
    "Use 'max_completion_tokens' instead.",
    "temperature": "Unsupported value: 'temperature' does not support 0.2 with this model. "
    "Only the default (1) value is supported.",
    "top_p": "Unsupported parameter: 'top_p' is not supported with this model.",
    "stop": "Unsupported parameter: 'stop' is not supported with this model.",
}


@pytest.fixture
def strict(upstream):
    """Only gpt-5.4 refuses these settings, and writes past a stop."""

    def respond(request):
        if request.model != "gpt-5.4":
            return "no"
        refusals = [text for name, text in REFUSALS.items() if name in upstream.calls[-1].body]
        return Raw(400, refusals[0]) if refusals else "ok\nObservation: made up"

    upstream.respond = respond
    return upstream


@pytest.mark.parametrize("stream", [False, True])
def test_a_request_is_fitted_to_the_strong_model(play, strict, stream):
    body = f"""
said = ask(task, max_tokens=50, temperature=0.2, top_p=0.9, stop=["Observation:"], seed=1, stream={stream})
if {stream}:
    chunks = [json.loads(line[5:]) for line in said.splitlines() if line.startswith("data: {{")]
    said = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
return said
"""
    write_tiny(body, tasks=2, score="exact")
    rows = play(conditions="strong:clerk", strong="gpt-5.4")
    assert [row["score"] for row in rows if row["condition"] != "team"] == [1, 1]
    assert [call.status for call in strict.calls].count(400) == len(REFUSALS)
    assert (strict.calls[-1].body["max_completion_tokens"], strict.calls[-1].body["seed"]) == (50, 1)


def test_the_program_s_own_refused_setting_is_not_mended(play, strict):
    write_tiny('return ask(task, model="gpt-5.4", temperature=0.2)')
    assert play()[0]["score"] is None
    assert [call.status for call in strict.calls] == [400]


def test_a_hosted_search_is_a_result_that_reaches_the_others(play, upstream):
    def search(body):
        found = {"type": "mcp_call", "id": "mcp_1", "name": "read", "server_label": "shop", "output": "Due: 68"}
        said = {"type": "message", "content": [{"type": "output_text", "text": "I had a look."}]}
        output = [found, said] if body.get("tools") else [said]
        return Raw(200, {"id": "resp_1", "status": "completed", "output": output})

    upstream.other_paths["/v1/responses"] = search
    upstream.respond = lambda request: "68" if "Due: 68" in request.items[-1].text else "no idea"
    body = """
tools = [{"type": "mcp", "server_label": "shop"}]
post("/responses", {"model": "gpt-5.4-mini", "instructions": "You are the clerk.", "input": task, "tools": tools})
return ask("I had a look.", "lead")
"""
    write_tiny(body)
    Path("tasks.jsonl").write_text('{"input": "What is due?", "expected": 68}')
    rows = play(conditions=())
    assert {row["condition"]: row["score"] for row in rows} == {"solo-split": 1, "team-pooled": 1, "team": 0}
    assert [each["kind"] for each in of(rows, "team")["findings"]] == ["result-not-passed-on"]


def test_an_answer_with_no_one_reading_is_not_scored(play, upstream):
    upstream.respond = lambda _: "I do not think that it is ok"
    write_tiny("return ask(task)")
    (row,) = play()
    assert row["score"] is None and "can be read as right and as wrong" in row["problem"]
