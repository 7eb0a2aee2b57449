"""A scripted stand-in for the models behind a user's program. It is no model: `respond` writes every reply.

    with StandIn(lambda request: "hello") as model:
        run_the_program(env=model.environment)
        assert len(model.calls) == 1

It speaks Chat Completions and Responses (at Azure's paths too), Anthropic Messages, Gemini (at Vertex's too), Bedrock
Converse and Ollama's own API, streamed or not, and embeddings. It refuses what each provider documents as invalid.
"""

import asyncio
import inspect
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from aiohttp import web

from support.standin_wire import bedrock, chat, gemini, ollama, sigv4
from support.standin_wire.addresses import addressed
from support.standin_wire.common import Refused, Turn, new_id, tokens
from teamgap.core.events import ToolCall
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Item, Request

__all__ = ["Cut", "Raw", "Say", "Served", "StandIn", "ToolCall", "serving", "use"]

_OLLAMAS_FACTS = {"/api/show": ollama.SHOWN, "/api/tags": ollama.TAGS}


def use(name, /, **arguments):
    """A call to a tool. The stand-in gives it an id."""
    return ToolCall(name, json.dumps(arguments))


@dataclass
class Say:
    """A reply with more in it than a text or a list of calls."""

    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    cached: int = 0
    """How many of the input tokens came from the cache."""
    between_chunks: object = None
    """An async function, awaited after each chunk of a stream."""


@dataclass
class Raw:
    """A response as given. With a status of 400 or more, a text is wrapped in the format's own error."""

    status: int = 500
    body: object = "the stand-in failed"
    headers: dict = field(default_factory=dict)


@dataclass
class Cut:
    """A billed reply whose connection breaks halfway."""

    text: str = "a reply that never arrives whole"


@dataclass
class Served:
    """One request that arrived, and what it was billed."""

    format: str
    headers: dict
    body: dict
    request: Request | None = None
    """With the history behind `previous_response_id`."""
    reply: object = None
    status: int = 200
    input: int = 0
    output: int = 0
    model: str | None = None
    path: str = ""
    """As it arrived, with its query."""
    raw: bytes = b""


class StandIn:
    """`respond(request)` returns a text, a list of ToolCall, or a Say, Raw or Cut.

    A plain function runs on the server's loop, so one that waits must be async. With `key`, any other key gets a 401.
    """

    def __init__(self, respond=lambda request: "ok", key=None):
        self.respond, self.key = respond, key
        self.other_paths = {}
        """By path, such as `/v1/embeddings`, a function from a request's JSON or bytes to a Raw, or to None."""
        self.calls = []
        self.errors = []
        """What `respond` raised. Leaving the `with` block raises the first."""
        self._histories = {}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, kind, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self.errors and kind is None:
            raise self.errors[0]

    @property
    def environment(self):
        """The variables that point OpenAI's and Anthropic's clients here."""
        key = self.key or "stand-in-key"
        return {
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{self.url}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), self.url),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), key),
        }

    @property
    def keys(self):
        """The variables with which any provider's client is let in. They hold no address."""
        names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY")
        aws = {"AWS_ACCESS_KEY_ID": sigv4.KEY_ID, "AWS_SECRET_ACCESS_KEY": sigv4.SECRET}
        return dict.fromkeys(names, self.key or "stand-in-key") | aws | {"AWS_DEFAULT_REGION": "us-east-1"}

    @property
    def bill(self):
        """The tokens billed so far."""
        return {"input": sum(call.input for call in self.calls), "output": sum(call.output for call in self.calls)}

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/{path:.*}", self._serve)
        app.router.add_get("/api/tags", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _serve(self, http):
        name, wire, in_path = addressed(http.rel_url.raw_path)
        headers = {key.lower(): value for key, value in http.headers.items()}
        served = Served(name or http.path, headers, {}, path=http.rel_url.raw_path_qs, raw=await http.read())
        self.calls.append(served)
        if http.path in self.other_paths:
            served.body = await (http.json() if http.content_type == "application/json" else http.read())
            if raw := self.other_paths[http.path](served.body):
                return _raw(wire, served, raw)
        if http.path in _OLLAMAS_FACTS:
            return web.json_response(_OLLAMAS_FACTS[http.path])
        try:
            served.body = json.loads(served.raw)
            self._check_access(name, wire, http, served)
            body = _with_address(wire, served.body, in_path)
            served.model = body.get("model")
            if name.endswith("embeddings"):
                embedded = wire.embeddings(body)
                served.input = _embedded_tokens(embedded)
                return web.json_response(embedded)
            served.request = self._read(name, wire, body, http.query)
        except Refused as refusal:
            return _raw(wire, served, Raw(*refusal.args))
        except (ValueError, LookupError, TypeError) as error:
            return _raw(wire, served, Raw(400, f"Invalid request: {error}"))
        served.reply = reply = await self._ask(served.request)
        if isinstance(reply, Raw):
            return _raw(wire, served, reply)
        say = _as_say(reply)
        turn = _turn(name, served.request, say)
        served.input, served.output = turn.input, turn.output
        whole, chunks = wire.write(body, turn)
        if name == "responses" and body.get("store") is not False:
            said = Item("assistant", turn.text, tool_calls=turn.calls)
            own = FORMATS[name].read_request(body | {"instructions": None}).system or self._held(body)[0]
            self._histories[whole["id"]] = (own, (*served.request.items, said))
        return await _send(http, wire, whole, chunks if body.get("stream") else None, say, isinstance(reply, Cut))

    def _check_access(self, name, wire, http, served):
        headers = served.headers
        if name is None:
            raise Refused(404, "Unknown request URL")
        if http.path.startswith(("/openai/deployments/", "/openai/responses")) and "api-version" not in http.query:
            raise Refused(404, "Resource not found")
        if name == "messages" and "anthropic-version" not in headers:
            raise Refused(400, "anthropic-version: header is required")
        login = headers.get("authorization", "")
        keys = [login.removeprefix("Bearer "), http.query.get("key")]
        keys += map(headers.get, ("x-api-key", "api-key", "x-goog-api-key"))
        if wire is bedrock and not login.startswith("Bearer "):
            sigv4.check(http.rel_url.raw_path, headers, served.raw)
        elif self.key and self.key not in keys and wire is not ollama:
            raise Refused(403 if wire is bedrock else 401, "Incorrect API key provided")

    def _held(self, body):
        """The system messages and the items behind `previous_response_id`. `instructions` are not carried over."""
        follows = body.get("previous_response_id")
        if follows and follows not in self._histories:
            raise Refused(400, f"Previous response with id '{follows}' not found.")
        return self._histories.get(follows, ("", ()))

    def _read(self, name, wire, body, query):
        request = FORMATS[name].read_request(body)
        system, held = self._held(body)
        if name == "azure-chat":
            chat.check_api_version(body, query["api-version"])
        if name == "responses":
            wire.check(body, [call.id for item in held[-1:] for call in item.tool_calls])
        else:
            wire.check(body)
        names = {call.id: call.name for item in held for call in item.tool_calls}
        items = [replace(item, tool=item.tool or names.get(item.call_id, "")) for item in request.items]
        return replace(request, system="\n\n".join(filter(None, (request.system, system))), items=(*held, *items))

    async def _ask(self, request):
        try:
            reply = self.respond(request)
            return await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            self.errors.append(error)
            return Raw(400, f"the stand-in's script raised {error!r}")


def _with_address(wire, body, in_path):
    """The body with its `model` and `stream`, wherever its API has them."""
    if wire in (gemini, bedrock):
        if "stream" in body or (wire is bedrock and "model" in body):
            raise Refused(400, 'Unknown name "stream" or "model": Cannot find field.')
        return body | in_path | {"stream": "stream" in in_path}
    if wire is ollama:
        return body | {"stream": body.get("stream") is not False}
    return body | in_path


def _embedded_tokens(embedded):
    return embedded.get("inputTextTokenCount") or embedded.get("prompt_eval_count") or embedded["usage"]["total_tokens"]


def _as_say(reply):
    if isinstance(reply, Say):
        return reply
    if isinstance(reply, Cut):
        return Say(reply.text)
    if isinstance(reply, str):
        return Say(reply)
    return Say(calls=list(reply))


def _turn(name, request, say):
    """The reply with its ids and its bill, cut off at the request's cap."""
    heard = [request.system, *(item.text for item in request.items)]
    heard += [call.name + call.arguments for item in request.items for call in item.tool_calls]
    heard += [tool.name + tool.about + json.dumps(tool.parameters) for tool in request.tools]
    prefix = {"messages": "toolu_01", "converse": "tooluse_"}.get(name, "call_")
    calls = tuple(replace(call, id=call.id or new_id(prefix)) for call in say.calls)
    output = tokens(say.reasoning + say.text + "".join(call.name + call.arguments for call in calls))
    turn = Turn(say.text, calls, say.reasoning, tokens("".join(heard)), output, say.cached)
    if request.max_tokens and output > request.max_tokens:
        text = say.text[: 4 * request.max_tokens]
        return replace(turn, text=text, calls=(), output=request.max_tokens, capped=True)
    return turn


def _raw(wire, served, raw):
    served.status = raw.status
    body, headers = raw.body, raw.headers
    if isinstance(body, str) and raw.status >= 400:
        body = wire.error(raw.status, body)
        if wire is bedrock:
            headers = bedrock.error_headers(raw.status) | headers
    if isinstance(body, str | bytes):
        return web.Response(status=raw.status, body=body, headers=headers)
    return web.json_response(body, status=raw.status, headers=headers)


async def _send(http, wire, whole, chunks, say, cut):
    headers = {"x-request-id": new_id("req_")}
    if chunks is None and not cut:
        return web.json_response(whole, headers=headers)
    response = web.StreamResponse(headers=headers)
    response.content_type = "application/json" if chunks is None else wire.STREAM_TYPE
    if chunks is None:
        plain = json.dumps(whole).encode()
        chunks = [plain[:50], plain[50:]]
    chunks = list(chunks)
    await response.prepare(http)
    for chunk in chunks[: len(chunks) // 2] if cut else chunks:
        await response.write(chunk)
        if say.between_chunks:
            await say.between_chunks()
    if cut:
        http.transport.close()
    return response


@contextmanager
def serving(monkeypatch, *arguments, **options):
    """Start a StandIn, and point this process's environment at it."""
    with StandIn(*arguments, **options) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
