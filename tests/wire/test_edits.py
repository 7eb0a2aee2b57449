"""Streams with data on several lines, results of hosted tools, and changes that a refusal calls for."""

import json

import pytest

from teamgap.wire.encoding import event_data
from teamgap.wire.faults import Fault
from teamgap.wire.fitting import for_setting
from teamgap.wire.formats import FORMATS
from teamgap.wire.rewriting import rewritten

CHAT = FORMATS["chat"]


def on_several_lines(*events, end="\n"):
    lines = [[f"data: {line}" for line in json.dumps(event, indent=1).splitlines()] for event in events]
    return "".join(end.join([*each, "", ""]) for each in lines).encode()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_data_on_several_lines_is_read_edited_and_filtered_whole(end):
    pieces = [{"choices": [{"delta": {"content": "It is Ro"}}]}, {"choices": [{"delta": {"content": "me."}}]}]
    said = on_several_lines(*pieces, {"choices": [{"finish_reason": "stop"}]}, end=end)
    raw = said + on_several_lines({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}, end=end)
    reply, _ = CHAT.read_response(raw)
    assert (reply.text, reply.usage) == ("It is Rome.", {"input": 3, "output": 2})
    edited = rewritten(raw, lambda text: [(6, 10, "Oslo")] if "Rome" in text else [], "delta")
    assert CHAT.read_response(edited)[0].text == "It is Oslo."
    passes = CHAT.stream_filter({"stream": True})
    assert passes(raw) + passes(b"") == said


def test_events_with_no_empty_line_between_them_stay_apart():
    assert event_data(b'data: {"a":1}\ndata: {"b":2}\ndata: [DONE]\n') == [b'{"a":1}', b'{"b":2}', b"[DONE]"]


@pytest.mark.parametrize("name", ["chat", "responses", "messages", "gemini", "ollama"])
def test_a_note_goes_back_to_its_place(name):
    wire = FORMATS[name]
    turns = [{"role": role, "content": role} for role in ("user", "assistant", "user")]
    if name == "gemini":
        turns = [{"role": role, "parts": [{"text": role}]} for role in ("user", "model", "user")]
    first = wire.with_note({wire.history_field: turns[:1]}, "A note.")
    later = wire.with_note_at({wire.history_field: turns}, "A note.", 1)
    assert later[wire.history_field] == [*first[wire.history_field], *turns[1:]]


def test_a_lone_prompt_takes_a_note():
    wire, body = FORMATS["ollama-generate"], {"prompt": "Go."}
    assert wire.with_note_at(body, "A note.", len(wire.history(body))) == {"prompt": "Go.\n\nA note."}


def responses(item):
    said = {"type": "message", "content": [{"type": "output_text", "text": "Rome."}]}
    return "responses", {"status": "completed", "output": [item, said]}


def messages(tool, kind, content, **more):
    blocks = [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": tool, "input": {}},
        {"type": kind, "tool_use_id": "srvtoolu_1", "content": content},
        {"type": "text", "text": "Rome.", **more},
    ]
    return "messages", {"stop_reason": "end_turn", "content": blocks}


def gemini(*parts, **more):
    return "gemini", {
        "candidates": [{"content": {"parts": [*parts, {"text": "Rome."}]}, "finishReason": "STOP", **more}]
    }


PAGES = [{"type": "web_search_result", "url": "https://example.org", "title": "Italy", "encrypted_content": "EqgfCio"}]
CITED = {"type": "web_search_result_location", "cited_text": "Its capital is Rome."}
ANNOTATED = {
    "content": "Rome.",
    "annotations": [{"type": "url_citation", "url_citation": {"url": "https://a.example"}}],
}
HOSTED = [
    (*responses({"type": "web_search_call", "action": {"type": "search", "query": "capital"}}), "web_search", "Rome."),
    (*responses({"type": "mcp_call", "name": "roll", "arguments": "{}", "output": "4"}), "roll", "4"),
    (*responses({"type": "file_search_call", "results": [{"text": "A page."}]}), "file_search", "A page."),
    (*responses({"type": "code_interpreter_call", "outputs": [{"logs": "42"}]}), "code_interpreter", "42"),
    (*messages("web_search", "web_search_tool_result", PAGES, citations=[CITED]), "web_search", "Its capital is Rome."),
    (*messages("bash", "bash_code_execution_tool_result", {"stdout": "42", "stderr": ""}), "bash", "42"),
    (*gemini({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "42"}}), "code_execution", "42"),
    (*gemini(groundingMetadata={"webSearchQueries": ["capital"]}), "google_search", "Rome."),
    ("chat", {"choices": [{"message": ANNOTATED}]}, "web_search", "Rome."),
]


def results_in(name, raw):
    return [(item.tool, item.text) for item in FORMATS[name].hosted_results(raw, FORMATS[name].read_response(raw)[0])]


@pytest.mark.parametrize(("name", "body", "tool", "text"), HOSTED)
def test_a_hosted_tool_gives_a_result(name, body, tool, text):
    assert results_in(name, json.dumps(body).encode()) == [(tool, text)]


def test_a_streamed_search_gives_its_result():
    blocks = messages("web_search", "web_search_tool_result", PAGES)[1]["content"]
    events = [{"type": "content_block_start", "index": n, "content_block": block} for n, block in enumerate(blocks)]
    events += [
        {"type": "content_block_delta", "index": 2, "delta": {"type": "citations_delta", "citation": CITED}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]
    assert results_in("messages", on_several_lines(*events)) == [("web_search", "Its capital is Rome.")]


BUDGETED = {"thinking": {"type": "enabled", "budget_tokens": 2000}}


@pytest.mark.parametrize(
    ("sent", "refusal", "fitted"),
    [
        (BUDGETED | {"temperature": 0}, "`temperature` may only be set to 1 when thinking is enabled", BUDGETED),
        (
            BUDGETED,
            '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"',
            {"thinking": {"type": "adaptive"}},
        ),
        ({"max_tokens": 64000}, "max_tokens: 64000 > 32000, which is the maximum allowed", {"max_tokens": 32000}),
        ({"reasoning": {"effort": "low"}}, "Unsupported parameter: 'reasoning.effort' is not supported", {}),
        (
            {"generationConfig": {"topP": 1, "thinkingConfig": {"thinkingLevel": "low"}}},
            "Thinking level is not supported for this model.",
            {"generationConfig": {"topP": 1, "thinkingConfig": {}}},
        ),
    ],
)
def test_the_setting_that_a_refusal_names_is_fitted(sent, refusal, fitted):
    assert for_setting(sent, Fault("stop", refusal)).apply(sent) == fitted
