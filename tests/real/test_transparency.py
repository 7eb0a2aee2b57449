"""Each sound program runs with and without teamgap, with no address set, against a stand-in behind TLS."""

import json
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import Request, urlopen

import pytest
from support.internet import Internet
from support.programs import episodes, replay_differences, seats_of
from support.shop_model import ShopModel
from support.sound_programs import AGENTS, TASKS, lay_out
from support.standin import Raw

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("quiet_and_apart")]

HOSTS = (
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    "bedrock-runtime.us-east-1.amazonaws.com",
    "bedrock-runtime.eu-west-1.amazonaws.com",
    "shop.openai.azure.com",
    "llm.shop.example",
)
# These, the case and order of headers, and `without_usage_option` are all that teamgap changes in a request.
CHANGED_HEADERS = {"accept-encoding", "connection", "content-length", "x-teamgap-agent"}
# These differ between any two plays: ids, times, and the signature that covers them.
FRESH = re.compile(
    r"(?:call_|toolu_|tooluse_|msg_|fc_|resp_)\w{12,}|[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|\d{4}-\d\d-\d\d[ T][\d:.]+|\d{8}T\d{6}Z|Signature=\w+|(?<=agents-sdk:run:)\w+"
)
DOLLARS_AN_EMBEDDED_TOKEN = 0.02e-6
COUNT_TOKENS = "/v1/responses/input_tokens"
"""CrewAI asks this before each call. It is free."""
CALL_ALONE = """
import asyncio, inspect, json, pathlib, sys
from app import answer

results = [answer(question) for question in sys.argv[1:]]
loop = asyncio.new_event_loop()
answers = [loop.run_until_complete(result) if inspect.isawaitable(result) else result for result in results]
pathlib.Path("answers.json").write_text(json.dumps([str(answer) for answer in answers]))
"""
# Node's `fetch` knows of no proxy, so on its own it needs another way to the stand-in.
NODE_ALONE = """
const tls = require("node:tls");
const connect = tls.connect;
tls.connect = (options) => connect({ ...options, host: "127.0.0.1", port: %d });
"""


def answers_alone(system, questions, internet):
    program = system["system"]
    if isinstance(program, dict):
        return answers_of_service(program, questions)
    if isinstance(program, list):
        Path("alone.cjs").write_text(NODE_ALONE % internet.tls_port)
        words = ["node", "--require", "./alone.cjs", *program[1:]]
        return [subprocess.check_output(words, input=question, text=True).strip() for question in questions]
    subprocess.run([system["python"], "-c", CALL_ALONE, *questions], check=True)
    return json.loads(Path("answers.json").read_text())


def answers_of_service(service, questions):
    def ask(question):
        body, headers = json.dumps({"input": question}).encode(), {"Content-Type": "application/json"}
        while process.poll() is None:
            with suppress(URLError), urlopen(Request(service["url"].format(port=8000), body, headers)) as reply:
                return json.load(reply)[service["answer"]]
            time.sleep(0.1)
        return None

    with subprocess.Popen([word.format(port=8000) for word in service["start"]]) as process:
        try:
            return [ask(question) for question in questions]
        finally:
            process.terminate()


def without_usage_option(body):
    """teamgap asks a stream of Chat Completions for its usage, and keeps that from a program that did not."""
    return body.replace(b',"stream_options":{"include_usage":true}', b"")


def comparable(requests):
    """Return the requests in no order, since agents that run at once have none."""
    found = []
    for line, headers, body in requests:
        kept = [f"{name.lower()}: {value}" for name, value in headers.items() if name.lower() not in CHANGED_HEADERS]
        text = "\n".join([line, *sorted(kept), without_usage_option(body).decode()])
        found.append(FRESH.sub("*", text))
    # In pieces, so that a failure shows the place.
    return re.split("[,\n]", "\n".join(sorted(found)))


@pytest.mark.parametrize("program", AGENTS)
def test_a_program_is_seen_whole_and_unchanged_and_its_agents_have_their_names(program, cli, monkeypatch):
    # botocore lists its features in the order of a set.
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    tasks = TASKS[:2]
    system = lay_out(program, tasks)
    arguments = ["run", "mine.yaml", "-c", "team", "--out", "run", "--concurrency", 1, "--no-report"]
    with ShopModel() as model, Internet(dict.fromkeys(HOSTS, model.url)) as internet:
        model.other_paths[COUNT_TOKENS] = lambda _: Raw(200, {"object": "response.input_tokens", "input_tokens": 500})
        for name, value in (internet.environment | model.keys).items():
            monkeypatch.setenv(name, value)
        alone = answers_alone(system, [task["input"] for task in tasks], internet)
        sent_alone = internet.take_requests()
        assert [call.format for call in model.calls if call.status != 200] == []
        model.calls.clear()

        done = cli(*arguments)
        assert done.status == 0, done.err
        sent, served = internet.take_requests(), [call for call in model.calls if call.path != COUNT_TOKENS]
        model.calls.clear()
        assert replay_differences({"team"}, "mine.yaml") == [None, None]

    played = list(episodes(cli).values())
    assert [(str(row["answer"]), row["score"]) for row in played] == [(answer, 1) for answer in alone]
    assert comparable(sent) == comparable(sent_alone)
    # A replay sends only what is no chat: embeddings, and counts of tokens.
    assert [call.path for call in model.calls if call.request] == []
    assert sum(row["calls"] for row in played) == len([call for call in served if call.request])
    assert sum(row["input_tokens"] for row in played) == sum(call.input for call in served)
    assert sum(row["output_tokens"] for row in played) == sum(call.output for call in served)
    assert [set(seats_of(row)[0]) for row in played] == [AGENTS[program]] * 2
    costs = [cost for row in played for cost in row["seat_cost"].values()]
    embedded = sum(call.input for call in served if not call.request) * DOLLARS_AN_EMBEDDED_TOKEN
    assert min(costs) > 0 and sum(row["cost"] for row in played) == pytest.approx(sum(costs) + embedded)
    assert "`seats`" not in done.out + done.err
