"""Clients that take ways of their own to a server."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.internet import Internet
from support.programs import CLOUDS
from support.standin import Raw, StandIn
from support.tiny import write_tiny

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("quiet_and_apart")]

CLIENTS = """
import asyncio, aiohttp, httpx, uvloop, websockets
CHAT = {"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": task}]}
def said(reply):
    return reply["choices"][0]["message"]["content"]
async def by_aiohttp(host):
    async with aiohttp.ClientSession() as session:
        async with session.post(f"https://{host}/v1/chat/completions", json=CHAT) as response:
            return said(await response.json())
def by_transport(host):
    with httpx.Client(transport=httpx.HTTPTransport(retries=1)) as client:
        return said(client.post(f"https://{host}/v1/chat/completions", json=CHAT).json())
async def echo(socket):
    async for message in socket:
        await socket.send(message)
async def by_websocket(message):
    async with websockets.serve(echo, "127.0.0.1", 8000), websockets.connect("wss://tools.example/echo") as socket:
        await socket.send(message)
        return await socket.recv()
"""
CALLS = ["asyncio.run(by_aiohttp({!r}))", "uvloop.run(by_aiohttp({!r}))", "by_transport({!r})"]


@pytest.fixture
def model(quiet_and_apart, monkeypatch):
    with StandIn() as model:
        servers = {"api.openai.com": model.url, "localhost": model.url, "tools.example": "http://127.0.0.1:8000"}
        with Internet(servers) as internet:
            for name, value in internet.environment.items():
                monkeypatch.setenv(name, value)
            monkeypatch.setenv("GATEWAY", f"localhost:{internet.tls_port}")
            yield model


def play(cli, body, tasks=1):
    write_tiny(CLIENTS + body, tasks, python=str(CLOUDS), tools=None)
    return cli("run", "tiny.yaml", "-c", "team", "--out", "run", "--no-report")


def test_a_client_that_ignores_proxies_is_seen_at_a_providers_host(cli, model):
    done = play(cli, "return " + " + ' ' + ".join(call.format("api.openai.com") for call in CALLS))
    assert done.status == 0, done.err
    (row,) = cli("export", "run").rows
    assert (row["answer"], row["calls"], len(model.calls)) == ("ok ok ok", 3, 3)


@pytest.mark.parametrize("call", CALLS)
def test_at_a_gateway_that_only_its_code_names_it_is_stopped_at_the_first_task(cli, model, call):
    gateway = os.environ["GATEWAY"]
    done = play(cli, f"return {call.format(gateway)}", tasks=3)
    told = " ".join(done.err.split())
    assert done.status != 0 and f"https://{gateway}/v1/chat/completions" in told and "trust_env=True" in told
    assert not model.calls and len(Path("runs.log").read_text().splitlines()) == 1


def test_a_tools_websocket_is_relayed(cli, model):
    body = "assert asyncio.run(by_websocket(b'1' * 10**5)) == b'1' * 10**5\n"
    done = play(cli, body + "return asyncio.run(by_websocket(by_transport('api.openai.com')))")
    assert done.status == 0, done.err
    assert [(row["score"], row["calls"]) for row in cli("export", "run").rows] == [(1, 1)]


@pytest.mark.filterwarnings("ignore:.*did not report its tokens")
def test_a_program_gets_the_response_that_it_gets_without_teamgap(cli, model):
    reply = b'{ "choices": [ {"message": {"content": "\\u006fk"}, "finish_reason": "stop"} ], "new_field": 1.0 }'
    headers = {"content-type": "application/json", "x-request-id": "7", "set-cookie": "a=1", "date": "today"}
    model.respond = lambda _: Raw(200, reply, headers | {"server": "theirs"})
    body = 'got = httpx.post("https://api.openai.com/v1/chat/completions", json=CHAT)\n'
    done = play(cli, body + "return json.dumps([got.status_code, dict(got.headers), got.text], sort_keys=True)")
    assert done.status == 0, done.err
    alone = subprocess.check_output([CLOUDS / "bin/python", "-c", "import app; print(app.answer('t0'))"])
    (row,) = cli("export", "run").rows
    assert json.loads(row["answer"]) == json.loads(alone)
