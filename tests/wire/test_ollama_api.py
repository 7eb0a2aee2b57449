"""Ollama's own API, as a program calls it."""

import json
from dataclasses import replace

import pytest
from support.standin import StandIn
from support.tiny import write_tiny

import teamgap
from teamgap.models.pricing.prices import Price
from teamgap.models.spec import spec_from
from teamgap.wire.faults import Fault
from teamgap.wire.formats import FORMATS
from teamgap.wire.rewriting import rewritten

CHAT, GENERATE = FORMATS["ollama"], FORMATS["ollama-generate"]
PROGRAM = """
def call(path, **body):
    data = json.dumps(body).encode() if body else None
    lines = urllib.request.urlopen(f"http://{os.environ['OLLAMA_HOST']}/api/{path}", data).read().splitlines()
    return [json.loads(line) for line in lines]
def generate(seat, prompt):
    events = call("generate", model="m", system=f"You are the {seat}.", prompt=prompt)
    return "".join(each["response"] for each in events)
assert call("tags")[0]["models"] and call("show", model="m")[0]["capabilities"]
assert call("embed", model="nomic-embed-text", input=task)[0]["embeddings"]
return generate("lead", generate("clerk", task))
"""


def lines(*events):
    return b"".join(json.dumps(each).encode() + b"\n" for each in events)


def piece(text, **fields):
    return {"model": "m", "message": {"role": "assistant", "content": text}, "done": False} | fields


END = piece("", done=True, done_reason="stop", prompt_eval_count=9, eval_count=2)


def test_results_answer_their_calls_by_name_and_else_in_order():
    calls = [{"function": {"name": name, "arguments": {}}} for name in ("city", "price", "price")]
    results = [{"role": "tool", "tool_name": "price", "content": "7"}, *[{"role": "tool", "content": "?"}] * 2]
    turn, *items = CHAT.read_request({"messages": [{"role": "assistant", "tool_calls": calls}, *results]}).items
    city, first, second = (call.id for call in turn.tool_calls)
    assert [(item.tool, item.call_id) for item in items] == [("price", first), ("city", city), ("price", second)]


@pytest.mark.parametrize(("own", "sent"), [(None, 50), (-1, 50), (7, 7)])
def test_a_cap_is_added_only_where_there_is_none(own, sent):
    body = CHAT.for_upstream({"options": {"num_predict": own, "seed": 1}}, 50)
    assert body == {"options": {"num_predict": sent, "seed": 1}}


def test_a_stream_is_read_under_any_label_and_can_be_renamed():
    raw = lines(piece("It is Ly"), piece("on."), END)
    assert CHAT.as_sent(CHAT.as_events(raw)) == raw
    assert CHAT.read_response(raw)[0].usage == {"input": 9, "output": 2}
    edited = rewritten(CHAT.as_events(raw), lambda text: [(6, 10, "Rome")] * ("Lyon" in text), CHAT.volatile.pieces)
    assert CHAT.read_response(edited)[0].text == "It is Rome."


@pytest.mark.parametrize(("last", "told"), [(piece("on"), "ended before"), ({"error": "the runner died"}, "died")])
def test_a_stream_that_fails_is_a_fault(last, told):
    with pytest.raises(Fault, match=told):
        CHAT.read_response(CHAT.as_events(lines(piece("Ly"), last)))


def test_a_raw_prompt_takes_instructions_and_notes_at_its_start():
    body = GENERATE.with_instructions(GENERATE.with_note({"prompt": "[INST] Go [/INST]", "raw": True}, "B"), "A")
    assert body == {"prompt": "A\n\nB\n\n[INST] Go [/INST]", "raw": True}


@pytest.mark.parametrize(
    ("model", "address", "is_free"),
    [
        ("gpt-oss:120b", "http://127.0.0.1:11434/api/chat", True),
        ("gpt-oss:120b-cloud", "http://127.0.0.1:11434/api/chat", False),
        ("gpt-oss:120b", "https://ollama.com/api/chat", False),
    ],
)
def test_only_a_local_model_is_free(model, address, is_free):
    assert Price(replace(spec_from("ollama", model, {}, ""), served_at=address)).known == is_free


def model(request):
    """The lead is right if it is told the four steps, or sees the task."""
    if "clerk" in request.system:
        return "I have passed it on to the lead."
    return "ok" if "four steps" in request.system or "t0" in request.items[0].text else "I cannot tell."


@pytest.mark.slow
def test_a_program_lists_embeds_and_generates_for_nothing_under_a_budget(monkeypatch):
    with StandIn(model) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        write_tiny(PROGRAM)
        conditions = ["team", "four-steps:lead", "mute:clerk", "solo-split"]
        rows = teamgap.run("tiny.yaml", conditions=conditions, budget=1, out="run", report=False).episodes()
    scores = {row["condition"]: (row["score"], row["cost"]) for row in rows}
    assert scores == {"team": (0, 0), "four-steps:lead": (1, 0), "mute:clerk": (0, 0), "solo-split": (1, 0)}
    chats = [call for call in server.calls if call.request]
    assert len(chats) == 5 and not any("options" in call.body for call in chats)
