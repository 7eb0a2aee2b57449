"""The one table of the kinds of agent. A new kind is an entry here, and a file with its class."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from teamgap.core.errors import InputError, unknown
from teamgap.core.traits import PROGRAM
from teamgap.wire.formats import PROVIDERS

HUMAN = "human"

_EVERY_MODEL = frozenset({"system", "timeout", "reasoning"})
_SAMPLING = frozenset({"max_tokens", "temperature", "top_p"})
_OVER_HTTP = _EVERY_MODEL | _SAMPLING | {"effort", "url", "key", "price"}
_WITH_TIER = _OVER_HTTP | {"service_tier"}


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What teamgap must know about a kind of agent. The defaults are the cautious ones."""

    agent_class: str
    """As `module:Class`. It is imported on first use, since some kinds load large libraries."""
    options: frozenset[str]
    example: str = ""
    player: Literal["model", "script", "person", "program"] = "model"
    named: bool = True
    """It is written as KIND:NAME, and not as KIND alone."""
    price: Literal["free", "listed", "unknown"] = "unknown"
    """Where `price=` is not given. `listed` prices come from the genai-prices package."""
    paid_suffix: str = ""
    """A model whose name ends so is paid for, though the kind is free."""
    paid_address: str = ""
    """So is any model that is called there."""
    trusted: bool = False
    """A folder from elsewhere may name it, since it loads no code and sends a key only to that key's provider."""
    takes_extras: bool = False
    """teamgap sends its requests, and so can add `extra.NAME=JSON` to them."""
    needs_url: bool = False
    own_key: bool = False
    """It sends its provider's key without being given `key=`."""
    names_models: bool = False
    """NAME is the provider's own name for the model, so a reply under another name was rerouted."""
    ray_worker: Literal["cpu", "model"] | None = None
    """It computes in this process, so `--ray` moves it to a worker: one for each CPU, or one for each GPU or node."""
    names_function: bool = False
    """NAME is MODULE:FUNCTION, the user's own code. `--ray` sends it along, and a resume warns if it was edited."""
    patient: bool = False
    """It has no deadline unless `timeout=` is given."""
    retry_timeouts: bool = True
    overflow_remedy: str = "lower max_tokens= or shorten the game with --set"

    # The rest is about hosted providers.
    provider: str = ""
    """Its name in the price list, and in the variable PROVIDER_BASE_URL."""
    wire: str = "chat"
    """The name of its usual wire format."""
    home: str = ""
    """Its address, where no SDK knows it."""
    key_variables: tuple[str, ...] = ()
    chat_kind: str = ""
    """pydantic-ai's name for its Chat Completions, where that is not the kind's own name."""
    responses_kind: str = ""
    """pydantic-ai's name for its Responses API, to which it changes for a model that needs that."""
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Added to every request."""
    demands_cap: bool = False
    """It refuses a request with no cap on the output."""
    widely_copied: bool = False
    """With `url=`, it may be anybody's server, with its own prices and its own name for the cap."""


_HOSTED = "teamgap.models.providers.hosted:Hosted"
_COMPATIBLE = "teamgap.models.providers.compatible:Compatible"
_LIBRARY = "teamgap.models.providers.library:Library"


def _hosted(provider: str, **traits: Any) -> Kind:
    """Return the entry of a hosted provider: the usual traits, apart from those given."""
    usual = Kind(
        agent_class=_HOSTED,
        options=_OVER_HTTP,
        example=f"{provider}:MODEL",
        price="listed",
        trusted=True,
        takes_extras=True,
        own_key=True,
        names_models=True,
        provider=provider,
        key_variables=(f"{provider.upper()}_API_KEY",),
    )
    return replace(usual, **traits)


KINDS = {
    "openai": _hosted(
        "openai",
        options=_WITH_TIER,
        example="openai:MODEL,effort=low",
        chat_kind="openai-chat",
        responses_kind="openai-responses",
        widely_copied=True,
    ),
    "anthropic": _hosted("anthropic", wire="messages", demands_cap=True),
    "google": _hosted("google", wire="gemini", key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY")),
    "openrouter": _hosted(
        "openrouter",
        options=_WITH_TIER,
        example="openrouter:ORG/MODEL",
        # Left on, this cuts the middle out of a long history.
        extra_body={"transforms": []},
    ),
    "azure": _hosted(
        "azure",
        options=_WITH_TIER,
        example="azure:DEPLOYMENT,url=https://NAME.openai.azure.com",
        names_models=False,
        key_variables=("AZURE_OPENAI_API_KEY",),
        responses_kind="azure-responses",
    ),
    "bedrock": _hosted(
        "aws",
        agent_class=_LIBRARY,
        options=_OVER_HTTP - {"url", "key"},
        example="",
        takes_extras=False,
        key_variables=(),
    ),
    "deepseek": _hosted("deepseek"),
    "groq": _hosted("groq", options=_WITH_TIER, agent_class=_COMPATIBLE, home="https://api.groq.com/openai/v1"),
    "mistral": _hosted("mistral", agent_class=_COMPATIBLE, home="https://api.mistral.ai/v1"),
    "xai": _hosted("xai", agent_class=_COMPATIBLE, home="https://api.x.ai/v1"),
    "ollama": Kind(
        agent_class="teamgap.models.providers.ollama:Ollama",
        options=_OVER_HTTP | {"num_ctx"},
        example="ollama:qwen3:8b",
        price="free",
        paid_suffix="cloud",
        paid_address="https://ollama.com",
        takes_extras=True,
        trusted=True,
        overflow_remedy="raise num_ctx= on the agent",
    ),
    "server": Kind(
        agent_class="teamgap.models.providers.server:Server",
        options=_WITH_TIER,
        takes_extras=True,
        example="server:MODEL,url=http://127.0.0.1:8000/v1",
        needs_url=True,
        overflow_remedy="raise the server's context size (llama.cpp: -c; vLLM: --max-model-len), or lower max_tokens=",
    ),
    "hf": Kind(
        agent_class="teamgap.models.providers.local:Local",
        options=_EVERY_MODEL | _SAMPLING,
        example="hf:ORG/MODEL,max_tokens=64",
        price="free",
        ray_worker="model",
        # A call mostly waits for its batch.
        patient=True,
    ),
    "py": Kind(
        agent_class="teamgap.models.function:FunctionAgent",
        options=_EVERY_MODEL | {"price", "max_tokens"},
        example="py:module:function",
        names_function=True,
        ray_worker="cpu",
        # A function that hangs may still be running.
        retry_timeouts=False,
    ),
    "ref": Kind(
        agent_class="teamgap.models.scripted:Scripted",
        options=frozenset({"rate", "noise", "slip"}),
        example="ref:secretive,rate=0.5",
        player="script",
        price="free",
        trusted=True,
        ray_worker="cpu",
        patient=True,
    ),
    # A user's system, which its environment plays. It names its own models.
    PROGRAM: Kind(agent_class="", options=frozenset(), player="program", named=False, price="free", trusted=True),
    HUMAN: Kind(
        agent_class="teamgap.models.human:Human",
        options=frozenset(),
        example=HUMAN,
        player="person",
        named=False,
        price="free",
        trusted=True,
        patient=True,
    ),
}


def kind_named(name: str) -> Kind:
    """Return the entry for a kind. Any other provider that pydantic-ai knows is a hosted one."""
    if name in KINDS:
        return KINDS[name]
    from pydantic_ai.providers import infer_provider_class

    try:
        infer_provider_class(name.removeprefix("gateway/"))
    except ImportError as error:
        raise InputError(f"the provider {name} needs its SDK: {error}") from None
    except ValueError:
        raise InputError(unknown("kind of agent", name, KINDS)) from None
    provider = _without_api(name.removeprefix("gateway/"))
    entry = KINDS.get(provider)
    if entry is None or entry.price != "listed":
        entry = _hosted(provider, key_variables=())
    # A name such as `openai-chat` has chosen its API.
    entry = replace(entry, example="", chat_kind="", responses_kind="")
    if address_argument(name):
        return replace(entry, agent_class=_HOSTED)
    return replace(entry, agent_class=_LIBRARY, options=_OVER_HTTP - {"url", "key"}, takes_extras=False)


def listed_kind(name: str) -> str:
    """Return the kind under which pydantic-ai lists the models of this one."""
    return _without_api(name).replace("azure", "openai")


def _without_api(name: str) -> str:
    return name.removesuffix("-responses").removesuffix("-chat")


def address_argument(name: str) -> str | None:
    """Return the argument that gives pydantic-ai's provider an address, if teamgap can carry its calls."""
    from pydantic_ai.providers import infer_provider_class

    if name in KINDS and KINDS[name].wire != "chat":
        return "base_url"
    if name.startswith(("gateway/", "bedrock")) or name.endswith("-decisions"):
        return None
    arguments = inspect.signature(infer_provider_class(name)).parameters
    if not {"api_key", "openai_client", "http_client"} <= set(arguments):
        return None
    return next((each for each in ("base_url", "api_base", "azure_endpoint") if each in arguments), None)


def is_agent(text: str) -> bool:
    """Whether a name is meant as an agent's, rather than as `MODULE:NAME`."""
    kind, has_name, _ = text.partition(":")
    try:
        kind_named(kind.strip().lower())
    except InputError:
        return not has_name
    return True


def api_title(kind: str) -> str:
    """Return whose API a kind of agent speaks, if a variable can send it to another's server."""
    return PROVIDERS[kind].title if kind in PROVIDERS else ""
