"""Gemini's format, against Google's own SDK and a stand-in that follows the API's reference."""

import json
from pathlib import Path

import pytest
from google.genai import types
from support.standin import Raw, Say, serving, use

import teamgap
from teamgap.core.fixes.interventions import MUTED
from teamgap.programs.proxy.muting import neutral_reply
from teamgap.programs.replay.masking import Masker, digest
from teamgap.wire.faults import Fault
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Item
from teamgap.wire.rewriting import rewritten

GEMINI = FORMATS["gemini"]
USAGE = {"promptTokenCount": 100, "candidatesTokenCount": 7, "thoughtsTokenCount": 20, "totalTokenCount": 127}
PROGRAM = """
import io, uuid
from google import genai

client = genai.Client(api_key="made-up-gemini-key-0123", http_options={"api_version": "v1beta"})


def city_of(order: str) -> str:
    "Looks up an order."
    return "It ships from Lyon."


def ask(role, text, **config):
    asked = {"model": "gemini-2.5-flash", "contents": text, "config": {"system_instruction": role, **config}}
    if STREAM:
        return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(**asked))
    return client.models.generate_content(**asked).text


def answer(task):
    note = ask("You are the order clerk.", f"{task} Ticket {uuid.uuid4()}", tools=[city_of])
    return ask("You are the lead.", f"{task}\\n{note}")


def embed(task):
    client.models.embed_content(model="gemini-embedding-001", contents=task)
    return ask("You are the lead.", "Lyon")


def upload(task):
    file = client.files.upload(file=io.BytesIO(b"{}"), config={"mime_type": "text/plain"})
    return ask("You are the lead.", file.name)
"""


def event(*parts, **fields):
    candidate = {"content": {"role": "model", "parts": list(parts)}, **fields}
    return {"candidates": [candidate], "usageMetadata": USAGE, "modelVersion": "gemini-2.5-flash", "responseId": "r"}


def sse(*events):
    return b"".join(b"data: %b\r\n\r\n" % json.dumps(each).encode() for each in events)


def reply_to(request):
    """The clerk looks the order up and keeps what it got to itself. The lead names a city that it was sent."""
    if "order clerk" not in request.system:
        knows = any("Lyon" in item.text for item in request.items)
        return Say("It comes from Lyon." if knows else "It is unknown.", reasoning="Let me think.")
    if any(item.role == "tool" for item in request.items):
        return "I have looked the order up for you."
    return [use("city_of", order="7")]


def dollars(calls):
    """$0.30 and $2.50 for a million tokens, and thoughts are output."""
    return sum(call.input * 0.30 + call.output * 2.50 for call in calls) / 1e6


@pytest.fixture
def google(monkeypatch):
    with serving(monkeypatch, reply_to) as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        yield server


def play(function, stream, conditions, on_import=""):
    Path("app.py").write_text(f"STREAM = {stream}\n{PROGRAM}\n{on_import}")
    tasks = [{"input": "Where does order 7 ship from?", "expected": "Lyon"}]
    system = teamgap.System(system=f"py:app:{function}", tasks=tasks, score="contains", tools="repeatable")
    options = {"strong": "google:gemini-2.5-pro", "budget": 5, "concurrency": 1, "report": False}
    return {
        row["condition"]: row for row in teamgap.run(system, conditions=conditions, out="run", **options).episodes()
    }


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
def test_a_program_on_googles_sdk_is_seen_priced_replayed_and_changed(google, stream):
    rows = play("answer", stream, ["team", "pass-on:order-clerk", "strong:lead", "mute:order-clerk"])
    assert [row["problem"] for row in rows.values()] == [None] * 4
    assert rows["team"]["seat_calls"] == {"order-clerk": 2, "lead": 1}
    assert rows["team"]["cost"] == pytest.approx(dollars(google.calls[:3]))
    assert [rows[name]["score"] for name in ("team", "pass-on:order-clerk")] == [0, 1]
    assert [row["calls"] for name, row in rows.items() if name != "team"] == [1, 1, 1]
    assert len(google.calls) == 6
    assert sum(call.model == "gemini-2.5-pro" for call in google.calls) == 1
    assert all(call.body["generationConfig"]["maxOutputTokens"] for call in google.calls)
    assert not any(b"made-up-gemini-key" in file.read_bytes() for file in Path("run").iterdir())


@pytest.mark.slow
def test_an_upload_goes_on_at_the_address_that_the_provider_names(google):
    where = {"x-goog-upload-url": f"{google.url}/upload/v1beta/files/session?upload_id=1"}
    google.other_paths["/upload/v1beta/files"] = lambda _: Raw(200, {}, where)
    done = Raw(200, {"file": {"name": "files/Lyon"}}, {"x-goog-upload-status": "final"})
    google.other_paths["/upload/v1beta/files/session"] = lambda _: done
    assert play("upload", False, "team")["team"]["score"] == 1


def history(spell=lambda name: name, ids=(None, None)):
    calls = [{spell("functionCall"): {"name": "get", "args": {"n": n}, "id": each}} for n, each in enumerate(ids)]
    results = [{"name": "get", "response": {"result": f"r{n}"}, "id": each} for n, each in enumerate(ids)]
    return {
        spell("systemInstruction"): {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"parts": [{"text": "Go."}]},
            {"role": "model", "parts": [{"text": "Hm.", "thought": True}, *calls]},
            {"role": "user", "parts": [{spell("functionResponse"): each} for each in results]},
        ],
    }


def in_snake_case(name):
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


@pytest.mark.parametrize("spell", [str, in_snake_case])
def test_results_without_ids_answer_their_calls_in_order(spell):
    request = GEMINI.read_request(GEMINI.with_note(GEMINI.with_instructions(history(spell), "Check."), "A note."))
    ask, turn, *results, note = request.items
    assert (request.system, ask, note) == ("Be brief.\n\nCheck.", Item("user", "Go."), Item("user", "A note."))
    assert results == [Item("tool", f"r{n}", "get", call_id=call.id) for n, call in enumerate(turn.tool_calls)]
    assert (turn.text, len({call.id for call in turn.tool_calls})) == ("", 2)


def test_the_ids_of_calls_do_not_keep_a_request_from_its_recording():
    one, other = (digest(GEMINI, Masker().split(GEMINI, history(ids=ids)).shape) for ids in ("ab", "cd"))
    assert one == other != digest(GEMINI, Masker().split(GEMINI, history(ids="aa")).shape)


@pytest.mark.parametrize("stream", [False, True, "as one list"])
def test_our_own_response_is_read_by_the_sdk_and_a_cut_one_is_a_fault(stream):
    raw = GEMINI.response({"model": "m", "stream": stream}, '{"note": "none"}', "report")
    parsed = types.GenerateContentResponse.model_validate_json(raw.removeprefix(b"data: ").strip(b"[]\r\n"))
    assert [(call.name, call.args) for call in parsed.function_calls] == [("report", {"note": "none"})]
    assert GEMINI.read_response(raw)[0].tool_calls[0].name == "report"
    for end in range(0, len(raw.rstrip()) - 1, 5):
        with pytest.raises(Fault):
            GEMINI.read_response(raw[:end])


def test_a_word_that_a_stream_splits_is_replaced():
    raw = sse(event({"text": "It is Ly"}), event({"text": "on."}, finishReason="STOP"))
    edited = rewritten(raw, lambda text: [(6, 10, "Rome")] if "Lyon" in text else [], GEMINI.volatile.pieces)
    assert GEMINI.read_response(edited)[0].text == "It is Rome."


def test_a_muted_agent_follows_googles_own_form_of_a_schema():
    fields = {"note": {"type": "STRING"}, "sum": {"type": "INTEGER", "nullable": True}}
    config = {"responseMimeType": "application/json", "responseSchema": {"type": "OBJECT", "properties": fields}}
    made_up = neutral_reply(GEMINI.read_request({"contents": [], "generationConfig": config}), None)
    assert json.loads(made_up.text) == {"note": MUTED, "sum": None}


def test_a_muted_agent_that_must_name_an_option_names_one_without_quotes():
    config = {"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["refund", "refuse"]}}
    made_up = neutral_reply(GEMINI.read_request({"contents": [], "generationConfig": config}), None)
    assert (made_up.text, made_up.decides) == ("refund", True)


def test_a_search_has_no_known_price_and_an_image_is_bounded():
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    found = GEMINI.surcharges({"contents": [{"parts": [image]}], "tools": [{"googleSearch": {}}]})
    assert [(tool.name, tool.fee) for tool in found.tools] == [("google_search", "unlisted_fees")]
    assert found.input_tokens >= 50_000


def test_a_streamed_reply_that_a_chat_sends_back_in_pieces_is_one_turn():
    calls = [{"functionCall": {"name": "get", "args": {"n": n}}} for n in range(2)]
    parts = [{"text": "Hm.", "thought": True}, {"text": "I will "}, {"text": "look."}, *calls]
    pieces = [{"role": "model", "parts": [part]} for part in parts]
    _, turn = GEMINI.read_request({"contents": [{"parts": [{"text": "Go."}]}, *pieces]}).items
    assert (turn.text, len(turn.tool_calls)) == ("I will look.", 2)


def test_the_arguments_of_calls_in_separate_events_are_replaced_apart():
    first, last = ({"functionCall": {"name": "get", "args": {"city": "Lyon"}}} for _ in range(2))
    raw = sse(event(first), event(last, finishReason="STOP"))
    edited = rewritten(raw, lambda text: [(0, 4, "Rome")] if text == "Lyon" else [], GEMINI.volatile.pieces)
    assert [call.arguments for call in GEMINI.read_response(edited)[0].tool_calls] == ['{"city": "Rome"}'] * 2


def test_a_file_in_a_tools_result_is_bounded_as_any_other():
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    result = {"functionResponse": {"name": "look", "response": {}, "parts": [image]}}
    assert GEMINI.surcharges({"contents": [{"parts": [result]}]}).input_tokens >= 50_000


@pytest.mark.slow
def test_a_budget_covers_embeddings_and_a_call_on_import(google):
    embedded = {"embeddings": [{"values": [0.5]}], "usageMetadata": {"promptTokenCount": 10}}
    google.other_paths["/v1beta/models/gemini-embedding-001:batchEmbedContents"] = lambda _: Raw(200, embedded)
    row = play("embed", True, "team", on_import='ask("You are the lead.", "Ready?")')["team"]
    assert (row["problem"], row["score"]) == (None, 1)
    assert row["cost"] == pytest.approx(10 * 0.15 / 1e6 + dollars(google.calls[-1:]))


def test_a_call_outside_a_task_is_billed_and_has_no_bound_if_it_searches():
    def order(**more):
        body = json.dumps({"contents": [{"parts": [{"text": "Go."}]}], **more}).encode()
        return GEMINI.provider.order.of(
            GEMINI.provider.free_paths, "POST", "v1/models/gemini-2.5-flash:generateContent", body
        )

    capped = order(generationConfig={"maxOutputTokens": 50})
    assert (capped.model, capped.most_usage()["output"]) == ("gemini-2.5-flash", 50)
    assert capped.bill(event({"text": "Gone."})).usage == {"input": 100, "output": 27, "reasoning": 20}
    assert order(tools=[{"googleSearch": {}}]).most_usage() == {}
