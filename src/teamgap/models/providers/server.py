"""`server:`, for any OpenAI-compatible server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.rules.chat import tool_schemas
from teamgap.core.rules.table import Question
from teamgap.models.base import Agent
from teamgap.models.providers.http import Http, json_headers
from teamgap.models.providers.settings import other_tier, with_own_fields
from teamgap.models.spec import AgentSpec
from teamgap.secrets.urls import public_url
from teamgap.wire.apis.chat import with_other_cap
from teamgap.wire.faults import Fault, classify
from teamgap.wire.formats import FORMATS


class Server(Agent):
    """Speaks Chat Completions. A subclass changes the address, the key or the wire format."""

    path = "chat/completions"
    remedy = "start it, or correct url="

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__(spec)
        self._address = self.address()
        self._http = Http(self._address)
        self._url = self._http.url(self.path)
        self._headers = json_headers(self.key())
        self._sent = with_own_fields(spec, self.settings())
        self._cap_renamed = False

    def address(self) -> str:
        return (self.spec.options.url or "").rstrip("/").removesuffix(f"/{self.path}")

    def key(self) -> str | None:
        return self.spec.named_key()

    def settings(self) -> dict[str, Any]:
        settings = self.spec.sampling()
        if self.spec.options.effort:
            settings["reasoning_effort"] = self.spec.options.effort
        return settings

    def messages(self, question: Question) -> Sequence[Mapping[str, Any]]:
        return question.messages

    async def prepare(self) -> None:
        if not await self._http.reachable():
            raise InputError(f"{self.spec.kind}: nothing answers at {public_url(self._address)}; {self.remedy}")

    async def __call__(self, question: Question) -> Reply:
        sent, first_name = self._sent, not self._cap_renamed
        request = {"model": self.spec.name, **sent, "stream": False, "messages": self.messages(question)}
        if question.tools:
            request["tools"] = tool_schemas(question.tools)
        try:
            body, oversize = await self._http.post(self._url, orjson.dumps(request), self._headers)
        except Fault as fault:
            if not (first_name and (renamed := with_other_cap(sent, fault))):
                raise
            self._sent, self._cap_renamed = renamed, True
            return await self(question)
        try:
            return self.read(body, oversize)
        except (LookupError, TypeError, AttributeError):
            raise classify(200, {}, f"no reply in {body}") from None

    def read(self, body: dict[str, Any], oversize: bool) -> Reply:
        reply = FORMATS["chat"].read_reply(body, oversize)
        return replace(reply, sent=self._sent, altered=other_tier(self.spec, reply))

    async def close(self) -> None:
        await self._http.close()
