"""Which requests are taken for calls to a model, and for whose."""

import json

import pytest
from yarl import URL

from teamgap.wire.recognition import ModelServers

BEDROCK = "https://bedrock-runtime.eu-west-1.amazonaws.com/model"
ARN = "arn%3Aaws%3Abedrock%3Aeu-west-1%3A123456789012%3Aapplication-inference-profile%2Fabc123"
VERTEX = "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google/models"


def recognised(address, **body):
    found = ModelServers().recognise("POST", URL(address, encoded=True), json.dumps(body).encode())
    if found is None:
        return "a tool"
    if found.unread:
        return f"{found.provider.name} unread"
    return f"{found.provider.name} {found.wire.name if found.wire else 'errand'}"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        (f"{BEDROCK}/{ARN}/converse-stream", "bedrock converse"),
        (f"{BEDROCK}/{ARN}/invoke", "bedrock unread"),
        (f"{BEDROCK}/anthropic.claude-v2%3A1/invoke-with-response-stream", "bedrock unread"),
        (f"{BEDROCK}/cohere.embed-english-v3/invoke", "bedrock errand"),
        ("https://tools.example/model/summary/invoke", "a tool"),
        ("https://shop.openai.azure.com/openai/deployments/prod/chat/completions?api-version=1", "azure azure-chat"),
        ("https://shop.openai.azure.com/openai/v1/chat/completions", "azure chat"),
        ("https://shop.cognitiveservices.azure.com/openai/responses?api-version=1", "azure responses"),
        ("https://shop.services.ai.azure.com/openai/v1/embeddings", "azure errand"),
        ("https://shop.services.ai.azure.com/api/projects/p/threads/t/runs", "azure unread"),
        ("https://shop.cognitiveservices.azure.com/language/:analyze-text", "a tool"),
        ("https://shop.services.ai.azure.com/contentsafety/text:analyze", "a tool"),
        ("https://api.groq.com/openai/v1/chat/completions", "openai chat"),
        (f"{VERTEX}/gemini-2.5-pro:streamGenerateContent?alt=sse", "google gemini"),
        ("http://localhost:11434/api/chat", "ollama ollama"),
        ("http://localhost:11434/api/generate", "ollama ollama-generate"),
        ("http://localhost:11434/api/embed", "ollama errand"),
        ("http://localhost:11434/api/show", "a tool"),
        ("https://ollama.com/api/web_search", "a tool"),
    ],
)
def test_an_address_tells_whose_call_it_is(address, expected):
    assert recognised(address, model="m") == expected


@pytest.mark.parametrize(("host", "origin"), [("box", "http://box:11434"), (":9000", "http://127.0.0.1:9000")])
def test_ollamas_host_needs_no_scheme_or_port(monkeypatch, host, origin):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert ModelServers().is_known(URL(origin))
