"""Hosted providers. pydantic-ai and their SDKs write each request, and teamgap sends it and reads the response.

So faults, endings and bills are read by the same code as any server's, from what really arrived.
"""

import os
import re
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, get_args

import httpx2
import orjson
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from yarl import URL

from teamgap.core.events import Reply
from teamgap.core.rules.table import Question
from teamgap.models.kinds import address_argument
from teamgap.models.providers import http
from teamgap.models.providers.library import Library, fault_in
from teamgap.models.providers.settings import altered, other_tier, with_own_fields
from teamgap.models.spec import AgentSpec
from teamgap.wire.apis.chat import CAPS, with_other_cap
from teamgap.wire.faults import Fault
from teamgap.wire.format import Format
from teamgap.wire.formats import FORMATS

_THINKING_DROPPED = "was not sent after a tool call, since this model would demand its signed reasoning back"
_TRANSPORT_HEADERS = {"host", "content-length", "accept-encoding", "connection"}
_RESPONSES_FAMILIES = re.compile(r"(?:gpt-\d[\d.]*|o\d)(?:-mini)?-(?:pro|codex|deep-research)|codex-mini")
_USE_RESPONSES = re.compile(r"v1/responses|responses api|not a chat model|chatcompletion operation does not", re.I)

_written: ContextVar[list[httpx2.Request]] = ContextVar("written")


class _Outbox(httpx2.AsyncBaseTransport):
    """Takes the request that an SDK has written, and ends the SDK's part in the call."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        await request.aread()
        _written.get().append(request)
        raise InterruptedError("teamgap sends this request itself")


class Hosted(Library):
    """Sends the request that pydantic-ai wrote, and reads the response."""

    def __init__(self, spec: AgentSpec) -> None:
        self._url = URL(spec.options.url or "")
        super().__init__(spec)
        self._http: http.Http | None = None
        self._cap_name = ""
        """Set once the server has refused the cap's other name."""
        if spec.traits.wire == "chat":
            # The client has it already. As a setting of each request, it would copy the client every time.
            del self._settings["max_retries"]
        if spec.traits.extra_body:
            self._settings["extra_body"] = dict(spec.traits.extra_body)

    def _connect(self) -> Model:
        kind, traits = self.spec.kind, self.spec.traits
        client = httpx2.AsyncClient(transport=_Outbox(), timeout=self.spec.options.timeout, trust_env=False)
        arguments = {"api_key": self._key(), "http_client": client, **self._address()}
        self._provider: Provider[Any] = infer_provider_class(kind)(**arguments)
        if traits.wire == "chat":
            self._provider.client.max_retries = 0
        if traits.responses_kind and _responses_only(self.spec.name):
            return self._model_of(traits.responses_kind)
        return self._model_of(traits.chat_kind or kind)

    def _model_of(self, kind: str) -> Model:
        return infer_model(f"{kind}:{self.spec.name}", lambda _: self._provider)

    def _key(self) -> str | None:
        if variables := self.spec.traits.key_variables:
            return self.own_key(*variables)
        # The provider then looks in its own variable, and some need no key.
        return self.spec.named_key()

    def _address(self) -> dict[str, Any]:
        """Return the provider's arguments for `url=`. Its query is added to each request instead."""
        address = str(self._url.with_query(None)).rstrip("/").removesuffix("/chat/completions")
        argument = str(address_argument(self.spec.kind))
        if argument != "azure_endpoint":
            return {argument: address or None}
        address = address or os.environ.get("AZURE_OPENAI_ENDPOINT", "").rstrip("/")
        if not address or address.endswith(("/v1", ".models.ai.azure.com")):
            return {argument: address or None}
        # Azure's portal shows a deployment's whole address.
        resource = re.sub(r"/openai(?:/.*)?$", "", address)
        if version := self._url.query.get("api-version") or os.environ.get("OPENAI_API_VERSION"):
            return {argument: resource, "api_version": version}
        return {argument: f"{resource}/openai/v1"}

    async def __call__(self, question: Question) -> Reply:
        model, cap_name = self._model, self._cap_name
        request = await self._write(model, question)
        url = URL(str(request.url), encoded=True).update_query(self._url.query)
        asked = self._with_working_cap(with_own_fields(self.spec, orjson.loads(request.content)), url)
        wire = next(each for each in FORMATS.values() if re.search(f"/(?:{each.path.pattern})$", url.path))
        as_written = asked
        if question.messages[-1]["role"] == "tool":
            asked = wire.for_unsigned_history(asked)
        headers = {name: value for name, value in request.headers.items() if name not in _TRANSPORT_HEADERS}
        try:
            reply = await self._send(wire, url, asked, headers)
        except Fault as fault:
            # These two refusals are free, and say how to ask instead.
            if not cap_name and (renamed := with_other_cap(asked, fault)):
                self._cap_name = next(name for name in CAPS if name in renamed)
            elif self._needs_responses(url, fault):
                self._model = self._adjusted(self._model_of(self.spec.traits.responses_kind))
            else:
                raise
            return await self(question)
        sent = wire.settings(asked)
        changes = altered(self.spec, wire, sent) | other_tier(self.spec, reply)
        if asked is not as_written:
            changes["effort"] = _THINKING_DROPPED
        return replace(reply, sent=sent, altered=changes)

    async def _write(self, model: Model, question: Question) -> httpx2.Request:
        written: list[httpx2.Request] = []
        _written.set(written)
        try:
            await self._request(model, question)
        except Exception as error:
            if not written:
                raise Fault("stop", f"the request could not be written: {fault_in(error)}") from None
        return written[0]

    def _with_working_cap(self, asked: dict[str, Any], url: URL) -> dict[str, Any]:
        cap = asked.get("max_completion_tokens") or asked.get("max_tokens")
        if cap and self._cap_name:
            return {key: value for key, value in asked.items() if key not in CAPS} | {self._cap_name: cap}
        at_home = (url.host or "").endswith(".openai.com") or not self.spec.traits.widely_copied
        if cap and not at_home:
            # Other servers ignore one of the two names, without saying so.
            return asked | dict.fromkeys(CAPS, cap)
        return asked

    def _needs_responses(self, url: URL, fault: Fault) -> bool:
        may_change = bool(self.spec.traits.responses_kind) and url.path.endswith("/chat/completions")
        return may_change and not fault.maybe_billed and bool(_USE_RESPONSES.search(fault.message))

    async def _send(self, wire: Format, url: URL, asked: dict[str, Any], headers: dict[str, str]) -> Reply:
        self._http = self._http or http.Http(str(url))
        if not wire.must_stream(asked, self.spec.options.timeout):
            return wire.read_reply(*await self._http.post(url, orjson.dumps(asked), headers))
        raw, _ = await self._http.post_bytes(url, orjson.dumps(asked | {"stream": True}), headers)
        oversize = len(raw) > http.MOST_BYTES
        return wire.read_reply(wire.whole(bytes(raw), oversize), oversize)

    async def close(self) -> None:
        if self._http is not None:
            await self._http.close()


def _responses_only(name: str) -> bool:
    """Return whether OpenAI serves this model only through its Responses API."""
    from openai.types.shared import ResponsesModel

    # The type's last member lists the models that Chat Completions lacks.
    return name in get_args(get_args(ResponsesModel)[-1]) or bool(_RESPONSES_FAMILIES.match(name))
