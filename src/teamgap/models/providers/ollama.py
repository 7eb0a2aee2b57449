"""`ollama:`, through Ollama's native API."""

import os
from dataclasses import replace
from typing import Any

import orjson

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.rules.chat import with_parsed_arguments
from teamgap.core.rules.table import Question
from teamgap.models.providers.server import Server
from teamgap.wire.apis.ollama import address_in
from teamgap.wire.faults import Fault
from teamgap.wire.formats import FORMATS

_NEAREST_LEVEL = {"minimal": "low", "xhigh": "high"}


class Ollama(Server):
    """Speaks Ollama's native API, which can be told to refuse a long chat. The compatible one drops old turns."""

    path = "api/chat"
    remedy = "start it with `ollama serve`, or give url="

    def address(self) -> str:
        address = self.spec.options.url or address_in(os.environ.get("OLLAMA_HOST", ""))
        return address.rstrip("/").removesuffix(f"/{self.path}").removesuffix("/v1")

    def settings(self) -> dict[str, Any]:
        options = self.spec.sampling()
        if "max_tokens" in options:
            options["num_predict"] = options.pop("max_tokens")
        sent: dict[str, Any] = {
            "options": {**options, "num_ctx": self.spec.options.num_ctx},
            "truncate": False,
            "shift": False,
        }
        if effort := self.spec.options.effort:
            sent["think"] = False if effort == "none" else _NEAREST_LEVEL.get(effort, effort)
        return sent

    def messages(self, question: Question) -> list[dict[str, Any]]:
        messages = with_parsed_arguments(question.messages)
        for message in messages:
            if message["role"] == "tool":
                message["tool_name"] = message.pop("name")
        return messages

    async def prepare(self) -> None:
        await super().prepare()
        request = orjson.dumps({"model": self.spec.name})
        try:
            shown, _ = await self._http.post(self._http.url("api/show"), request, self._headers)
        except Fault as fault:
            if self.spec.name in fault.message and "not found" in fault.message:
                raise InputError(f"Ollama has no model {self.spec.name}; run `ollama pull {self.spec.name}`") from None
            return
        thinking = shown.get("thinking")
        if "think" in self._sent and isinstance(thinking, dict) and isinstance(thinking.get("values"), list):
            self._sent["think"] = self._level_among(thinking["values"])

    def _level_among(self, levels: list[Any]) -> Any:
        """Choose from the model's own levels of thinking. Given any other, Ollama would silently use the default."""
        effort, nearest = self.spec.options.effort, self._sent["think"]
        if effort in levels:
            return effort
        if nearest in levels or not levels:
            return nearest
        if nearest and True in levels:
            return True
        offered = ["none" if level is False else str(level) for level in levels if level is not True]
        remedy = f"choose from {', '.join(offered)}" if offered else "it always thinks"
        raise InputError(f"{self.spec.label}: this model has no effort={effort}; {remedy}")

    def read(self, body: dict[str, Any], oversize: bool) -> Reply:
        reply = FORMATS["ollama"].read_reply(body, oversize)
        return replace(reply, sent=self._sent, altered=self._altered_effort())

    def _altered_effort(self) -> dict[str, str]:
        think = self._sent.get("think")
        if think is True:
            return {"effort": "was sent as thinking on, since the model has no such level"}
        if think and think != self.spec.options.effort:
            return {"effort": f"was sent as {think}"}
        return {}
