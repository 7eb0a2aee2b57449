"""Ollama's native API: its address, its levels of thinking, and how its replies end."""

import asyncio

import pytest
from support.provider import wire

import teamgap
from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.models.providers.http import Http
from teamgap.models.providers.ollama import Ollama
from teamgap.models.spec import parse_agent
from teamgap.wire.apis.ollama import address_in
from teamgap.wire.faults import Fault

BODY = {"model": "m:latest", "message": {"content": "Hi"}, "done": True, "done_reason": "stop"}


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":11434", "http://127.0.0.1:11434"),
        (":56789", "http://127.0.0.1:56789"),
        ("[::1]", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::1]:56789/", "http://[::1]:56789"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]:56789", "http://[::1]:56789"),
        (' "box.invalid" ', "http://box.invalid:11434"),
        ("box.invalid/path/", "http://box.invalid:11434/path"),
        ("http://box.invalid", "http://box.invalid:80"),
        ("https://me:pw@box.invalid/path", "https://me:pw@box.invalid:443/path"),
    ],
)
def test_the_host_is_read_as_ollama_s_clients_read_it(host, url):
    assert address_in(host) == url


@pytest.mark.parametrize("host", ["box.invalid:port", "box.invalid:99999", "[::1", "ftp://box.invalid:21"])
def test_a_malformed_host_names_the_variable(host):
    with pytest.raises(InputError, match="OLLAMA_HOST"):
        address_in(host)


def test_a_bare_port_reaches_this_machine(cli, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ":" + provider.url.rpartition(":")[2])
    assert cli("check", "ollama:m").status == 0 and provider.calls[0].path == "/api/chat"


def agent(options=""):
    return Ollama(parse_agent(f"ollama:m,url=http://box.invalid{options}"))


def prepared(effort, levels, monkeypatch):
    async def reachable(_):
        return True

    async def show(*_):
        return ({"thinking": {"values": levels}} if levels else {}), False

    monkeypatch.setattr(Http, "reachable", reachable)
    monkeypatch.setattr(Http, "post", show)
    ollama = agent(f",effort={effort}")
    asyncio.run(ollama.prepare())
    return ollama


@pytest.mark.parametrize(
    ("effort", "levels", "think", "altered"),
    [
        ("none", None, False, {}),
        ("minimal", None, "low", {"effort": "was sent as low"}),
        ("medium", None, "medium", {}),
        ("xhigh", None, "high", {"effort": "was sent as high"}),
        ("max", None, "max", {}),
        ("xhigh", ["low", "high", "xhigh"], "xhigh", {}),
        ("none", [False, True], False, {}),
        ("high", [False, True], True, {"effort": "was sent as thinking on, since the model has no such level"}),
    ],
)
def test_effort_goes_out_as_a_level_that_ollama_has(effort, levels, think, altered, monkeypatch):
    reply = prepared(effort, levels, monkeypatch).read(BODY, False)
    assert (reply.sent["think"], reply.altered) == (think, altered)


@pytest.mark.parametrize("effort", ["none", "max"])
def test_a_level_that_the_model_would_ignore_is_refused(effort, monkeypatch):
    with pytest.raises(InputError, match="low, medium, high"):
        prepared(effort, ["low", "medium", "high"], monkeypatch)


def test_a_reply_names_its_model_and_invents_no_count():
    reply = agent().read(BODY | {"eval_count": 4}, False)
    assert (reply.model, reply.usage, reply.finish) == ("m:latest", {"output": 4}, "stop")


@pytest.mark.parametrize("ending", [{"done": False}, {"done_reason": "unload"}, {"done": None, "done_reason": None}])
def test_an_unfinished_reply_is_a_temporary_fault_that_keeps_its_usage(ending):
    with pytest.raises(Fault) as caught:
        agent().read(BODY | {"prompt_eval_count": 9, "eval_count": 4} | ending, False)
    assert (caught.value.kind, caught.value.billed.usage) == ("temporary", {"input": 9, "output": 4})


def test_a_fragment_is_asked_for_again_and_never_played(provider):
    def respond(call):
        return {"message": {"content": "FRAGMENT"}, "done": False} if len(provider.calls) == 1 else wire(call, "Whole.")

    provider.respond = respond
    settings = {"moves": "declared", "max_messages": 1}
    models = provider.agent("ollama", options=",effort=minimal")
    run = teamgap.run("maze", models=models, conditions="team", n=1, settings=settings)
    (row,) = run.transcripts()
    assert [event.text for event in run.events(row["id"]) if isinstance(event, Reply)] == ["Whole."]
    assert [call.body["think"] for call in provider.calls] == ["low", "low"]
