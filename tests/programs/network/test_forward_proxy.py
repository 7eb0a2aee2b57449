"""A program keeps its own addresses. Its model calls are all seen, and all else is left as it is."""

import gzip
import json
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from support.internet import Internet
from support.standin import Raw
from support.tiny import write_tiny

import teamgap
from teamgap.core.errors import InputError

CALLS = """
import http.client, ssl
CHAT = json.dumps({"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": task}]}, indent=1).encode()
LOGIN = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
def by_proxy(url, body=CHAT, **options):
    return urllib.request.urlopen(urllib.request.Request(url, body, LOGIN), **options)
def past_proxy(host, **options):
    connection = (http.client.HTTPConnection if ":" in host else http.client.HTTPSConnection)(host, **options)
    connection.request("POST", "/v1/chat/completions", CHAT, LOGIN)
    return connection.getresponse()
def said(response):
    return json.load(response)["choices"][0]["message"]["content"]
"""
HOSTS = ("api.openai.com", "llm.example", "tools.example", "self-signed.example", "eu.api.openai.com")


@pytest.fixture
def internet(upstream, monkeypatch):
    """No address is set, and the user has a proxy and an authority of their own."""
    for name in upstream.environment:
        if not name.endswith("KEY"):
            monkeypatch.delenv(name)
    with Internet(dict.fromkeys(HOSTS, upstream.url), untrusted=HOSTS[-2:]) as internet:
        for name, value in internet.environment.items():
            monkeypatch.setenv(name, value)
        yield internet


def stop_of(cli):
    outcome = cli("run", "tiny.yaml", "-c", "team", "--out", "run")
    assert outcome.status != 0
    return " ".join(outcome.err.split())


@pytest.mark.parametrize(
    "call",
    [
        "by_proxy('https://api.openai.com/v1/chat/completions')",
        "by_proxy('https://llm.example/v1/chat/completions')",
        "past_proxy('api.openai.com')",
        "past_proxy('api.openai.com', context=ssl.create_default_context(cafile='internet.pem'))",
    ],
)
def test_a_call_is_seen_wherever_it_is_addressed_and_arrives_as_it_was_written(play, upstream, internet, call):
    write_tiny(CALLS + f"assert 'OPENAI_BASE_URL' not in os.environ\nreturn said({call})")
    (row,) = play()
    assert (row["score"], row["calls"]) == (1, 1) and row["cost"] > 0
    (served,) = upstream.calls
    written = json.dumps(served.body, indent=1)
    assert served.headers["host"] in call and int(served.headers["content-length"]) == len(written)
    assert not {"proxy-authorization", "accept"} & served.headers.keys()


def test_a_gateway_in_the_programs_own_env_file_gets_its_calls(play, upstream, internet):
    write_tiny("import dotenv\ndotenv.load_dotenv('.env')\nreturn ask(task)")
    Path("program").mkdir()
    for name in ("app.py", "tasks.jsonl", "tiny.yaml"):
        Path(name).rename(Path("program", name))
    Path("program/.env").write_text("OPENAI_BASE_URL=https://llm.example/v1\n")
    assert play("program/tiny.yaml")[0]["calls"] == 1
    assert [call.headers["host"] for call in upstream.calls] == ["llm.example"]


def test_a_responses_headers_reach_the_program_also_in_a_replay(play, upstream):
    reply = {"choices": [{"message": {"content": "no"}, "finish_reason": "stop"}]}
    headers = {"x-ratelimit-remaining-requests": "ok", "set-cookie": "session=5", "openai-organization": "acme"}
    upstream.respond = lambda _: Raw(200, reply, headers)
    body = "got = by_proxy(os.environ['OPENAI_BASE_URL'] + '/chat/completions').headers\nask(task, seat='lead')\n"
    write_tiny(CALLS + body + "return got['x-ratelimit-remaining-requests']")
    assert [row["score"] for row in play(conditions=["team", "four-steps:lead"])] == [1, 1]
    assert len(upstream.calls) == 3
    stored = b"".join(file.read_bytes() for file in Path("run").iterdir() if file.is_file())
    assert b"acme" not in stored and b"session=5" not in stored


def test_a_program_gets_its_400_and_only_one_that_does_not_get_past_it_is_stopped(play, upstream, cli):
    refusal = Raw(400, "Unsupported parameter: 'temperature' is not supported with this model.")
    upstream.respond = lambda _: refusal if "temperature" in upstream.calls[-1].body else "ok"
    write_tiny("try:\n    return ask(task, temperature=0)\nexcept urllib.error.HTTPError:\n    return ask(task)")
    assert play(out="caught")[0]["score"] == 1
    write_tiny("return ask(task, temperature=0)")
    assert "a setting was not accepted" in stop_of(cli)


def test_a_redirected_paid_request_is_counted_where_it_lands(play, upstream, internet):
    upstream.other_paths["/old/embeddings"] = lambda _: Raw(307, {}, {"location": "https://llm.example/v1/embeddings"})
    body = """
import httpx2
httpx2.post("https://api.openai.com/old/embeddings", json={"model": "e", "input": "a" * 400}, headers=LOGIN,
            follow_redirects=True, auth=lambda request: request)
return said(by_proxy('https://api.openai.com/v1/chat/completions'))
"""
    upstream.key = None
    write_tiny(CALLS + body, prices={"e": "1000/0", "gpt-5.4-mini": "0/0"})
    assert play()[0]["cost"] == pytest.approx(upstream.calls[1].input / 1000)


@pytest.mark.parametrize("path", ["/search", "/v1/messages", "/survey/responses", "/api/chat"])
def test_a_tools_request_and_response_are_untouched_and_not_counted(play, upstream, internet, path):
    packed = gzip.compress(b"ok")
    upstream.other_paths[path] = lambda _: Raw(201, packed, {"Content-Encoding": "gzip", "Set-Cookie": "a=1"})
    body = f"""
import gzip
said(by_proxy('https://api.openai.com/v1/chat/completions'))
got = by_proxy('https://tools.example{path}?q=a%2Fb', b'{{"to": "Sam"}}')
assert (got.status, got.headers["set-cookie"]) == (201, "a=1")
return gzip.decompress(got.read()).decode()
"""
    write_tiny(CALLS + body)
    (row,) = play()
    assert (row["score"], row["calls"]) == (1, 1)
    assert upstream.calls[1].headers["accept-encoding"] == "identity" and upstream.calls[1].body == b'{"to": "Sam"}'


def test_a_program_judges_the_certificate_of_a_tools_server_itself(play, upstream, internet):
    upstream.other_paths["/search"] = lambda _: Raw(200, "ok")
    body = """
said(by_proxy('https://api.openai.com/v1/chat/completions'))
try:
    return by_proxy('https://self-signed.example/search', b'q') and 'trusted'
except urllib.error.URLError as error:
    assert isinstance(error.reason, ssl.SSLCertVerificationError)
return by_proxy('https://self-signed.example/search', b'q', context=ssl._create_unverified_context()).read().decode()
"""
    write_tiny(CALLS + body)
    assert play()[0]["score"] == 1


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (
            "by_proxy('https://eu.api.openai.com/v1/chat/completions')",
            "certificate of eu.api.openai.com was not accepted",
        ),
        (
            "by_proxy('https://self-signed.example/v1/chat/completions', context=ssl._create_unverified_context())",
            "https://self-signed.example/v1/chat/completions passed teamgap by",
        ),
        ("by_proxy('https://bedrock-agent-runtime.eu-west-1.amazonaws.com/agents/a/text')", "by /agents/a/text"),
        ("past_proxy(os.environ['GATEWAY'])", "trust_env=True"),
        ("by_proxy('https://llm.example/v2/chat')", "calls llm.example by /v2/chat, which teamgap cannot read"),
        (
            "urllib.request.urlopen(urllib.request.Request('https://api.openai.com/v1/responses', "
            "headers={'Upgrade': 'websocket'}))",
            "a WebSocket (/v1/responses)",
        ),
    ],
)
def test_a_call_that_cannot_be_counted_stops_the_first_task_unsent(cli, upstream, internet, monkeypatch, call, told):
    monkeypatch.setenv("GATEWAY", upstream.url.removeprefix("http://"))
    seen = "said(by_proxy('https://api.openai.com/v1/chat/completions'))"
    write_tiny(CALLS + f"{seen}\ntry:\n    {call}\nfinally:\n    return 'ok'", tasks=5)
    assert told in stop_of(cli)
    assert len(upstream.calls) == 1 and len(Path("runs.log").read_text().splitlines()) == 1
    assert {row["score"] for row in cli("export", "run").rows} == {None}


def test_a_direct_host_is_left_alone(play, upstream, internet):
    place = upstream.url.removeprefix("http://")
    seen = "said(by_proxy('https://api.openai.com/v1/chat/completions'))"
    write_tiny(CALLS + f"{seen}\nreturn said(past_proxy('{place}'))", direct=place)
    assert [(row["score"], row["calls"]) for row in play()] == [(1, 1)]


def test_a_process_with_no_token_is_refused(play, upstream):
    answers = []

    def knock(request):
        port = int(Path("port.log").read_text())
        target = upstream.url.removeprefix("http://")
        for head in (
            f"CONNECT {target} HTTP/1.1",
            f"DIVERT {target} HTTP/1.1\r\nProxy-Authorization: Basic dGVhbWdhcDp4",
            f"GET {upstream.url}/ HTTP/1.1",
            f"GET /{'0' * 32}/http/{target}/ HTTP/1.1",
        ):
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(f"{head}\r\nHost: {target}\r\n\r\n".encode())
                answers.append(connection.recv(12))
        return "ok"

    upstream.respond = knock
    write_tiny(
        "with open('port.log', 'w') as log:\n    log.write(os.environ['HTTP_PROXY'].split(':')[-1])\nreturn ask(task)"
    )
    assert play()[0]["score"] == 1
    assert answers == [b"HTTP/1.1 407"] * 4 and len(upstream.calls) == 1


def test_no_key_is_in_any_file_and_the_certificates_go_with_the_command(play, upstream, internet, monkeypatch):
    folder = Path("temporary").absolute()
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    during = []
    upstream.respond = lambda _: during.extend(file.read_bytes() for file in folder.glob("teamgap-*/*")) or "ok"
    write_tiny(CALLS + "return said(by_proxy('https://api.openai.com/v1/chat/completions'))")
    assert play(report=True)[0]["score"] == 1
    assert b"BEGIN CERTIFICATE" in b"".join(during) and not list(folder.iterdir())
    written = b"".join([*during, *(file.read_bytes() for file in Path("run").rglob("*") if file.is_file())])
    assert b"PRIVATE KEY" not in written and upstream.key.encode() not in written


def test_the_users_proxy_gets_its_login(play, upstream, internet, monkeypatch):
    for name in ("HTTPS_PROXY", "https_proxy"):
        monkeypatch.setenv(name, internet.url.replace("//", "//sam:pass@"))
    write_tiny(CALLS + "return said(by_proxy('https://llm.example/v1/chat/completions'))")
    assert play()[0]["score"] == 1
    assert len(internet.asked) == 2 and all("Basic c2FtOnBhc3M=" in head for head in internet.asked)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("address", ['--noproxy "*" $OPENAI_BASE_URL', "https://api.openai.com/v1"])
def test_another_language_is_seen_by_the_proxy_or_by_its_base_address(play, upstream, internet, address):
    chat = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]})
    command = f"curl -s {address}/chat/completions -H \"authorization: Bearer $OPENAI_API_KEY\" -d '{chat}'"
    write_tiny("pass", system=["sh", "-c", command], score="py:scorer:has_ok")
    Path("scorer.py").write_text("def has_ok(answer, task):\n    return float('\"ok\"' in answer)\n")
    assert [(row["score"], row["calls"]) for row in play()] == [(1, 1)]
    assert upstream.calls[0].headers["host"] == "api.openai.com"


NODE = """
const body = JSON.stringify({model: "m", messages: [{role: "user", content: "Hello"}]});
const options = {method: "POST", headers: {authorization: "Bearer " + process.env.OPENAI_API_KEY}};
const show = (text) => console.log(process.env.OPENAI_BASE_URL || JSON.parse(text).choices[0].message.content);
const [client, url] = process.argv.slice(2);
if (client === "fetch") fetch(url, {...options, body}).then((response) => response.text()).then(show);
else require(url.split(":")[0]).request(url, options, (response) => response.on("data", show)).end(body);
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("client", ["fetch", "agent"])
@pytest.mark.parametrize("server", ["https://llm.example", "", "https://self-signed.example"])
def test_nodes_clients_are_seen_though_they_ignore_proxies(play, cli, upstream, internet, monkeypatch, client, server):
    Path("app.cjs").write_text(NODE)
    write_tiny("pass", system=["node", "app.cjs", client, f"{server or upstream.url}/v1/chat/completions"])
    if "self-signed" in server:
        monkeypatch.setenv("NODE_TLS_REJECT_UNAUTHORIZED", "0")
        assert "passed teamgap by" in stop_of(cli) and not upstream.calls
    else:
        assert [(row["score"], row["calls"]) for row in play()] == [(1, 1)]


def test_the_environments_own_sitecustomize_still_runs(play, monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import os\nos.environ['MARK'] = 'ok'\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path("site").absolute()), os.environ.get("PYTHONPATH", "")]))
    write_tiny("ask(task)\nreturn os.environ['MARK']")
    assert play()[0]["score"] == 1


SERVICE = """
import http.server, json, sys
import app

class Desk(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        task = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        said = app.answer(task)
        self.send_response(500 if task == "t2" else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": said}}).encode())

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Desk).serve_forever()
"""


def test_a_service_is_started_and_asked(play, upstream):
    Path("service.py").write_text(SERVICE)
    start = [sys.executable, "service.py", {"port": None}]
    service = {"start": start, "url": "http://127.0.0.1:{port}/v1/chat/completions", "answer": "reply.text"}
    write_tiny("return ask(task)", tasks=3, system=service, score="exact")
    rows = play()
    assert [(row["score"], row["calls"]) for row in rows] == [(1, 1), (1, 1), (0, 1)] and len(upstream.calls) == 3
    assert "HTTP 500" in str(rows[2])


@pytest.mark.parametrize(
    ("service", "told"),
    [
        ({"start": [sys.executable, "-c", "exit('no database')"], "url": "http://127.0.0.1:{port}"}, "no database"),
        ({"start": ["true"], "url": "https://desk.example/ask"}, "must begin with http://127.0.0.1"),
        ({"start": "uvicorn app:app", "url": "http://127.0.0.1:{port}"}, "list of words"),
    ],
)
def test_a_service_that_cannot_be_started_says_why(upstream, service, told):
    write_tiny("pass", system=service)
    with pytest.raises(InputError, match=told):
        teamgap.run("tiny.yaml", out="run")
