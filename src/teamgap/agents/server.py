"""`server:`, for any OpenAI-compatible server, and `ollama:`, through its native API."""

import os
from typing import Any

import orjson

from teamgap.agents.base import Agent, refusal, token_counts
from teamgap.agents.faults import Fault, classify
from teamgap.agents.http import Http, json_headers
from teamgap.agents.naming import AgentSpec, public_url
from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.table import Question


class Server(Agent):
    path = "chat/completions"
    remedy = "start it, or correct url="

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__(spec)
        self._address = self.address()
        self._http = Http(self._address)
        self._url = self._http.url(self.path)
        self._headers = json_headers(spec.named_key())
        self._sent = self.settings()

    def address(self) -> str:
        return (self.spec.options.url or "").rstrip("/").removesuffix(f"/{self.path}")

    def settings(self) -> dict[str, Any]:
        effort = self.spec.options.effort
        return self.spec.sampling() | ({"reasoning_effort": effort} if effort else {})

    async def prepare(self) -> None:
        if not await self._http.reachable():
            raise InputError(f"{self.spec.kind}: nothing answers at {public_url(self._address)}; {self.remedy}")

    async def __call__(self, question: Question) -> Reply:
        request = {"model": self.spec.name, **self._sent, "stream": False, "messages": question.messages}
        body, oversize = await self._http.post(self._url, orjson.dumps(request), self._headers)
        try:
            return self.read(body, oversize)
        except (LookupError, TypeError, AttributeError):
            raise classify(200, {}, f"no reply in {body}") from None

    def read(self, body: dict[str, Any], oversize: bool) -> Reply:
        choice = first_choice(body)
        message, usage = choice["message"], body.get("usage") or {}
        counts = token_counts(
            input=usage.get("prompt_tokens"),
            output=usage.get("completion_tokens"),
            cached=(usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
            reasoning=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        )
        if choice.get("finish_reason") == "content_filter" or message.get("refusal"):
            return refusal(message.get("refusal"), counts)
        thoughts = dict.fromkeys(_text(message.get(key)) for key in ("reasoning", "reasoning_content"))
        return Reply(
            _text(message.get("content")),
            reasoning="\n".join(filter(None, thoughts)),
            finish=_finish(choice.get("finish_reason"), oversize),
            usage=counts,
            sent=self._sent,
        )

    async def close(self) -> None:
        await self._http.close()


class Ollama(Server):
    """Its OpenAI-compatible API drops old turns silently. The native one can be told to refuse instead."""

    path = "api/chat"
    remedy = "start it with `ollama serve`, or give url="

    def address(self) -> str:
        host = self.spec.options.url or os.environ.get("OLLAMA_HOST") or "127.0.0.1"
        if "://" not in host:
            host = f"http://{host}" if ":" in host else f"http://{host}:11434"
        return host.rstrip("/").removesuffix("/v1")

    def settings(self) -> dict[str, Any]:
        options = {"num_predict" if name == "max_tokens" else name: v for name, v in self.spec.sampling().items()}
        sent = {
            "options": {**options, "num_ctx": self.spec.options.num_ctx},
            "truncate": False,
            "shift": False,
        }
        effort = self.spec.options.effort
        return sent | ({"think": effort != "none" and effort} if effort else {})

    async def prepare(self) -> None:
        await super().prepare()
        try:
            await self._http.post(self._http.url("api/show"), orjson.dumps({"model": self.spec.name}), self._headers)
        except Fault as fault:
            if self.spec.name in fault.message and "not found" in fault.message:
                raise InputError(f"Ollama has no model {self.spec.name}; run `ollama pull {self.spec.name}`") from None

    def read(self, body: dict[str, Any], oversize: bool) -> Reply:
        return Reply(
            _text(body["message"].get("content")),
            reasoning=_text(body["message"].get("thinking")),
            finish=_finish(body.get("done_reason"), oversize),
            usage=token_counts(input=body.get("prompt_eval_count"), output=body.get("eval_count")),
            sent=self._sent,
        )


def first_choice(body: dict[str, Any]) -> Any:
    """A gateway reports a provider that failed halfway inside the choice, beside the partial text."""
    choice = body["choices"][0]
    if choice.get("error") or choice.get("finish_reason") == "error":
        raise classify(200, {}, {"error": choice.get("error") or "the provider failed in mid-reply"})
    return choice


def _finish(reason: object, oversize: bool) -> str:
    return "oversize" if oversize else "length" if reason == "length" else "stop"


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content if isinstance(content, str) else ""
