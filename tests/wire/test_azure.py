"""Azure OpenAI's deployments."""

import pytest
from support.standin import StandIn
from support.tiny import write_tiny

import teamgap
from teamgap.wire.formats import FORMATS

AZURE = FORMATS["azure-chat"]
PROGRAM = """
def call(deployment, path, **body):
    url = f"{os.environ['AZURE_OPENAI_ENDPOINT']}/openai/deployments/{deployment}/{path}?api-version=2024-02-01"
    sent = urllib.request.Request(url, json.dumps(body).encode(), {"api-key": os.environ["AZURE_OPENAI_API_KEY"]})
    return json.load(urllib.request.urlopen(sent))
call("text-embedding-3-small", "embeddings", input="a" * 400)
reply = call(DEPLOYMENT, "chat/completions", messages=[{"role": "user", "content": task}])
return reply["choices"][0]["message"]["content"]
"""


@pytest.fixture
def azure(monkeypatch):
    with StandIn(key="made-up-key-0123456789") as server:
        for name, value in (server.keys | {"AZURE_OPENAI_ENDPOINT": server.url}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("sent", [{"messages": []}, {"messages": [], "model": "gpt-4o"}])
def test_the_deployment_is_the_model_and_only_a_swap_changes_it(sent):
    path = "openai/deployments/prod/chat/completions"
    body = AZURE.body_of(path, {"api-version": "2024-10-21"}, sent)
    assert (AZURE.read_request(body).model, AZURE.route(path, body)) == ("prod", (path, sent))
    swapped, fields = AZURE.route(path, AZURE.with_model(body, "big"))
    assert (swapped, fields.keys()) == (path.replace("prod", "big"), sent.keys()) and "gpt-4o" not in fields.values()


@pytest.mark.slow
def test_an_old_version_takes_a_budgets_cap_and_embeddings_are_priced(azure):
    write_tiny(PROGRAM.replace("DEPLOYMENT", "'gpt-4o'"))
    (row,) = teamgap.run("tiny.yaml", conditions="team", budget=5, out="run", report=False).episodes()
    embedded, chat = azure.calls[0], azure.calls[-1]
    assert (row["score"], "max_tokens" in chat.body) == (1, True)
    assert row["cost"] == pytest.approx((0.02 * embedded.input + 2.5 * chat.input + 10 * chat.output) / 1e6)


@pytest.mark.slow
def test_a_deployment_with_no_known_price_is_named_under_a_budget(azure, cli):
    write_tiny(PROGRAM.replace("DEPLOYMENT", "'shop-prod'"))
    outcome = cli("run", "tiny.yaml", "-c", "team", "--budget", "5", "--out", "run")
    assert "prices: {shop-prod: INPUT/OUTPUT}" in " ".join(outcome.err.split())
    assert [call.format for call in azure.calls] == ["embeddings"]
