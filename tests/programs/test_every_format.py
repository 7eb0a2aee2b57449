"""Every built-in fix and control passes each format's strict stand-in, at the provider's own address."""

import json
import shutil
from pathlib import Path

import pytest
from support.internet import Internet
from support.standin import Say, StandIn, use

import teamgap
from teamgap.core.fixes.built_in import BUILT_IN_FIXES
from teamgap.store.reader import Store

pytestmark = pytest.mark.slow

PROFILE = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0"
# A weak and a strong model, each with its provider's dollars for a million input and output tokens.
GPT = {"gpt-5.4-mini": (0.75, 4.5), "gpt-5.4": (2.5, 15)}
GEMINI = {"gemini-3-flash-preview": (0.5, 3), "gemini-3.1-pro-preview": (2, 12)}
APIS = {
    "chat": ("api.openai.com", GPT),
    "responses": ("api.openai.com", GPT),
    "azure-chat": ("shop.openai.azure.com", GPT),
    "azure-responses": ("shop.openai.azure.com", GPT),
    "messages": ("api.anthropic.com", {"claude-haiku-4-5": (1, 5), "claude-sonnet-4-5": (3, 15)}),
    "gemini": ("generativelanguage.googleapis.com", GEMINI),
    "vertex": ("us-east1-aiplatform.googleapis.com", GEMINI),
    "converse": (
        "bedrock-runtime.us-east-1.amazonaws.com",
        {"global.anthropic.claude-haiku-4-5-20251001-v1:0": (1, 5), PROFILE: (3, 15)},
    ),
    "ollama": ("", {"qwen3:8b": (0, 0), "qwen3:32b": (0, 0)}),
}
# Any two of the three occur together, apart, and not at all.
VARIANTS = ["plain", "streamed reasoning", "streamed schema", "reasoning schema"]
SCORES = {
    "team": 0,
    "solo-split": 1,
    "team-pooled": 1,
    "pass-on:order-clerk": 1,
    "pass-task:order-clerk": 1,
    "check-before-ending:lead": 1,
    "vote:order-clerk": 0,
    "mute:order-clerk": 0,
    "strong:lead": 1,
    "four-steps": 1,
}


def model(strong):
    """The clerk keeps the city to itself. The lead names it only if a change has reached its request."""

    def respond(request):
        heard = " ".join(item.text for item in request.items)
        reasoning = "Let me think this through." if "reasoning" in heard else ""
        if request.tools and not any(item.role == "tool" for item in request.items):
            return Say(calls=[use(request.tools[0].name, order=7)], reasoning=reasoning)
        said = "I have looked the order up for you."
        if "lead" in request.system:
            is_told_more = "Lyon" in heard or "Where does" in heard or request.system != "You are the lead."
            knows = is_told_more or request.model == strong
            said = "It comes from Lyon." if knows else "I cannot tell where it comes from."
        return Say(said if request.schema is None else json.dumps({"text": said}), reasoning=reasoning)

    return respond


@pytest.mark.parametrize("api", APIS)
def test_each_change_arrives_is_accepted_is_priced_and_is_paid_for_once(api, monkeypatch):
    assert BUILT_IN_FIXES.keys() <= {condition.partition(":")[0] for condition in SCORES}
    host, prices = APIS[api]
    weak, strong = prices
    shutil.copy(Path(__file__).parents[1] / "support" / "every_format.py", "app.py")
    tasks = [{"input": f"Where does order 7 come from? ({variant})", "expected": "Lyon"} for variant in VARIANTS]
    system = teamgap.System(system="py:app:answer", tasks=tasks, score="contains", tools="repeatable")
    options = {"conditions": list(SCORES), "strong": strong, "budget": 20, "concurrency": 1, "report": False}
    with StandIn(model(strong), key="made-up-key-0123456789") as server, Internet({host: server.url}) as internet:
        own = {"API": api, "MODEL": weak, "OLLAMA_HOST": server.url.removeprefix("http://")}
        for name, value in (server.keys | internet.environment | own).items():
            monkeypatch.setenv(name, value)
        rows = teamgap.run(system, out="run", **options).episodes()
        served = list(server.calls)
        teamgap.run(system, out="run", **options)
    assert [(call.path, call.body) for call in served if call.status != 200] == []
    assert {(row["condition"], row["score"], row["problem"]) for row in rows} == {(*s, None) for s in SCORES.items()}
    assert len(rows) == len(SCORES) * len(VARIANTS) and server.calls == served
    # The clerk's two requests are each asked five times.
    assert all(row["calls"] >= 2 * 5 for row in rows if row["condition"] == "vote:order-clerk")
    assert {call.request.stream for call in served} == {True, False}
    bill = sum(call.input * prices[call.model][0] + call.output * prices[call.model][1] for call in served) / 1e6
    with Store(Path("run")) as store:
        spend = store.total_spend()
    assert (spend.calls, spend.cost) == (len(served), pytest.approx(bill))
