"""Every wire format, by name."""

from teamgap.wire.apis import azure, chat, gemini, messages, ollama, responses
from teamgap.wire.apis.bedrock import converse
from teamgap.wire.format import Format

# The first whose path matches is taken, and OpenAI's paths match some of Azure's and Ollama's.
_ALL: tuple[Format, ...] = (
    azure.DeploymentChat(),
    ollama.OllamaChat(),
    ollama.OllamaGenerate(),
    chat.Chat(),
    responses.Responses(),
    messages.Messages(),
    gemini.Gemini(),
    converse.Converse(),
)
FORMATS = {wire.name: wire for wire in _ALL}
PROVIDERS = {wire.provider.name: wire.provider for wire in _ALL}
