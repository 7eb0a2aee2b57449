"""OpenAI's and Anthropic's formats, against the providers' own SDKs, the stand-in and recordings of real calls."""

import copy
import json
from dataclasses import replace

import anthropic
import httpx2
import openai
import pytest
import yaml
from support.helpers import shared
from support.standin import Cut, Raw, Say, StandIn, use

from teamgap.core.events import Tool, ToolCall
from teamgap.wire.faults import Fault
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Item

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
TEXT = 'Grüße\u2028 "usage": {}\n\ndata: [DONE] 🙂'
ASK = {"role": "user", "content": "Where is order 7?"}
GET = {"name": "get", "description": "Looks up."}
OPENING = {
    "chat": {
        "messages": [{"role": "system", "content": "Be brief."}, ASK],
        "tools": [{"type": "function", "function": GET | {"parameters": SCHEMA}}],
        "tool_choice": "auto",
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [ASK],
        "tools": [{"type": "function", **GET, "parameters": SCHEMA}],
    },
    "messages": {"system": "Be brief.", "messages": [ASK], "tools": [GET | {"input_schema": SCHEMA}], "max_tokens": 99},
}
every_format = pytest.mark.parametrize("name", OPENING)
both_ways = pytest.mark.parametrize("stream", [False, True])


def looks_up(request):
    if any(item.role == "tool" for item in request.items) or not request.tools:
        return TEXT
    return Say("Looking.", [use("get", order=7), use("get", order=8)], reasoning="I should look.", cached=3)


@pytest.fixture(scope="module")
def server():
    with StandIn() as model, httpx2.Client(trust_env=False) as client:
        yield model, client


@pytest.fixture
def model(server):
    server[0].respond = looks_up
    return server[0]


@pytest.fixture
def post(server, model):
    def send(name, body):
        url = f"{model.url}/v1/{'chat/completions' if name == 'chat' else name}"
        return server[1].post(url, json=body, headers={"anthropic-version": "2023-06-01"})

    return send


def opening(name, stream=False):
    return copy.deepcopy(OPENING[name]) | {"model": "m", "stream": stream}


def through_sdk(name, raw, stream, status=200):
    """What the provider's own SDK makes of a response, as a plain object."""
    kind = "text/event-stream" if stream else "application/json"
    transport = httpx2.MockTransport(lambda _: httpx2.Response(status, content=raw, headers={"content-type": kind}))
    options = {"api_key": "k", "base_url": "http://127.0.0.1", "max_retries": 0, "_strict_response_validation": True}
    options["http_client"] = httpx2.Client(transport=transport)
    if name == "messages":
        api, final = anthropic.Anthropic(**options).messages, "get_final_message"
        asked = {"messages": [ASK], "max_tokens": 9}
    elif name == "chat":
        api, final, asked = openai.OpenAI(**options).chat.completions, "get_final_completion", {"messages": [ASK]}
    else:
        api, final, asked = openai.OpenAI(**options).responses, "get_final_response", {"input": "?"}
    if not stream:
        return api.create(model="m", **asked)
    with api.stream(model="m", **asked) as events:
        return getattr(events, final)()


def said(name, parsed):
    if name == "chat":
        return parsed.choices[0].message.content
    if name == "responses":
        return parsed.output_text
    return "".join(block.text for block in parsed.content if block.type == "text")


def after_tools(name, post):
    """A request that carries the model's signed turn and its two results."""
    body = opening(name)
    answer = post(name, body).json()
    if name == "chat":
        turn = answer["choices"][0]["message"]
        results = [{"role": "tool", "tool_call_id": call["id"], "content": "sent"} for call in turn["tool_calls"]]
        body["messages"] += [turn, *results]
    elif name == "responses":
        ids = [item["call_id"] for item in answer["output"][2:]]
        body["input"] += answer["output"]
        body["input"] += [{"type": "function_call_output", "call_id": each, "output": "sent"} for each in ids]
    else:
        results = [{"type": "tool_result", "tool_use_id": b["id"], "content": "sent"} for b in answer["content"][2:]]
        body["messages"] += [{"role": "assistant", "content": answer["content"]}, {"role": "user", "content": results}]
    return body | {"service_tier": "auto"}


def sse(*events):
    return b"".join(b"data: %b\n\n" % (e if isinstance(e, bytes) else json.dumps(e).encode()) for e in events)


def delta(ending=None, index=0, **fields):
    return {"id": "c", "choices": [{"index": index, "delta": fields, "finish_reason": ending}]}


@every_format
@both_ways
def test_a_reply_is_read_with_its_calls_and_what_was_billed(name, stream, model, post):
    wire = FORMATS[name]
    raw = post(name, wire.for_upstream(opening(name, stream), None)).content
    reply, response_id = wire.read_response(raw)
    parsed, billed = through_sdk(name, raw, stream), model.calls[-1]
    assert (reply.text, response_id, reply.finish) == ("Looking.", parsed.id, "stop")
    assert said(name, parsed) == "Looking."
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == [
        ("get", {"order": 7}),
        ("get", {"order": 8}),
    ]
    assert (reply.usage["input"], reply.usage["output"], reply.usage["cached"]) == (billed.input, billed.output, 3)


@every_format
def test_a_history_reads_alike_in_every_format(name, post):
    request = FORMATS[name].read_request(after_tools(name, post))
    ask, turn, *results = request.items
    assert (request.system, request.tools) == ("Be brief.", (Tool("get", "Looks up.", SCHEMA),))
    assert (ask, turn.role, turn.text) == (Item("user", ASK["content"]), "assistant", "Looking.")
    assert results == [Item("tool", "sent", tool="get", call_id=call.id) for call in turn.tool_calls]
    assert len(results) == 2


@every_format
def test_edits_are_accepted_and_change_nothing_else(name, model, post):
    wire, body = FORMATS[name], after_tools(name, post)
    before, original = wire.read_request(body), copy.deepcopy(body)
    edited = wire.for_upstream(wire.with_note(wire.with_instructions(body, "Check."), "A note."), 99)
    assert post(name, edited).status_code == 200
    got = model.calls[-1]
    assert got.request.system == "Be brief.\n\nCheck."
    if name == "chat":
        assert got.request.items == (*before.items[:-1], replace(before.items[-1], text="sent\n\nA note."))
    else:
        assert got.request.items == (*before.items, Item("user", "A note."))
    assert (got.request.max_tokens, got.body["service_tier"], body) == (99, "auto", original)


@every_format
def test_instructions_are_added_where_there_were_none(name):
    body = {"input": "hi"} if name == "responses" else {"messages": [{"role": "user", "content": "hi"}]}
    request = FORMATS[name].read_request(FORMATS[name].with_instructions(body, "Check."))
    assert (request.system, request.items) == ("Check.", (Item("user", "hi"),))


def test_instructions_given_as_messages_grow_at_their_end():
    body = {"instructions": "A", "input": [{"role": "developer", "content": [{"type": "input_text", "text": "B"}]}]}
    wire = FORMATS["responses"]
    assert wire.read_request(wire.with_instructions(body, "C")).system.split() == ["A", "B", "C"]


@pytest.mark.parametrize("name", ["chat", "messages"])
def test_a_begun_reply_stays_last(name):
    begun = {"role": "assistant", "content": "{"}
    assert FORMATS[name].with_note({"messages": [ASK, begun]}, "A note.")["messages"][-1] == begun


@every_format
def test_a_question_keeps_the_model_instructions_and_settings(name, model, post):
    like = after_tools(name, post) | {"stream": True, "stream_options": {"include_usage": True}, "temperature": 0.3}
    if name != "chat":
        del like["stream_options"]
    assert post(name, FORMATS[name].question(like, "Well?")).status_code == 200
    got = model.calls[-1]
    assert (got.request.system, got.request.items) == ("Be brief.", (Item("user", "Well?"),))
    assert (got.request.tools, got.request.stream, got.body["temperature"]) == ((), True, 0.3)


@every_format
def test_a_question_keeps_the_one_tool_that_carries_the_answer(name, model, post):
    like = after_tools(name, post)
    (tool,) = FORMATS[name].read_request(like).tools
    assert post(name, FORMATS[name].question(like, "Well?", tool.name)).status_code == 200
    assert (model.calls[-1].request.tools, model.calls[-1].request.items) == ((tool,), (Item("user", "Well?"),))


@every_format
@both_ways
def test_our_own_tool_call_is_read_by_the_sdk(name, stream):
    raw = FORMATS[name].response(opening(name, stream), '{"note":"none"}', "report")
    (call,) = FORMATS[name].read_response(raw)[0].tool_calls
    assert (call.name, json.loads(call.arguments)) == ("report", {"note": "none"})
    read = through_sdk(name, raw, stream).model_dump_json()
    assert "report" in read and "note" in read and call.id in read


@every_format
@both_ways
def test_our_own_response_is_read_by_the_sdk_and_costs_nothing(name, stream):
    raw = FORMATS[name].response(opening(name, stream), TEXT)
    reply, _ = FORMATS[name].read_response(raw)
    assert said(name, through_sdk(name, raw, stream)) == reply.text == TEXT
    assert not any(reply.usage.values())


@every_format
def test_our_own_error_is_read_by_the_sdk(name):
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError), match="the budget is spent"):
        through_sdk(name, FORMATS[name].error("the budget is spent"), stream=False, status=400)


@every_format
@both_ways
def test_a_response_cut_anywhere_is_a_fault(name, stream):
    raw = FORMATS[name].response(opening(name, stream), "hello")
    last_needed = raw.index(b'"stop"') if name == "chat" else len(raw.rstrip()) - 1
    for end in range(0, last_needed, 3):
        with pytest.raises(Fault) as caught:
            FORMATS[name].read_response(raw[:end])
        assert (caught.value.kind, caught.value.maybe_billed) == ("temporary", True)


@every_format
def test_an_error_inside_a_stream_is_a_fault(name):
    whole = FORMATS[name].response(opening(name, stream=True), "hello")
    raw = whole[: whole.index(b"\n\n") + 2] + sse({"type": "error", "error": {"message": "Overloaded"}}, b"[DONE]")
    with pytest.raises(Fault, match="Overloaded"):
        FORMATS[name].read_response(raw)


def test_a_failed_response_is_a_fault_with_its_bill():
    usage = {"input_tokens": 5, "output_tokens": 2}
    failed = {"status": "failed", "output": [], "error": {"message": "It broke"}, "usage": usage}
    with pytest.raises(Fault, match="It broke") as caught:
        FORMATS["responses"].read_response(sse({"type": "response.failed", "response": failed}))
    assert caught.value.billed.usage == {"input": 5, "output": 2}


@pytest.mark.parametrize(
    ("name", "usual", "unusual"),
    [("chat", b'"stop"', b"null"), ("chat", b'"stop"', b'"odd"'), ("messages", b'"end_turn"', b'"pause_turn"')],
)
@both_ways
def test_an_unusual_ending_is_still_read(name, usual, unusual, stream):
    raw = FORMATS[name].response(opening(name, stream), "hello").replace(usual, unusual)
    assert FORMATS[name].read_response(raw)[0].text == "hello"


def test_an_ending_that_reports_a_failure_is_a_fault():
    with pytest.raises(Fault, match="broke off"):
        FORMATS["chat"].read_response(sse(delta(content="hel"), delta("error"), b"[DONE]"))


@every_format
@both_ways
def test_a_reply_that_reaches_the_cap_ends_with_length(name, stream, model, post):
    model.respond = lambda request: "word " * 500
    raw = post(name, FORMATS[name].for_upstream(opening(name, stream), 99)).content
    reply, _ = FORMATS[name].read_response(raw)
    assert (reply.finish, reply.usage["output"]) == ("length", 99)


def test_the_cap_has_the_name_that_the_model_takes_and_covers_every_choice():
    wire = FORMATS["chat"]
    assert wire.for_upstream({"model": "o4-mini"}, 50) == {"model": "o4-mini", "max_completion_tokens": 50}
    assert wire.for_upstream({"model": "smollm2"}, 50) == {"model": "smollm2", "max_tokens": 50}
    assert wire.for_upstream({"max_tokens": 7}, 50) == {"max_tokens": 7}
    assert wire.read_request({"messages": [], "max_tokens": 7, "n": 3}).max_tokens == 21


USAGE = {"prompt_tokens": 11, "completion_tokens": 4}


@pytest.mark.parametrize(
    "ending",
    [
        [delta("stop"), {"choices": [], "usage": USAGE}],
        [delta("stop") | {"usage": USAGE}],
        [delta("stop"), delta(content="") | {"usage": USAGE}],
        [delta("stop") | {"x_groq": {"usage": USAGE}}],
        [{"choices": [{"delta": {}, "finish_reason": "stop", "usage": USAGE}]}],
        [delta() | {"usage": USAGE | {"completion_tokens": 1}}, delta("stop") | {"usage": USAGE}, delta()],
        [delta("stop", index=1, content="other"), delta("stop"), {"usage": USAGE}],
    ],
)
def test_usage_is_found_wherever_a_stream_puts_it(ending):
    reply, response_id = FORMATS["chat"].read_response(sse({"id": "", "choices": []}, delta(content="hi"), *ending))
    assert (reply.text, reply.usage, response_id) == ("hi", {"input": 11, "output": 4}, "c")


def test_streamed_calls_that_share_an_index_stay_apart():
    calls = [{"index": 0, "id": each, "function": {"name": "get", "arguments": "{}"}} for each in "ab"]
    reply, _ = FORMATS["chat"].read_response(sse(*(delta(tool_calls=[call]) for call in calls), delta("tool_calls")))
    assert reply.tool_calls == (ToolCall("get", "{}", "a"), ToolCall("get", "{}", "b"))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("size", [1, 2, 7, 100, 10**6])
def test_the_filter_drops_only_the_usage_that_we_asked_for(size, line_end, model, post):
    model.respond = lambda request: TEXT
    wire, body = FORMATS["chat"], opening("chat", stream=True)
    *events, usage, done, _ = post("chat", wire.for_upstream(body, None)).content.split(b"\n\n")
    assert json.loads(usage[5:])["usage"]["prompt_tokens"] == model.calls[-1].input
    raw, wanted = ((line_end * 2).join(each) for each in ([*events, usage, done], [*events, done]))
    keep = wire.stream_filter(body)
    passed = b"".join(keep(raw[start : start + size]) for start in range(0, len(raw), size)) + keep(b"")
    assert passed == wanted
    parsed = through_sdk("chat", passed, stream=True)
    assert (said("chat", parsed), parsed.usage) == (TEXT, None)
    assert wire.stream_filter(wire.for_upstream(body, None))(raw) == raw


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_the_filter_drops_the_usage_from_whole_events(separators):
    events = [delta(content="a") | {"usage": None}, {"choices": [], "usage": USAGE}]
    said, usage = (sse(json.dumps(event, separators=separators).encode()) for event in events)
    keep = FORMATS["chat"].stream_filter({"stream": True})
    assert [keep(said), keep(usage), keep(said + usage + said)] == [said, b"", said + said]


def test_the_filter_holds_back_no_event():
    keep = FORMATS["chat"].stream_filter({"stream": True})
    events = [{"choices": [], "prompt_filter_results": []}, delta(content="a"), delta("stop") | {"usage": USAGE}]
    for chunk in [b": waiting\n\n", *map(sse, events), sse({"error": "x", "usage": USAGE})]:
        assert keep(chunk) == chunk


@pytest.mark.parametrize("rest", [b'{"plain": 1}', sse(delta("stop")).strip()])
def test_the_filter_loses_no_end_that_lacks_its_empty_line(rest):
    keep = FORMATS["chat"].stream_filter({"stream": True})
    assert keep(rest[:5]) + keep(rest[5:]) + keep(b"") == rest


@every_format
@pytest.mark.parametrize("history", [7, [7], [{"role": "user", "content": 7}], {"role": "user"}])
def test_a_body_of_another_shape_is_refused(name, history):
    for body in ({"messages": history, "input": history}, {}):
        with pytest.raises(ValueError, match="no request"):
            FORMATS[name].read_request(body)


@pytest.mark.parametrize(("file", "calls", "prompts"), [("autogen_team.yaml", 4, 2), ("crewai_crew.yaml", 3, 2)])
def test_real_recordings_are_read(file, calls, prompts):
    systems = []
    for each in yaml.safe_load((shared("recorded-calls") / file).read_text())["interactions"]:
        body, raw = json.loads(each["request"]["body"]), each["response"]["body"]["string"].encode()
        request = FORMATS["chat"].read_request(body)
        reply, response_id = FORMATS["chat"].read_response(raw)
        parsed = through_sdk("chat", raw, stream=False)
        message = parsed.choices[0].message
        assert (reply.text, response_id) == (message.content or "", parsed.id)
        assert [call.id for call in reply.tool_calls] == [call.id for call in message.tool_calls or []]
        assert reply.usage == {"input": parsed.usage.prompt_tokens, "output": parsed.usage.completion_tokens}
        assert len(request.items) == len(body["messages"]) - 1
        systems.append(request.system)
    assert (len(systems), len(set(systems))) == (calls, prompts)


@every_format
def test_the_stand_in_refuses_a_call_without_its_result(name, post):
    body = after_tools(name, post)
    body["input" if name == "responses" else "messages"][-1] = ASK
    assert post(name, body).status_code == 400


def test_the_stand_in_holds_histories_embeds_and_fails_on_demand(model):
    client = openai.OpenAI(base_url=f"{model.url}/v1", api_key="k", max_retries=0)
    first = client.responses.create(**opening("responses"))
    results = [{"type": "function_call_output", "call_id": c.call_id, "output": "sent"} for c in first.output[2:]]
    assert client.responses.create(model="m", input=results, previous_response_id=first.id).output_text == TEXT
    request = model.calls[-1].request
    assert ([item.tool for item in request.items], request.follows) == (["", "", "get", "get"], first.id)
    one, same = client.embeddings.create(model="e", input=["a", "a"], dimensions=4).data
    assert (one.embedding, len(one.embedding)) == (same.embedding, 4)
    for failure, error in ((Raw(429), openai.RateLimitError), (Cut(), openai.APIConnectionError)):
        model.respond = lambda request, failure=failure: failure
        with pytest.raises(error):
            client.chat.completions.create(**opening("chat"))
