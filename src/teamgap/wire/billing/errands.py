"""What the requests that are not recorded are billed: embeddings, audio, images and the like."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from teamgap.core.events import Reply
from teamgap.wire.billing.surcharges import surcharges_in
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import event_data, is_stream, parse
from teamgap.wire.fields import count_in, found_at

LONGEST_REPLY = 128_000
"""The most that OpenAI's and Anthropic's models write. A budget that has room for so many tokens needs no cap."""
_MODEL_IN_A_FORM = re.compile(rb'name="model"\r\n(?:[^\r\n]+\r\n)*\r\n([^\r\n]{1,200})\r\n')
# Opus at its lowest bit rate.
_LEAST_BYTES_A_SECOND = 750
# An allowance: gpt-image-1 bills 6,240 for its largest image, and later models paint larger ones.
_TOKENS_AN_IMAGE = 32_000
_DEFAULT_COMPLETION = 16
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(frozen=True)
class Order:
    """What a request asks for, read as OpenAI's and Anthropic's are. A provider with other paths has a subclass."""

    path: str
    model: str
    fields: dict[str, Any]
    size: int
    """In bytes."""
    is_free: bool
    model_in_path: ClassVar[re.Pattern[str] | None] = None
    """Finds the model, where a provider names it in the address."""

    @classmethod
    def of(cls, free_paths: re.Pattern[str], method: str, path: str, body: bytes) -> Self:
        addressed = cls.model_in_path and cls.model_in_path.search(path)
        path, fields = path.rstrip("/"), object_in(body)
        if not fields and (named := _MODEL_IN_A_FORM.search(body)):
            fields = {"model": named[1].decode(errors="replace")}
        is_free = method != "POST" or bool(free_paths.search(path))
        model = addressed[1] if addressed else str(fields.get("model") or "")
        return cls(path, model[:200], fields, len(body), is_free)

    def most_usage(self) -> dict[str, int]:
        """Return the most that it can be billed for, or nothing if that has no bound. A token takes a byte or more."""
        copies = max(count_in(self.fields.get(name)) or 1 for name in ("n", "best_of"))
        if self.path.endswith("embeddings"):
            return {"input": self.size, "output": 0}
        if self.path.endswith(("completions", "responses", "responses/compact", "messages")):
            surcharges = surcharges_in(self.fields)
            if not self.model or surcharges.tools:
                return {}
            return {"input": self.size + surcharges.input_tokens, "output": self._most_text() * copies}
        if self.path.endswith("audio/speech"):
            return {"input": 0, "output": 0, "characters": len(str(self.fields.get("input", "")))}
        if self.path.endswith(("audio/transcriptions", "audio/translations")):
            return _of_audio(self.size // _LEAST_BYTES_A_SECOND + 1)
        if self.path.endswith("images/generations") and self.model.startswith(("gpt-image", "chatgpt-image")):
            painted = _TOKENS_AN_IMAGE * copies
            return {"input": self.size, "output": painted, "output_image": painted}
        return {}

    def read(self, raw: bytes) -> dict[str, Any]:
        """Return a response in the form that `bill` takes."""
        return _response_in(raw)

    def bill(self, response: dict[str, Any]) -> Reply:
        """Return what a response was billed. Its usage is empty where that is unknown."""
        if self.path.endswith("audio/speech"):
            return Reply("", usage=self.most_usage())
        bill = bill_in(response, wrote=False)
        usage = bill.usage
        if seconds := usage.get("audio_seconds"):
            usage = _of_audio(seconds)
        elif self.path.endswith(("embeddings", "rerank")) and "output" not in usage:
            if tokens := usage.get("input") or count_in(found_at(response, "usage.total_tokens")):
                usage = {"input": tokens, "output": 0}
        elif "images/" in self.path and "output" in usage and "output_image" not in usage:
            usage = usage | {"output_image": usage["output"]}
        return replace(bill, usage=usage)

    def _most_text(self) -> int:
        caps = (count_in(self.fields.get(name)) for name in _CAPS)
        cap, prompts = next(filter(None, caps), None), self.fields.get("prompt")
        if not isinstance(prompts, str | list):
            return cap or LONGEST_REPLY
        is_batch = isinstance(prompts, list) and not all(isinstance(token, int) for token in prompts)
        return (cap or _DEFAULT_COMPLETION) * (len(prompts) if is_batch else 1)


def _response_in(raw: bytes) -> dict[str, Any]:
    """Return a response's JSON. Of a stream, it is what its events say together, the last word on each field."""
    if not is_stream(raw):
        return object_in(raw)
    whole: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    for event in map(object_in, event_data(raw)):
        inner = event.get("response") or event.get("message")
        whole |= {name: value for name, value in (inner if isinstance(inner, dict) else event).items() if value}
        if isinstance(whole.get("usage"), dict):
            usage |= whole["usage"]
    return whole | {"usage": usage}


def object_in(raw: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := parse(raw), dict):
            return value
    return {}


def _of_audio(seconds: int) -> dict[str, int]:
    return {"input": 0, "output": 0, "audio_seconds": seconds, "input_audio_seconds": seconds}
