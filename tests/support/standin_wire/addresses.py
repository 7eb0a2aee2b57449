"""What each path serves, and what it says of a request."""

import re
from urllib.parse import unquote

from support.standin_wire import bedrock, chat, gemini, messages, ollama, responses

_DEPLOYMENT = "/openai/deployments/(?P<model>[^/]+)"
_GOOGLE = r"/v1\w*(?:/projects/[^/]+/locations/[^/]+)?(?:/publishers/google)?/models/(?P<model>[^/:]+)"
_PATHS = {
    "chat": (chat, "(?:/openai)?/v1/chat/completions"),
    "azure-chat": (chat, f"{_DEPLOYMENT}/chat/completions"),
    "responses": (responses, "(?:/openai|/openai/v1|/v1)/responses"),
    "messages": (messages, "/v1/messages"),
    "gemini": (gemini, f"{_GOOGLE}(?::|%3A)(?:generateContent|(?P<stream>streamGenerateContent))"),
    "converse": (bedrock, "/model/(?P<model>[^/]+)/converse(?P<stream>-stream)?"),
    "ollama": (ollama, "/api/chat"),
    "ollama-generate": (ollama, "/api/generate"),
    "embeddings": (chat, f"(?:{_DEPLOYMENT}|(?:/openai)?/v1)/embeddings"),
    "bedrock-embeddings": (bedrock, "/model/(?P<model>amazon.titan-embed[^/]+)/invoke"),
    "ollama-embeddings": (ollama, "/api/embed"),
}


def addressed(raw_path):
    """Return the name of a path's API, its module, and the model and the streaming that the path asks for."""
    for name, (module, pattern) in _PATHS.items():
        if found := re.fullmatch(pattern, raw_path):
            return name, module, {key: unquote(value) for key, value in found.groupdict().items() if value}
    return None, chat, {}
