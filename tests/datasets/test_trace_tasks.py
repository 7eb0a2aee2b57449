import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import shared
from support.spans import agent, as_console, as_langfuse, as_otlp, call, chat, span, tool

from teamgap.core.errors import InputError
from teamgap.datasets.data import read_records
from teamgap.datasets.traces.tasks import is_trace, tasks_in_folder, tasks_in_traces

ASKED = "Where is order 7?"
REAL = {
    "langfuse/claude-agent-2025-12-22.trace.json": ("097f1d89", "What's the weather like in Berlin and New York?"),
    "langfuse/google-adk-2025-08-28.trace.json": ("b82a0bdc", "hi"),
    "langfuse/microsoft-agent-2025-12-17.trace.json": ("8e419d32", "What's the weather in Tokyo?"),
    "langfuse/openai-agents-2025-09-30.trace.json": ("fee618f9", "What's the weather in Tokyo?"),
    "langfuse/pydantic-ai-with-gemini-2025-12-24.trace.json": (
        "f68601af",
        'what is 1+1?\nOutput format:\n```json\n{\n    "answer": your answer,\n'
        '    "rationale": "explanation for answer"\n}\n```',
    ),
    "otlp/tempo_export_with_batches.json": ("dd547580", "list all helm releases"),
    "spans/adk_live_spans.json": ("97847cb3", "What is 15 multiplied by 37?"),
    "spans/openai_agents_genai_live_spans.json": (
        "9fa516c6",
        "Look up the stock price for AMZN, "
        "then calculate what 1000 shares would be worth by multiplying the price by 1000.",
    ),
    "spans/openai_agents_openinference_live_spans.json": (
        "c60958e1",
        "What is 42 multiplied by 17, then divided by 3?",
    ),
    "spans/pydantic_ai_live_spans.json": ("25664b71", "What's the weather like in Seattle right now?"),
    "spans/smolagents_live_spans.json": ("f63de904", "What is the population of Tokyo?"),
}
FORMS = {
    "flat": lambda spans: spans,
    "wrapped": lambda spans: [{"spans": spans, "count": len(spans)}],
    "console": as_console,
    "otlp": lambda spans: [as_otlp(spans)],
    "otlp lines": lambda spans: [{"resourceMetrics": []}, *(as_otlp([each]) for each in spans)],
    "tempo": lambda spans: [as_otlp(spans, "batches", "instrumentationLibrarySpans")],
    "tempo's second API": lambda spans: [{"trace": as_otlp(spans), "metrics": {}}],
    "langfuse": lambda spans: [as_langfuse(spans)],
    "langfuse's observations": lambda spans: as_langfuse(spans)["observations"],
}


def team(words=ASKED):
    return [
        agent("lead"),
        call("c1", chat(words), "lead", 1),
        tool("ask", "lead", 2),
        agent("clerk", "ask", 3),
        call("c2", chat("Look up order 7."), "clerk", 4),
        call("c3", chat(words, "I will ask.", "The clerk says: in Rome."), "lead", 5),
    ]


def tasks(records):
    return tasks_in_traces(Path("t.json"), records)


def said(spans):
    [task] = tasks(spans)
    return task.get("turns", task["input"])


@pytest.mark.parametrize("name", REAL)
def test_a_real_trace_gives_the_users_words_and_nothing_else(name):
    path = shared(f"traces/{name}")
    [task] = tasks_in_traces(path, read_records(path))
    assert (task.pop("id")[:8], task.pop("input"), task) == (*REAL[name], {})


def test_a_folder_of_real_traces_gives_them_all():
    assert [task["input"] for task in tasks_in_folder(shared("traces"))] == [words for _, words in REAL.values()]


@pytest.mark.parametrize("form", FORMS)
@given(
    words=st.text(st.characters(categories=["L", "N", "P", "Zs"])).map("Hi {}.".format), order=st.permutations(range(6))
)
def test_every_form_gives_the_same_task_in_any_order(form, words, order):
    spans = team(words)
    assert tasks(FORMS[form]([spans[place] for place in order])) == [{"id": "t1", "input": words}]


@pytest.mark.parametrize(
    "recorded",
    [
        ASKED,
        json.dumps(ASKED),
        {"system": "Be brief.", "prompt": ASKED},
        {"prompt": "Be brief.", "question": ASKED},
        {"args": [], "kwargs": {"query": ASKED, "user_id": "u1"}},
        {"args": [ASKED], "kwargs": {}},
        {"args": [{"messages": [["system", "Be brief."], ["human", ASKED]]}]},
        {"complaint": ASKED, "sessionId": "s1"},
        {"messages": [{"type": "human", "data": {"content": ASKED}}]},
        {"messages": [{"lc": 1, "id": ["langchain", "HumanMessage"], "kwargs": {"content": ASKED}}]},
        {"new_message": {"parts": [{"text": ASKED, "function_response": None}], "role": "user"}},
        [{"role": "user", "content": [{"type": "input_text", "text": ASKED}, {"type": "input_image"}]}],
        [*chat(ASKED, "Looking."), {"role": "user", "content": [{"type": "tool_result", "content": "Rome"}]}],
        chat(ASKED, "Looking.", "Observation: Rome"),
        [*chat(ASKED, "Looking."), {"role": "user", "name": "critic", "content": "Try harder."}],
        chat(f"New task:\n{ASKED}"),
        chat(f"\nCurrent Task: {ASKED}\n\nThis is the expected criteria for your final answer: a city\n\nBegin!"),
        chat(f"<system-reminder>It is May.</system-reminder>\n{ASKED}"),
    ],
)
def test_the_users_words_are_found_in_what_a_program_was_called_with(recorded):
    assert said([agent("a", input__value=recorded if isinstance(recorded, str) else json.dumps(recorded))]) == ASKED


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be brief."}
        | {"gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": json.dumps([{"type": "text", "text": ASKED}])},
        {
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.contents.0.message_content.text": ASKED,
        },
        {"llm": {"input_messages": [{"message": {"role": "user", "content": ASKED}}]}},
        {"gcp.vertex.agent.llm_request": json.dumps({"contents": [{"parts": [{"text": ASKED}]}]})},
        {"openinference.span.kind": "LLM", "input.value": json.dumps({"model": "m", "input": ASKED})},
    ],
)
def test_each_convention_for_a_model_call_is_read(attributes):
    assert said([span("c") | {"attributes": attributes}]) == ASKED


def test_content_on_events_and_ids_in_base64_are_read():
    def pair(key, value):
        return {"key": key, "value": value}

    message = {
        "kvlistValue": {"values": [pair("role", {"stringValue": "user"}), pair("content", {"stringValue": "b"})]}
    }
    events = [
        {"name": "gen_ai.user.message", "attributes": [pair("content", {"stringValue": '[{"text": "a"}]'})]},
        {"name": "details", "attributes": [pair("gen_ai.input.messages", {"arrayValue": {"values": [message]}})]},
    ]
    spans = [
        {"traceId": f"{letter * 21}A==", "spanId": "AAAAAAAAAAE=", "events": [event]}
        for letter, event in zip("A/", events, strict=True)
    ]
    assert tasks([{"scopeSpans": [{"spans": spans}]}]) == [
        {"id": "0" * 32, "input": "a"},
        {"id": "f" * 31 + "c", "input": "b"},
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"complaint": ASKED, "language": "en"}, ASKED),
        ({"complaint": ASKED, "mood": "very cross"}, {"complaint": ASKED, "mood": "very cross"}),
    ],
)
def test_a_prompts_template_is_not_the_users(arguments, expected):
    prompt = chat(f"Answer in en to a very cross customer: {ASKED}")
    assert said([agent("a", input__value=json.dumps(arguments)), call("c", prompt, "a")]) == expected


@pytest.mark.parametrize(
    "spans",
    [
        [call("c", chat("one", "?", "two"))],
        [call("c1", chat("one")), call("c2", chat("one", "?", "two"), start=1)],
        [agent("a"), call("c1", chat("one"), "a"), agent("b", start=1), call("c2", chat("one", "?", "two"), "b")],
        [
            agent(words, start=start, gen_ai__agent__name="desk", input__value=words)
            for start, words in enumerate(["one", "two"])
        ],
        [agent("a", input__value="two", session__id="s"), call("c", chat("one", "?", "two"), "a")],
        [agent("a", input__value=json.dumps({"input": "two", "chat_history": chat("one", "?")}))],
    ],
)
def test_a_conversation_gives_turns(spans):
    assert tasks(spans) == [{"id": "t1", "input": "one", "turns": ["one", "two"]}]


@pytest.mark.parametrize(
    "spans",
    [
        [agent("a", input__value=ASKED), call("c", chat("An example", "Its answer", ASKED), "a")],
        [agent("a"), call("c1", chat(ASKED), "a"), call("c2", chat(ASKED, "?", "Reply in JSON."), "a", 1)],
        [call("c1", chat(ASKED)), tool("t", start=1), call("c2", chat(ASKED, "look()", "Rome"), start=2)],
        [
            call("c1", chat(ASKED)),
            call("critic", chat("Draft"), start=1),
            call("c2", chat(ASKED, "Draft", "Bad"), start=2),
        ],
        [agent("a", input__value=ASKED), agent("b", start=1, input__value="The plan")],
        [
            span("g", openinference__span__kind="GUARDRAIL"),
            call("c1", chat("Safe?"), "g"),
            call("c2", chat(ASKED), start=1),
        ],
    ],
    ids=["examples", "retry", "tool result", "critic", "next agent", "guardrail"],
)
def test_what_others_say_in_the_users_role_is_no_turn(spans):
    assert said(spans) == ASKED


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([agent("a"), span("c", "a", gen_ai__operation__name="chat")], "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ([agent("a", input__value="__REDACTED__")], "no message of the user's"),
        ([agent("a", input__value="{'messages': [HumanMessage(content='hi')]}")], "no message of the user's"),
        ([call("c1", chat()), call("c2", chat("Look up order 7."), start=1)], "no message of the user's"),
        ([tool("t"), call("c", chat("Look up order 7."), "t")], "no message of the user's"),
        ([span("c", openinference__span__kind="LLM", input__value="You are a clerk. Hi")], "no message of the user's"),
        ([call("a", chat(ASKED), "b"), call("b", chat(ASKED), "a")], "no message of the user's"),
        ([agent("a", input__value=json.dumps(chat(ASKED))[:-9])], "cut short"),
        ([agent("a", input__value=f"**{json.dumps(chat(ASKED))}**")], "damaged"),
        ([agent("a", input__value='{"tone": "dry", "body": "Hi"}')], "which of the inputs tone, body"),
        ([span("get", http__method="GET")], "no span has OpenTelemetry GenAI"),
    ],
)
def test_a_trace_without_the_users_words_says_what_it_lacks(spans, cause):
    with pytest.raises(InputError, match=f"gives no task: trace t1: .*{cause}"):
        tasks(spans)
    with pytest.warns(UserWarning, match=f"1 of 2 traces give no task: trace t1: .*{cause}"):
        assert tasks([*spans, call("c", chat(ASKED), trace="t2")]) == [{"id": "t2", "input": ASKED}]


def test_one_trace_may_lie_in_several_files_and_twice():
    Path("in/later").mkdir(parents=True)
    for name, spans in {"a.json": team()[2:], "later/b.jsonl": team()[:3], "c.json": team()[:2]}.items():
        Path("in", name).write_text(json.dumps(as_otlp(spans)))
    Path("in/README.md").write_text("Traces.")
    Path("in/._a.json").write_bytes(b"\0\5")
    assert tasks_in_folder(Path("in")) == [{"id": "t1", "input": ASKED}]
    Path("in/other.json").write_text('{"input": "a"}')
    with pytest.raises(InputError, match=r"other\.json: record 1: is neither a span nor"):
        tasks_in_folder(Path("in"))


def test_a_huge_file_is_refused_unread():
    Path("in").mkdir()
    with pytest.raises(InputError, match=r"has no \.json"):
        tasks_in_folder(Path("in"))
    with Path("in/huge.json").open("wb") as file:
        file.truncate(500 * 10**6)
    with pytest.raises(InputError, match="larger than the limit"):
        tasks_in_folder(Path("in"))


@pytest.mark.parametrize(
    "record", [{"input": "a", "id": 1, "trace_id": "t", "span_id": "s"}, {"input": "a", "data": [1]}, "a"]
)
def test_a_task_of_ones_own_is_no_trace(record):
    assert not is_trace(record)


KEYS = st.sampled_from(["role", "type", "content", "parts", "text", "messages", "args", "kwargs", "lc", "id", "data"])
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "text", "", "{", '"x"', "[]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def damaged(data, junk, random):
    if not (isinstance(data, dict | list) and data) or random.random() < 0.1:
        return junk
    key = random.choice(list(data) if isinstance(data, dict) else range(len(data)))
    data[key] = damaged(data[key], junk, random)
    return data


@pytest.mark.filterwarnings("ignore:.*give no task")
@pytest.mark.parametrize("form", ["flat", "console", "otlp", "langfuse"])
@given(junk=JUNK, random=st.randoms(use_true_random=False))
def test_a_damaged_trace_never_crashes_the_reader(form, junk, random):
    spans = [agent("top", input__value=json.dumps(junk)), *team()]
    with suppress(InputError):
        assert all(task["input"] for task in tasks([damaged(FORMS[form](spans), junk, random)]))
