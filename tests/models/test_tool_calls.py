"""Tool calls through every kind of agent. All against a loopback stand-in."""

import asyncio
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from support import sums
from support.provider import Raw, wire
from support.sums import HISTORY, USES, calculating

import teamgap
from teamgap.core.events import Reply, Returned, Tool, ToolCall
from teamgap.core.rules.episode import Episode, stamped
from teamgap.core.rules.table import Question, Table
from teamgap.exports.training import chat_rows
from teamgap.models.build import build_agent
from teamgap.models.function import FunctionAgent
from teamgap.models.pricing.prices import Price
from teamgap.models.pricing.worst_case import worst_case
from teamgap.models.providers.library import Library
from teamgap.models.reasoning.arrival import MOST_CHARACTERS, MOST_TOOL_CALLS, received
from teamgap.models.spec import parse_agent
from teamgap.secrets.keys import hide_keys, keep_secret
from teamgap.store.reader import Store
from teamgap.wire.billing.surcharges import Surcharges
from teamgap.wire.faults import Fault

APIS = {
    "server": ("server",),
    "ollama": ("ollama",),
    "chat": ("openai",),
    "responses": ("openai", "gpt-5-pro"),
    "anthropic": ("anthropic",),
    "streamed": ("anthropic", None, ",max_tokens=20000"),
    "google": ("google",),
}
EVERY_KIND = APIS | {kind: (kind,) for kind in ("openrouter", "azure", "deepseek", "groq", "mistral", "xai")}


def play(*agents):
    """Return the log of one game. The agents answer in order, and the last one answers the rest."""
    table = Table(range(1), {})
    episode = Episode(table, sums.SUMS.play(table, sums.Pair(a=19, b=23), None))
    built = [build_agent(parse_agent(agent), None) if isinstance(agent, str) else agent for agent in agents]

    async def game():
        waiting = list(built)
        try:
            while not episode.done:
                (question,) = episode.pending
                agent = waiting.pop(0) if len(waiting) > 1 else waiting[0]
                episode.submit(question, stamped(received(await agent(question), False), question))
                episode.advance()
        finally:
            for agent in built:
                await agent.close()

    asyncio.run(game())
    return episode.events


def replies(events):
    return [event for event in events if isinstance(event, Reply)]


def first_then_text(**reply):
    answers = iter([lambda call: wire(call, **reply)])
    return lambda call: next(answers, lambda _: "Done.")(call)


def run(agent, **options):
    return teamgap.run(sums.SUMS, teams=[[agent]], conditions="team", n=1, out="run", **options)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_whole_game_with_a_calculator(kind, provider):
    provider.respond = calculating
    first, *rest = replies(play(provider.agent(*EVERY_KIND[kind])))
    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == USES
    assert [reply.text for reply in rest] == ["42"] * 3
    assert [call.tool_history for call in provider.calls] == [[], HISTORY, HISTORY, HISTORY]
    assert [list(call.tools) for call in provider.calls] == [["add"]] * 3 + [[]]
    assert provider.calls[0].tools["add"]["required"] == ["a", "b"]
    assert all("Use the calculator." in json.dumps(call.body) for call in provider.calls)
    assert (first.finish, first.altered, first.usage["output"]) == ("stop", {}, 10)
    assert "whole numbers" in json.dumps(provider.calls[0].body) and "whole numbers" not in json.dumps(first.sent)
    assert bool(provider.calls[0].body.get("stream")) == (kind == "streamed")


def test_a_provider_that_pydantic_ai_calls_itself(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    provider.respond = first_then_text(text="", uses=USES)
    play(Library(parse_agent("openai-chat:gpt-5.4-mini")))
    assert [call.tool_history for call in provider.calls] == [[], HISTORY, HISTORY, []]
    assert "(returned: 42)" in json.dumps(provider.calls[-1].body)


@pytest.mark.parametrize("api", APIS)
def test_a_reply_cut_off_in_a_tool_call_is_a_cut_off_turn(api, provider):
    provider.respond = first_then_text(text="Let me", finish="length", uses=[USES[0], ("add", '{"a": 1')])
    events = play(provider.agent(*APIS[api]))
    first = replies(events)[0]
    assert (first.text, first.finish, first.tool_calls) == ("Let me", "length", ())
    assert not any(isinstance(event, Returned) for event in events)


@pytest.mark.parametrize("api", APIS)
def test_wrong_calls_are_explained_in_a_history_that_providers_take(api, provider):
    wrong = [("add", '{"a": 1,'), ("add", {"a": "one", "b": 2}), ("sub.tract<|x|>", {}), ("add", "[" * 300 + "]" * 300)]
    provider.respond = first_then_text(text=" ", uses=wrong)
    play(provider.agent(*APIS[api]))
    names, arguments, results = zip(*provider.calls[1].tool_history, strict=True)
    assert names == ("add", "add", "sub_tract__x__", "add") and arguments == ({}, {"a": "one", "b": 2}, {}, {})
    for result, says in zip(results, ["Invalid JSON", "a: Input should be", "unknown tool", "Error"], strict=True):
        assert says in result


def test_gemini_goes_on_from_another_model_s_calls_and_is_sent_no_real_signature(provider):
    provider.respond = calculating
    for agents in (["anthropic", "google"], ["google"]):
        provider.calls.clear()
        play(*map(provider.agent, agents))
        _, calls, results = provider.calls[1].body["contents"]
        # Google's documented placeholder, skip_thought_signature_validator, in base64.
        assert calls["parts"][0]["thoughtSignature"] == "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
        assert len(results["parts"]) == 2


def test_a_fixed_thinking_budget_is_left_out_after_a_tool_call_and_the_reply_says_so(provider):
    provider.respond = calculating
    answers = replies(play(provider.agent("anthropic", options=",effort=low")))
    assert ["thinking" in call.body for call in provider.calls] == [True, False, True, True]
    assert [list(reply.altered) for reply in answers] == [[], ["effort"], [], []]
    assert len(provider.calls[1].body["messages"]) == 3


def test_deepseek_gets_the_reasoning_field_that_it_demands_beside_a_call(provider):
    provider.respond = calculating
    play(provider.agent("deepseek", "deepseek-reasoner"))
    (message,) = (message for message in provider.calls[1].body["messages"] if "tool_calls" in message)
    assert "reasoning_content" in message


def test_calls_are_cleaned_on_arrival():
    key = keep_secret("sk-made-up-0123456789")
    (call,) = received(Reply("", tool_calls=(ToolCall(f"{key}\0", f'"{key}\ud800"', key),)), False).tool_calls
    hidden = hide_keys(key)
    assert key not in hidden and call == ToolCall(f"{hidden}\ufffd", f'"{hidden}\ufffd"', hidden)
    for calls in ([ToolCall("add", " " * (MOST_CHARACTERS + 1))], [ToolCall("add", "{}")] * (MOST_TOOL_CALLS + 1)):
        reply = received(Reply("Hi", tool_calls=tuple(calls)), False)
        assert (reply.text, reply.finish, reply.tool_calls) == ("Hi", "oversize", ())


@pytest.mark.parametrize(
    "use",
    [
        {"name": "add", "arguments": {"a": 19, "b": 23}},
        {"id": "x", "type": "function", "function": {"name": "add", "arguments": '{"a": 19, "b": 23}'}},
    ],
)
def test_a_function_that_takes_tools_can_call_them(use):
    offered = []

    def agent(messages, tools):
        offered.append([tool["function"]["name"] for tool in tools])
        if len(messages) == 2:
            return {"tool_calls": [use]}
        return messages[3]["content"]

    assert [reply.text for reply in replies(play(FunctionAgent(parse_agent("py:m:f"), agent)))] == [
        "",
        "42",
        "42",
        "42",
    ]
    assert offered == [["add"]] * 3 + [[]]


@pytest.mark.parametrize("calls", [5, ["add"], [{"name": "add", "arguments": {1}}]])
def test_a_function_s_unreadable_calls_are_an_error(calls):
    with pytest.raises(Fault, match="tool_calls that cannot be read"):
        play(FunctionAgent(parse_agent("py:m:f"), lambda messages, tools: {"tool_calls": calls}))


def test_an_agent_that_takes_no_tools_says_so_and_reads_earlier_calls_as_text(provider, monkeypatch, capsys):
    provider.respond = calculating
    monkeypatch.setattr("sys.stdin", io.StringIO("42\n\n" * 3))
    with_own_tools = FunctionAgent(
        parse_agent("py:m:f"), lambda messages, tools=("own",): tools[0] + messages[3]["content"]
    )
    answers = replies(play(provider.agent(), with_own_tools, "human"))
    assert answers[1].text == "own(returned: 42)\n(returned: 2)"
    assert [list(reply.altered) for reply in answers] == [[], ["tools"], ["tools"], []]
    assert '(called add with {"a": 19, "b": 23})' in capsys.readouterr().err


def test_the_worst_case_counts_schemas_calls_and_results():
    price = Price(parse_agent("server:m,url=http://127.0.0.1:1,price=1/0"))
    user, long = {"role": "user", "content": "Hi"}, "x" * 50_000
    call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": json.dumps({"a": long})}}
    plain = Question([user])
    for question in (
        replace(plain, tools=(Tool("add", long, {}),)),
        replace(plain, tools=(Tool("add", "", {"description": long}),)),
        Question([user, {"role": "assistant", "content": "", "tool_calls": [call]}]),
        Question([user, {"role": "tool", "content": long, "tool_call_id": "c"}]),
    ):
        assert worst_case(price, question, Surcharges(), 1) >= 50_000 / 1e6 > worst_case(price, plain, Surcharges(), 1)


def test_a_budget_holds_against_endless_calling_and_a_hidden_preamble(provider):
    billed = []

    def respond(call):
        billed.append(len(json.dumps(call.body)) + 800)
        return wire(call, "", tokens=(billed[-1], 10), uses=[("add", {"a": 1, "b": int("1" * 15)})] * 5)

    provider.respond = respond
    run(provider.agent(options=",price=100/0,max_tokens=10"), budget=1.5)
    assert 2 < len(billed) < 9 and sum(billed) * 100 / 1e6 <= 1.5


def test_taking_the_tools_away_is_no_lost_context(provider):
    provider.respond = lambda call: wire(call, "42", tokens=(1000 * len(call.tools) + len(call.body["messages"]), 1))
    (row,) = run(provider.agent()).transcripts()
    with Store(Path("run")) as store:
        assert [reply.context_lost for reply in replies(store.events(row["id"]).values())] == [False] * 3


def test_the_training_export_holds_calls_results_and_tools(provider):
    provider.respond = calculating
    run(provider.agent())
    (row,) = chat_rows(Path("run"), None, None)
    _, _, calls, first, second, answer, *_ = row["messages"]
    assert [(call["function"]["name"], call["function"]["arguments"]) for call in calls["tool_calls"]] == USES
    assert [(each["role"], each["name"], each["content"]) for each in (first, second)] == [
        ("tool", "add", "42"),
        ("tool", "add", "2"),
    ]
    assert answer == {"role": "assistant", "content": "42"} and row["tools"] == provider.calls[0].body["tools"]


def test_a_run_stopped_between_a_call_and_its_answer_resumes_and_forks(provider):
    provider.respond = lambda call: Raw(401, {"error": "no"}) if call.tool_history else calculating(call)
    assert [row["status"] for row in run(provider.agent()).transcripts()] == ["pending"]
    provider.respond = calculating
    provider.calls.clear()
    (row,) = run(provider.agent()).transcripts()
    assert (row["score"], row["calls"]) == (1, 4)
    assert [call.tool_history for call in provider.calls] == [HISTORY] * 3
    provider.calls.clear()
    teamgap.fork(
        "run", row["id"], at=1, seats={0: provider.agent("anthropic")}, allow=[provider.agent(), "support.sums:SUMS"]
    )
    assert [call.tool_history for call in provider.calls if call.path.endswith("/messages")] == [HISTORY] * 2
