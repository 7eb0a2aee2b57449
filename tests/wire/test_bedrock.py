"""Bedrock's Converse, against botocore and a stand-in that checks signatures by AWS's specification."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2
import pytest
from botocore import auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.eventstream import EventStreamBuffer
from botocore.exceptions import ClientError
from botocore.session import Session
from support.standin import Raw, Say, StandIn, use
from support.standin_wire import sigv4
from support.standin_wire.bedrock import frame
from support.standin_wire.common import Refused
from support.tiny import write_tiny
from yarl import URL

import teamgap
from teamgap.programs.replay.masking import Masker, digest
from teamgap.secrets.keys import keep_keys_near
from teamgap.store.reader import Store
from teamgap.wire.faults import Fault, classify
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Item
from teamgap.wire.rewriting import rewritten

CONVERSE = FORMATS["converse"]
HAIKU = "global.anthropic.claude-haiku-4-5-20251001-v1:0"
ARN = f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{HAIKU}"
TOKEN = "IQoJb3JpZ2luX2VjEMadeUpSessionToken0123456789"
ASK = {"role": "user", "content": [{"text": "Go."}]}
TOOLS = {"tools": [{"toolSpec": {"name": name, "inputSchema": {"json": {}}}} for name in ("get", "report")]}
PROGRAM = f"""
from botocore.session import Session
client = Session().create_client("bedrock-runtime")
asked = {{"modelId": "{ARN}", "system": [{{"text": "You are the clerk."}}], "messages": [{ASK}]}}
def said(**changes):
    return client.converse(**asked | changes)["output"]["message"]["content"][0]["text"]
"""


@pytest.fixture(autouse=True)
def no_real_login(monkeypatch):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "PROFILE", "BEARER_TOKEN_BEDROCK"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(Path("credentials").absolute()))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(Path("config").absolute()))


@pytest.fixture
def aws(monkeypatch):
    with StandIn() as server:
        for name, value in (server.keys | {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.url}).items():
            monkeypatch.setenv(name, value)
        yield server


def post(server, body, method="converse"):
    path, fields = CONVERSE.route(f"model/m/{method}", body)
    return httpx2.post(f"{server.url}/{path}", json=fields, headers={"authorization": "Bearer k"}, trust_env=False)


def after_a_tool(call_id="tooluse_1", model=HAIKU):
    call = {"toolUse": {"toolUseId": call_id, "name": "get", "input": {}}}
    result = {"toolResult": {"toolUseId": call_id, "content": [{"json": {"city": "Lyon"}}]}}
    turns = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return {"model": model, "messages": [ASK, *turns], "toolConfig": TOOLS}


def play(**options):
    return teamgap.run("tiny.yaml", **{"conditions": "team", "out": "run", "report": False} | options).episodes()


def stop_of(cli, *arguments):
    outcome = cli("run", "tiny.yaml", "-c", "team", "--out", "run", *arguments)
    assert outcome.status != 0
    return " ".join(outcome.err.split())


@pytest.mark.parametrize("method", ["converse", "converse-stream"])
def test_a_reply_is_read_with_its_reasoning_calls_and_cache(aws, method):
    aws.respond = lambda _: Say("Looking.", [use("get", order=7), use("get", order=8)], "I should look.", cached=3)
    raw = post(aws, after_a_tool(), method).content
    reply, _ = CONVERSE.read_response(raw if method == "converse" else CONVERSE.as_events(raw))
    assert (reply.text, reply.reasoning, reply.finish) == ("Looking.", "I should look.", "stop")
    assert [json.loads(call.arguments) for call in reply.tool_calls] == [{"order": 7}, {"order": 8}]
    assert reply.usage == aws.bill | {"cached": 3}


def test_a_write_to_the_cache_is_counted_beside_the_input():
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 115, "cacheWriteInputTokens": 100}
    usage["cacheDetails"] = [{"ttl": "1h", "inputTokens": 60}, {"ttl": "5m", "inputTokens": 40}]
    billed = CONVERSE.bill({"usage": usage}, wrote=True).usage
    assert billed == {"input": 110, "output": 5, "cache_write": 100, "cache_write_1h": 60}


def test_a_stored_stream_goes_out_as_it_came_and_can_be_renamed(aws):
    aws.respond = lambda _: "It ships from Saint-Étienne."
    raw = post(aws, after_a_tool(), "converse-stream").content
    assert CONVERSE.as_sent(CONVERSE.as_events(raw)) == raw
    edited = rewritten(CONVERSE.as_events(raw), lambda text: [(9, 27, "today")] * ("É" in text), "delta")
    frames = EventStreamBuffer()
    frames.add_data(CONVERSE.as_sent(edited))
    assert "".join(json.loads(each.payload).get("delta", {}).get("text", "") for each in frames) == "It ships today."


def test_our_own_tool_call_and_error_are_read_by_botocore(aws):
    client, asked = Session().create_client("bedrock-runtime"), {"modelId": HAIKU, "messages": [ASK]}
    aws.respond = lambda _: Raw(200, CONVERSE.response({}, '{"n": 1}', "report"))
    assert client.converse(**asked)["output"]["message"]["content"][0]["toolUse"]["input"] == {"n": 1}
    aws.respond = lambda _: Raw(200, CONVERSE.as_sent(CONVERSE.response({"stream": True}, '{"n": 1}', "report")))
    _, start, delta, _, stop, _ = client.converse_stream(**asked)["stream"]
    assert start["contentBlockStart"]["start"]["toolUse"]["name"] == "report"
    assert delta["contentBlockDelta"]["delta"] == {"toolUse": {"input": '{"n": 1}'}}
    assert stop == {"messageStop": {"stopReason": "tool_use"}}
    aws.respond = lambda _: Raw(400, CONVERSE.error("the budget is spent"))
    with pytest.raises(ClientError, match=r"ValidationException.*the budget is spent"):
        client.converse(**asked)


@pytest.mark.parametrize(
    ("ending", "kind", "told"),
    [
        (frame("throttlingException", message="Too many tokens, please wait."), "temporary", "please wait"),
        (frame("modelStreamErrorException", message="It broke."), "temporary", "It broke"),
        (frame("validationException", message="Input is too long for requested model."), "overflow", "too long"),
        (frame("messageStop", stopReason="end_turn")[:-3], "temporary", "ended before"),
        (frame("messageStop", stopReason="end_turn")[:-4] + bytes(4), "temporary", "could not be read"),
    ],
    ids=["throttled", "broken", "too long", "cut", "damaged"],
)
def test_a_stream_that_fails_is_a_fault(ending, kind, told):
    with pytest.raises(Fault, match=told) as caught:
        CONVERSE.read_response(CONVERSE.as_events(frame("messageStart", role="assistant") + ending))
    assert caught.value.kind == kind


def test_an_error_is_read_by_the_type_in_its_header():
    body = {"message": "Too many tokens, please wait before trying again."}
    assert classify(400, {"x-amzn-ErrorType": "ThrottlingException:http://internal"}, body).kind == "temporary"


@pytest.mark.parametrize("model", [HAIKU, "us.meta.llama3-3-70b-instruct-v1:0"])
def test_a_note_after_a_result_is_accepted(aws, model):
    assert post(aws, CONVERSE.with_note(after_a_tool(model=model), "A note.")).status_code == 200
    items = aws.calls[0].request.items
    assert (items[2], items[-1]) == (
        Item("tool", '{"city": "Lyon"}', "get", call_id="tooluse_1"),
        Item("user", "A note."),
    )


def test_a_question_keeps_the_one_tool_that_it_must_call(aws):
    like = after_a_tool() | {"toolConfig": TOOLS | {"toolChoice": {"any": {}}}}
    assert CONVERSE.read_request(like).must_call == ("get", "report")
    assert post(aws, CONVERSE.question(like, "Well?", "report")).status_code == 200
    assert aws.calls[0].request.must_call == ("report",)


def test_a_history_without_its_reasoning_is_sent_without_a_thinking_budget():
    thought = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "AAAA"}}}
    body = after_a_tool() | {"additionalModelRequestFields": {"thinking": {"budget_tokens": 1024}, "top_k": 5}}
    body["messages"][1]["content"].insert(0, thought)
    assert CONVERSE.without_reasoning(body) == after_a_tool() | {"additionalModelRequestFields": {"top_k": 5}}


def test_the_ids_of_calls_do_not_keep_a_request_from_its_recording():
    assert len({digest(CONVERSE, Masker().split(CONVERSE, after_a_tool(each)).shape) for each in "ab"}) == 1


ADDRESS = URL("https://bedrock-runtime.eu-west-1.amazonaws.com/model/a.b-v1%3A0/converse", encoded=True)
IN_A_FILE = f"AWS_ACCESS_KEY_ID={sigv4.KEY_ID}\nAWS_SECRET_ACCESS_KEY={sigv4.SECRET}\n"


def signed(monkeypatch, minutes_ago=0, **headers):
    request = AWSRequest("POST", str(ADDRESS), headers, b"{}")
    with monkeypatch.context() as patch:
        patch.setattr(auth, "get_current_datetime", lambda: datetime.now(UTC) - timedelta(minutes=minutes_ago))
        auth.SigV4Auth(Credentials(sigv4.KEY_ID, sigv4.SECRET, TOKEN), "bedrock", "eu-west-1").add_auth(request)
    return dict(request.headers.items())


def verify(headers, raw):
    sigv4.check(
        ADDRESS.raw_path, {name.lower(): value for name, value in headers.items()} | {"host": ADDRESS.host}, raw
    )


@pytest.mark.parametrize("file", [".env", "credentials"])
@pytest.mark.parametrize("why", ["edited", "waited", "a signed header is ours"])
def test_a_request_is_signed_again_with_the_programs_own_key(monkeypatch, file, why):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDSOMEBODYELSE0001")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-secret-0123456789")
    Path(file).write_text(IN_A_FILE if file == ".env" else f"[shop]\n{IN_A_FILE}")
    keep_keys_near(Path.cwd())
    headers = signed(monkeypatch, minutes_ago=6 if why == "waited" else 0, **{"x-teamgap-agent": "clerk"})
    raw = b'{"system": []}' if why == "edited" else b"{}"
    if why == "a signed header is ours":
        del headers["x-teamgap-agent"]
    with pytest.raises(Refused):
        verify(headers, raw)
    anew = CONVERSE.headers_for(ADDRESS, headers, raw, is_as_written=why != "edited")
    verify(anew, raw)
    assert anew["X-Amz-Security-Token"] == TOKEN and "/eu-west-1/bedrock/" in anew["Authorization"]


def test_an_api_key_needs_no_signature():
    headers = {"Authorization": "Bearer ABSK0123"}
    assert CONVERSE.headers_for(ADDRESS, headers, b"{}", is_as_written=False) == headers


@pytest.mark.slow
def test_a_key_that_only_the_program_has_serves_until_a_request_must_change(aws, cli, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDSOMEBODYELSE0001")
    write_tiny(f"os.environ['AWS_ACCESS_KEY_ID'] = '{sigv4.KEY_ID}'{PROGRAM}return said()")
    assert play(out="untouched")[0]["score"] == 1
    assert aws.calls[0].path == f"/model/{ARN.replace(':', '%3A').replace('/', '%2F')}/converse"
    assert "aws configure export-credentials" in stop_of(cli, "--budget", "5")
    assert len(aws.calls) == 1


@pytest.mark.slow
def test_a_budget_covers_embeddings_a_stream_on_import_and_a_model_with_a_low_limit(aws, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", TOKEN)
    embed = """client.invoke_model(modelId="amazon.titan-embed-text-v2:0", body=json.dumps({"inputText": "a" * 400}))"""
    write_tiny(f"{embed}\nreturn said(modelId='anthropic.claude-3-haiku-20240307-v1:0')")
    Path("app.py").write_text(f"{Path('app.py').read_text()}{PROGRAM}list(client.converse_stream(**asked)['stream'])")
    (row,) = play(budget=5)
    streamed, embedded, capped, chat = aws.calls
    assert (row["score"], capped.status, chat.status) == (1, 400, 200)
    bill = streamed.input + 5 * streamed.output + 0.02 * embedded.input + 0.25 * chat.input + 1.25 * chat.output
    with Store(Path("run")) as store:
        assert store.total_spend().cost == pytest.approx(bill / 1e6)
        stored = repr(store.exchanges(row["id"])).encode()
    stored += b"".join(file.read_bytes() for file in Path("run").iterdir() if file.is_file())
    assert b"Go." in stored and not any(each.encode() in stored for each in (TOKEN, sigv4.SECRET, "Signature="))


@pytest.mark.slow
def test_a_chat_through_invoke_model_stops_unsent(aws, cli):
    write_tiny(f"{PROGRAM}client.invoke_model(modelId='{HAIKU}', body='{{}}')")
    assert "/invoke, which teamgap cannot read" in stop_of(cli) and not aws.calls


@pytest.mark.slow
def test_a_missing_extra_is_named_before_any_call(aws, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    write_tiny(f"{PROGRAM}return said()")
    assert "pip install 'teamgap[bedrock]'" in stop_of(cli) and not aws.calls
